"""The Character panel's buttons."""

import bpy
import numpy as np
import pytest
from figures import ends_of, figure, resize
from numpy.testing import assert_allclose
from rigs import chain, skeleton
from scenery import duplicate, select, snapshot

from motion_addon import api
from motion_addon.blender.body.placing import colliders_on
from motion_addon.effects.spring.ui.bone_choice import bones_of_part
from motion_addon.ui import summaries
from motion_addon.ui.viewport import guides

motion = bpy.ops.motion
TAIL = chain(2, (0, 0.3, 1), (0, 0.3, 0.5), parent="Hips")


@pytest.fixture(autouse=True)
def short(scene):
    scene.frame_end = 4


def pose(rig, *names):
    select(rig)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    for name in names:
        bpy.ops.object.select_pattern(pattern=name)


def colliders(rig):
    return colliders_on(bpy.context.scene, rig)


def sprung_figure():
    rig, skin = figure(TAIL)
    spring = api.add_spring(rig, bones=TAIL)
    select(skin)
    motion.fit_colliders()
    return rig, spring


def test_a_clicked_spring_uses_the_fitted_colliders_and_a_script_s_does_not():
    rig, _ = figure(TAIL)
    fitted = api.fit_colliders(rig)
    pose(rig, "Tail.0")
    for is_clicked, expected in ((False, []), (True, fitted)):
        motion.add_spring(is_clicked=is_clicked)
        (spring,) = api.effects()
        assert list(spring.settings.colliders) == expected
        spring.remove()


def test_fitting_gives_them_to_the_springs_but_not_again_once_the_user_has_taken_one_out():
    rig, spring = sprung_figure()
    fitted = colliders(rig)
    assert len(fitted) == 3 and list(spring.settings.colliders) == fitted and not spring.is_stale
    spring.update(colliders=fitted[1:])
    motion.fit_colliders()
    assert list(spring.settings.colliders) == fitted[1:]


def test_fitting_says_what_it_has_kept_or_skipped(capfd):
    rig, _ = sprung_figure()
    resize(colliders(rig)[0], length=2)
    pose(rig, "Hips", "Root")
    motion.fit_colliders(only_selected=True)
    printed = capfd.readouterr().out
    assert 'were kept, such as "Collider Hips"' in printed and 'such as "Root"' in printed


def test_a_cancelled_fit_changes_nothing():
    rig, skin = figure(TAIL)
    api.add_spring(rig, bones=TAIL)
    select(skin)
    before = snapshot()
    operator = bpy.types.Operator.bl_rna_get_subclass_py("MOTION_OT_fit_colliders")
    stand_in = type("Options", (), {"only_selected": False, "replace_edited": False})()
    stand_in.give = operator.give.__get__(stand_in)
    job = operator.job(stand_in, bpy.context)
    while not colliders(rig):
        next(job)
    job.close()
    assert snapshot() == before


@pytest.mark.parametrize("right", ["Leg.R", "b_RightLeg_07"])
def test_mirror_reshapes_the_other_side_whatever_the_pose_and_the_names(right):
    rig, spring = sprung_figure()
    rig.data.bones["Leg.R"].name = right
    before = _, left, twin = colliders(rig)
    left.location, left.scale = (0.1, 0.2, 0), (1.5, 1.5, 1.5)
    expected = ends_of(left) * (-1, 1, 1, 1)
    rig.pose.bones["Leg.L"].rotation_quaternion = 0.8, 0.6, 0, 0
    select(rig)
    motion.mirror_colliders()
    assert_allclose(ends_of(twin), expected, atol=1e-5)
    assert colliders(rig) == before == list(spring.settings.colliders)


def test_a_duplicate_on_a_middle_bone_is_mirrored_once_and_joins_the_springs():
    rig, spring = sprung_figure()
    hips = colliders(rig)[0]
    (pocket,) = duplicate(hips)
    pocket.location.x = 0.3
    motion.use_colliders()
    for _ in range(2):
        motion.mirror_colliders()
    *_, same, image = spring.settings.colliders
    assert same == pocket and len(colliders(rig)) == 5
    assert_allclose(ends_of(image), ends_of(pocket) * (-1, 1, 1, 1), atol=1e-5)
    select(hips)
    with pytest.raises(RuntimeError, match="nothing to mirror"):
        motion.mirror_colliders()


def test_one_is_added_by_hand_and_deleted_without_breaking_the_spring():
    rig, spring = sprung_figure()
    before = spring.settings.colliders
    pose(rig, "Root")
    motion.add_collider(shape="SPHERE")
    added = spring.settings.colliders[-1]
    assert added.parent_bone == "Root"
    assert_allclose(ends_of(added)[0], ends_of(added)[1])
    bpy.ops.object.mode_set(mode="OBJECT")
    select(added)
    meshes = len(bpy.data.meshes)
    motion.delete_colliders()
    assert spring.bake().settings.colliders == before and len(bpy.data.meshes) == meshes - 1


def test_guides_are_at_the_joints_of_imported_bones_with_the_radius_there():
    rig, names = dressed(is_imported=True), ["BackHair.0", "BackHair.1"]
    api.add_spring(rig, bones=names, use_floor=True, radius=0.1, middle_radius=0.8, tip_radius=0.5)
    summaries.invalidate()
    (shown,) = guides.shown_for(bpy.context.scene, rig)
    spheres = [points for _, points in guides.placed(shown.guides, np.array([0, 0, 1.0]))][:2]
    for points, joint, radius in zip(
        spheres, ("BackHair.1", "BackHair.2"), (0.08, 0.05), strict=True
    ):
        offsets = points - rig.data.bones[joint].head_local
        assert_allclose(np.linalg.norm(offsets, axis=-1), radius, atol=1e-4)


def dressed(skirt="Skirt", *, is_imported=False):
    bones = {"Hips": ((0, 0, 1), (0, 0, 1.2), "Root"), "Head": ((0, 0, 1.5), (0, 0, 1.7), "Hips")}
    bones |= {f"{skirt}Root": ((0, 0, 0.9), (0, 0, 0.95), "Hips")}
    bones |= {"Belly": ((0, -0.1, 1.1), (0, -0.2, 1.1), "Hips")}
    bones |= chain(2, (0.1, 0, 1), (0.1, 0, 0), "Leg", "Hips")
    bones |= chain(3, (0, 0.1, 1.7), (0, 0.2, 1.3), "BackHair", "Head")
    for side, x in (("L", 0.2), ("R", -0.2)):
        bones |= chain(2, (x, 0, 1), (x, 0, 0.5), f"{skirt}_{side}", f"{skirt}Root")
    if is_imported:
        bones |= {"BackHair.2_end": ((0, 0.2, 1.3), None, "BackHair.2")}
        bones = {n: (head, np.add(head, (0, 0.1, 0)), up) for n, (head, _, up) in bones.items()}
    return skeleton(bones)


def found(rig, part, *selected):
    bones = bones_of_part(rig, part, [rig.pose.bones[name] for name in selected])
    return sorted(bone.name for bone in bones)


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_part_is_found_by_its_names_or_from_one_of_its_bones(is_imported):
    rig = dressed(is_imported=is_imported)
    skirt = ["Skirt_L.0", "Skirt_L.1", "Skirt_R.0", "Skirt_R.1"]
    everything = rig.pose.bones.keys()
    for selected in ([], ["Hips"], ["Skirt_R.1"], ["SkirtRoot"], everything):
        assert found(rig, "SKIRT", *selected) == skirt
    assert found(rig, "HAIR") == ["BackHair.0", "BackHair.1", "BackHair.2"]
    assert found(rig, "FLESH") == ["Belly"] and found(rig, "FLESH", "Leg.0") == ["Leg.0"]
    foreign = dressed("Rock", is_imported=is_imported)
    assert found(foreign, "SKIRT") == []
    assert found(foreign, "SKIRT", "Rock_L.1") == [name.replace("Skirt", "Rock") for name in skirt]


def test_the_hair_button_springs_the_hair_once():
    select(dressed())
    motion.spring_part(is_clicked=True, part="HAIR")
    (hair,) = api.effects()
    assert len(hair.settings.bones) == 3 and hair.settings.gravity == 1
    with pytest.raises(RuntimeError, match="Select one in Pose Mode"):
        motion.spring_part(is_clicked=True, part="HAIR")


def test_a_duplicated_character_collides_with_its_own_body():
    rig, spring = sprung_figure()
    copies = duplicate(*colliders(rig), rig)
    (copy,) = [effect for effect in api.effects() if effect != spring]
    assert {collider.parent for collider in copy.settings.colliders} == {copy.owner} <= set(copies)
