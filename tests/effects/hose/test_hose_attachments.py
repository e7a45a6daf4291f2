"""What the user has built on a hose's bones survives retuning."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from hose_edits import bent, chain_joints, editing, fail_after_baking, point_along
from mathutils import Matrix
from numpy.testing import assert_allclose
from scenery import (
    assign,
    cube,
    empty,
    evaluated,
    go,
    key,
    matrix,
    play,
    snapshot,
    vertices,
)

from motion_addon import api
from motion_addon.core.hose.segment_map import SegmentMap

TIP = "Segment.016"
RETUNINGS = [
    {"segments": 2},
    {"segments": 7},
    {"segments": 48},
    {"length": 4.5},
    {"mode": "ROPE", "segments": 10, "length": 4},
]


def position(obj):
    return matrix(obj)[:3, 3]


def child_of_bone(rig, bone, offset=0.0):
    return empty(location=(0, offset, 0), parent=rig, parent_type="BONE", parent_bone=bone)


def constrained(owner, kind, rig, bone, **values):
    assign(owner.constraints.new(kind), target=rig, subtarget=bone, **values)
    return owner


def driver(owner, path, index=-1, variable="SINGLE_PROP", **target):
    made = owner.driver_add(path, index).driver
    made.type = "SUM"
    assign(assign(made.variables.new(), type=variable).targets[0], **target)
    return owner


def tip_direction(effect):
    points = chain_joints(effect.owner)
    return (points[-1] - points[-2]) / np.linalg.norm(points[-1] - points[-2])


def on_the_tip(rig):
    """Things that are 0.25 beyond the tip, each with a function that reads its position."""
    hooked, weighted = cube("Hooked"), cube("Weighted")
    for vertex in (*hooked.data.vertices, *weighted.data.vertices):
        vertex.co = np.add(0.05 * vertex.co, (0, 3.25, 0))
    hook = assign(hooked.modifiers.new("Hook", "HOOK"), object=rig, subtarget=TIP)
    hook.vertex_indices_set(range(8))
    hook.center, hook.matrix_inverse = (0, 3.25, 0), rig.data.bones[TIP].matrix_local.inverted()
    weighted.modifiers.new("Armature", "ARMATURE").object = rig
    weighted.vertex_groups.new(name=TIP).add(range(8), 1.0, "REPLACE")
    held = empty(location=(0, 3 / 16 + 0.25, 0))
    constrained(held, "CHILD_OF", rig, TIP, set_inverse_pending=False)
    deformed = empty(location=(0, 3.25, 0))
    assign(deformed.constraints.new("ARMATURE").targets.new(), target=rig, subtarget=TIP)
    child = assign(
        child_of_bone(rig, TIP, 1.25), matrix_parent_inverse=Matrix.Translation((0, -1, 0))
    )
    objects = [(obj, position) for obj in (child, held, deformed)]
    return objects + [(obj, lambda o: vertices(o).mean(axis=0)) for obj in (hooked, weighted)]


@pytest.mark.parametrize("old", [2, 3, 16, 31])
@pytest.mark.parametrize("new", [2, 5, 16, 64])
def test_segments_map_in_order_with_the_ends_on_the_ends(old, new):
    segments = SegmentMap(old, new)
    counterparts = [segments.counterpart(index) for index in range(old)]
    assert (counterparts[0], counterparts[-1]) == (0, new - 1)
    assert counterparts == sorted(counterparts)
    assert len(set(counterparts)) == min(old, new)
    for index in range(old):
        for fraction in (0, 0.3, 1):
            inside = (index + fraction) / old * new - segments.containing(index, fraction)
            assert -1e-9 <= inside <= 1 + 1e-9


@pytest.mark.parametrize("changes", RETUNINGS)
def test_whatever_is_on_the_tip_stays_on_the_tip(changes):
    effect = bent()
    attached = on_the_tip(effect.owner)
    for retuning in (changes, {"segments": 16, "length": 3}):
        effect.update(**retuning)
        go(6)
        nozzle = (2, 1, 1) + 0.25 * tip_direction(effect)
        assert_allclose([read(obj) for obj, read in attached], [nozzle] * 5, atol=1e-3)
        assert (effect.notes, effect.is_stale) == ([], False)


@pytest.mark.parametrize("changes", RETUNINGS)
def test_attachments_keep_their_place_along_the_hose(changes):
    effect = bent()
    rig = effect.owner
    places = {
        child_of_bone(rig, "Segment.001", -3 / 16): 0,
        child_of_bone(rig, "Segment.004"): 4 / 16,
        child_of_bone(rig, "Segment.011", -1.5 / 16): 10.5 / 16,
        constrained(empty(), "COPY_LOCATION", rig, "Segment.006", head_tail=0.25): 5.25 / 16,
        constrained(empty(), "COPY_LOCATION", rig, TIP, head_tail=1): 1,
    }
    effect.update(**changes)
    go(6)
    for obj, fraction in places.items():
        assert_allclose(position(obj), point_along(effect, fraction), atol=1e-4)


@pytest.mark.parametrize("changes", RETUNINGS)
def test_the_users_bones_stay_attached_with_their_keys(changes):
    effect = bent()
    rig = effect.owner
    with editing(rig) as bones:
        first = assign(bones.new("Segment.017"), head=(0, 3, 0), tail=(0, 3.5, 0))
        assign(first, parent=bones[TIP], use_connect=True)
        assign(bones.new("Claw"), head=(0, 3.5, 0), tail=(0, 4, 0), parent=first, use_connect=True)
        assign(bones.new("Fin"), head=(0, 1.5, 0), tail=(0, 1.5, 1), parent=bones["Segment.009"])
        assign(bones.new("Loose"), head=(5, 0, 0), tail=(5, 0, 1))
    key(rig.pose.bones["Claw"], "scale", {1: (1, 1, 1), 6: (1, 2, 1)})
    assert not effect.is_stale
    effect.update(**changes)
    go(6)
    bones = evaluated(rig).pose.bones
    assert_allclose(bones["Claw"].tail, (2, 1, 1) + 1.5 * tip_direction(effect), atol=2e-3)
    assert_allclose(bones["Fin"].head, point_along(effect, 0.5), atol=1e-4)
    assert (bones["Fin"].length, bones["Loose"].head[:]) == (pytest.approx(1), (5, 0, 0))
    assert rig.data.bones["Segment.017"].use_connect
    assert len(bones) == effect.settings.segments + 4
    assert not effect.is_stale


def decorate(rig):
    rig.data.bones["Segment.009"].name = 'Grip "中"'
    grip = rig.pose.bones['Grip "中"']
    rig.data.collections.new("Handles").assign(grip.bone)
    grip.bone.color.palette, grip.color.palette = "THEME03", "CUSTOM"
    grip.color.custom.normal = (1, 0, 0)
    grip.bone["tags"] = {"size": [1, 2]}
    tip = rig.pose.bones[TIP]
    tip.custom_shape = cube("Widget")
    tip["flow"] = 0.0
    tip.id_properties_ui("flow").update(min=0.0, max=9.0)
    for frame in (1, 6):
        tip["flow"] = float(frame)
        tip.keyframe_insert('["flow"]', frame=frame)
    aim = assign(tip.constraints.new("DAMPED_TRACK"), name="Aim", target=empty("Fire", (2, 1, 9)))
    driver(aim, "influence", id=rig, data_path="empty_display_size")
    rig.empty_display_size = 0.0
    rig.data["pressure"] = 7.0
    gauge = empty("Gauge")
    driver(gauge, "location", 0, id=rig, data_path=f'pose.bones["{TIP}"]["flow"]')
    driver(gauge, "location", 1, id_type="ARMATURE", id=rig.data, data_path='["pressure"]')
    driver(gauge, "location", 2, "TRANSFORMS", id=rig, bone_target=TIP, transform_type="LOC_Z")
    return gauge


@pytest.mark.parametrize("segments", [5, 16, 40])
def test_names_colours_properties_constraints_and_drivers_follow_their_bones(segments):
    effect = bent()
    rig, gauge = effect.owner, decorate(effect.owner)
    effect.update(segments=segments, length=3.5)
    rig.empty_display_size = 0.25
    go(6)
    grip, tip = rig.pose.bones['Grip "中"'], rig.pose.bones[f"Segment.{segments:03}"]
    assert grip.bone.head_local.y <= 3.5 * 8.5 / 16 <= grip.bone.tail_local.y
    assert [collection.name for collection in grip.bone.collections] == ["Handles"]
    assert (grip.bone.color.palette, grip.color.custom.normal[:]) == ("THEME03", (1, 0, 0))
    assert grip.bone["tags"].to_dict() == {"size": [1, 2]}
    assert (tip.custom_shape.name, tip.id_properties_ui("flow").as_dict()["max"]) == ("Widget", 9)
    assert [bone for bone in rig.pose.bones if bone.constraints or "flow" in bone] == [tip]
    assert evaluated(rig).pose.bones[tip.name].constraints["Aim"].influence == pytest.approx(0.25)
    assert_allclose(position(gauge), (6, 7, chain_joints(rig)[-2, 2]), atol=1e-5)
    assert (effect.notes, effect.is_stale) == ([], False)


def test_keys_in_the_nla_follow_their_bone():
    effect = bent()
    rig = effect.owner
    rig.animation_data.action = None
    key(rig.pose.bones[TIP], "scale", {1: (1, 1, 1), 6: (3, 1, 3)})
    for start in (1, 20):
        rig.animation_data.nla_tracks.new().strips.new("Swell", start, rig.animation_data.action)
    rig.animation_data.nla_tracks[1].mute, rig.animation_data.action = True, None
    effect.update(segments=24)
    go(6)
    assert [bone.scale.x for bone in evaluated(rig).pose.bones] == [1] * 23 + [3]


def test_bones_that_fold_into_one_say_what_cannot_be_kept():
    effect = bent()
    for index in (4, 5):
        bone = assign(effect.owner.pose.bones[index], name=f"Grip {index}")
        bone["weight"] = index
        key(bone, "scale", {1: (index, 1, 1)})
        bone.constraints.new("LIMIT_SCALE")
    notes = " ".join(effect.update(segments=4).notes)
    assert all(word in notes for word in ("Grip", "weight", "keys or drivers"))
    assert [len(bone.constraints) for bone in effect.owner.pose.bones] == [0, 1, 0, 0]


@pytest.mark.parametrize("segments", [6, 32])
def test_other_effects_stay_on_their_bones(segments):
    effect = bent()
    rig = effect.owner
    with editing(rig) as bones:
        assign(bones.new("Tassel"), head=(0, 3, 0), tail=(0, 3, 1), parent=bones[TIP])
    spring = api.add_spring(rig, bones=["Tassel"], frame_end=8)
    rope = api.add_hose((rig, TIP), None, mode="ROPE", length=1, segments=4, frame_end=8)
    tied = api.add_hose((rig, "Tassel"), (4, 0, 0), segments=2, frame_end=8)
    effect.update(segments=segments)
    assert rope.settings.anchor == (rig, f"Segment.{segments:03}")
    api.bake_all()
    go(6)
    assert_allclose(chain_joints(rope.owner)[0], chain_joints(rig)[-2], atol=1e-3)
    assert_allclose(chain_joints(tied.owner)[0], (2, 1, 1), atol=1e-3)
    assert spring.settings.bones == ("Tassel",)
    assert not any(other.is_stale for other in api.effects())


def test_a_spring_on_the_hoses_own_bones_survives_their_folding():
    effect = bent()
    spring = api.add_spring(effect.owner, bones=[f"Segment.{n:03}" for n in (13, 14, 15, 16)])
    effect.update(segments=8)
    spring.bake()
    assert spring.settings.bones == ("Segment.007", "Segment.008")
    assert not spring.is_stale


@pytest.mark.parametrize("segments", [5, 16, 40])
def test_a_failed_bake_puts_everything_back(segments):
    effect = bent()
    rig, gauge = effect.owner, decorate(effect.owner)
    attached = [*on_the_tip(rig), (gauge, position)]
    rope = api.add_hose((rig, TIP), (4, 0, 0), segments=2, frame_end=8)

    def observed():
        return [play(read, obj, [6]).tolist() for obj, read in attached], snapshot()

    before = observed()
    fail_after_baking(effect, segments=segments, length=4)
    after = observed()
    assert after[0] == before[0]
    assert after[1] == before[1]
    assert (rope.settings.anchor, rope.is_stale, effect.is_stale) == ((rig, TIP), False, False)


def test_a_linked_duplicate_keeps_its_own_bones():
    effect = bent()
    twin = bpy.data.objects.new("Twin", effect.owner.data)
    effect.update(segments=4)
    assert (len(twin.data.bones), len(effect.owner.data.bones)) == (16, 4)


def test_hoses_of_the_first_release_keep_what_is_attached():
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[2] / "data/format_1_hoses.blend"))
    for effect in api.effects():
        rig = effect.owner
        skin = next(obj for obj in effect.created if obj.type == "MESH")
        armature = rig.data
        nozzle = child_of_bone(rig, rig.pose.bones[-1].name)
        skin.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
        before = play(vertices, skin, [12])
        effect.bake()
        assert_allclose(play(vertices, skin, [12]), before, atol=1e-3)
        assert rig.data == armature
        effect.update(segments=2 * effect.settings.segments)
        go(12)
        assert_allclose(position(nozzle), (2, 1, 0), atol=1e-3)
        assert "Paint" in skin.data.color_attributes
        assert not any("discarded" in note for note in effect.notes)
