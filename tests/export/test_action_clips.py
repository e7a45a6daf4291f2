"""Each of a rig's actions as a clip, with springs of its own."""

import math

import bpy
import numpy as np
import pytest
from clips import gltf_of, has_node, imported, in_three_js, played, skinned, worst_gap
from games import RANGES, SWAY, by_hand, character, new_action, play
from rigs import ends, overridden, tailed, tails
from scenery import assign, cube, curves_in, go, key, reload, select, snapshot

from motion_addon import api
from motion_addon.blender.actions.casting import Cast
from motion_addon.demo.runner import build_bare_runner
from motion_addon.framework.clips.choice import is_cycle

needs_node = pytest.mark.skipif(not has_node(), reason="three.js needs Node.js")
OFFSETS = [0, 2, 5, 7, 12]
SECONDS = [offset / 24 for offset in OFFSETS]


def names_in(path):
    return [animation["name"] for animation in gltf_of(path)["animations"]]


@needs_node
@pytest.mark.every_version
def test_each_action_plays_with_its_own_spring_from_time_zero(file):
    rig, spring = character()
    go(5)
    rig.pose.bones["Root"].location.x = 0.125
    state = snapshot()
    assert api.export_clip(file, actions="ALL").notes == []
    assert snapshot() == state and not spring.is_stale
    clips = in_three_js(file, SECONDS)
    assert list(clips) == list(RANGES)
    for name, (start, end) in RANGES.items():
        duration, points = clips[name]
        assert duration == pytest.approx((end - start) / 24, abs=1e-6)
        assert worst_gap(by_hand(rig, spring, name, OFFSETS), points) < 1e-3
    idle, sway = clips["Idle"][1], clips["Sway"][1]
    assert np.ptp(idle, axis=0).max() < 1e-5
    assert np.abs(sway[0] - sway[-1]).max() < 1e-4 < 0.02 < np.abs(sway[0] - idle[0]).max()


@needs_node
def test_a_cycle_that_ends_between_frames_closes_after_exactly_its_period(file, scene):
    """At 120 frames a second, the same cycle is a whole number of frames."""
    rig, spring = character()
    sway = {frame: (math.sin(2 * math.pi * frame / 10.4) / 4, 0, 0) for frame in np.arange(53) / 5}
    api.export_clip(file, actions=[new_action(rig, "Trot", sway)])
    ((duration, points),) = in_three_js(file, [0, 3 / 24, 7 / 24, 10.4 / 24]).values()
    assert duration == pytest.approx(10.4 / 24, abs=1e-6)
    assert np.abs(points[0] - points[-1]).max() < 1e-4
    scene.render.fps = 120
    play(rig, new_action(rig, "Fine", {5 * frame: place for frame, place in sway.items()}))
    spring.update(frame_start=0, frame_end=52, loop=True)
    assert worst_gap(played([0, 15, 35, 52]), points) < 5e-3


@needs_node
def test_root_motion_loops_one_stride_on_and_play_once_starts_at_rest(tmp_path):
    rig, _ = character()
    stride = {1: (0, 0, 0), 4: (0.2, 0.2, 0), 10: (1.7, -0.1, 0), 13: (2, 0, 0)}
    new_action(rig, "Run", stride, interpolation="LINEAR")
    api.export_clip(
        file := tmp_path / "Shot.glb", actions=["Run", "Sway", "Idle"], play_once="Sway"
    )
    run, sway, idle = (points for _, points in in_three_js(file, [0, 0.5]).values())
    assert np.abs(run[1] - run[0] - (2, 0, 0)).max() < 1e-4
    assert np.abs(sway[0] - idle[0]).max() < 1e-3 < 0.02 < np.abs(sway[1] - idle[0]).max()


@pytest.mark.parametrize(
    ("bone", "path", "values", "interpolation", "expected"),
    [
        ("Root", "location", SWAY, "BEZIER", True),
        ("Root", "location", {1: (0, 0, 0), 9: (1, 0, 0)}, "LINEAR", True),
        ("Root", "location", {1: (0, 0, 0), 9: (1, 0, 0)}, "BEZIER", False),
        ("Tail.7", "location", {1: (0, 0, 0), 9: (1, 0, 0)}, "LINEAR", False),
        ("Root", "rotation_euler", {1: (0, 0, 0), 9: (0, 1, 0)}, "LINEAR", True),
        ("Root", "rotation_euler", {1: (0, 0, 0), 9: (1, 0, 0)}, "LINEAR", False),
        ("Tail.7", "rotation_euler", {1: (0, 0, 0), 9: (math.tau, 0, 0)}, "BEZIER", True),
        ("Tail.7", "rotation_quaternion", {1: (1, 0, 0, 0), 9: (-1, 0, 0, 0)}, "BEZIER", True),
        ("Root", "scale", {1: (1, 1, 1), 9: (2, 2, 2)}, "LINEAR", False),
    ],
    ids=["sway", "travel", "step", "slide", "bend", "fall", "spin", "negated", "grow"],
)
def test_what_counts_as_a_cycle(bone, path, values, interpolation, expected):
    rig, _ = tailed(8)
    action = new_action(rig, "Move", values, path, bone, interpolation)
    assert is_cycle(Cast([rig]), action) == expected
    assign(action, use_frame_range=True, use_cyclic=True)
    assert is_cycle(Cast([rig]), action)


def test_all_takes_what_fits_and_ignores_the_nla(tmp_path):
    rig, _ = character()
    key(cube(), "location", {1: (5, 0, 0), 9: (5, 0, 0)})
    stranger, _ = tailed(1, hide_render=True)
    stranger.pose.bones["Root"].name = 'Odd "bone"'
    new_action(stranger, "Foreign", SWAY, bone='Odd "bone"')
    new_action(rig, "Pose", {1: (1, 0, 0)}).asset_mark()
    rig.pose.bones["Root"].constraints.new("ACTION").action = new_action(rig, "Fix", {1: (0, 0, 0)})
    api.export_clip(plain := tmp_path / "Shot.glb", actions="ALL", clip="")
    assert names_in(plain) == ["Idle", "Lunge", "Sway"]
    rig.animation_data.nla_tracks.new().strips.new("Lunge", 1, bpy.data.actions["Lunge"])
    go(30)
    api.export_clip(again := tmp_path / "Again.glb", actions="ALL")
    accessors = [gltf_of(path)["accessors"] for path in (plain, again)]
    assert accessors[0] == accessors[1] and plain.read_bytes()[-500:] == again.read_bytes()[-500:]


@needs_node
def test_an_imported_character_keeps_its_clips_names_and_shape_keys(tmp_path):
    rig, spring = character()
    spring.remove()
    skin = rig.children[0]
    skin.shape_key_add()
    skin.shape_key_add(name="Bulge").data[0].co.x += 0.5
    keys = key(skin.data.shape_keys.key_blocks["Bulge"], "value", {1: 0, 7: 1, 13: 0}).id_data
    for owner in (rig, keys):
        track = assign(owner.animation_data.nla_tracks.new(), name="Sway", mute=True)
        track.strips.new("Sway", 1, owner.animation_data.action)
    api.export_clip(first := tmp_path / "First.glb", actions="ALL")
    wanted = in_three_js(first, [0.25])
    assert worst_gap(played([7]), wanted["Sway"][1]) < 1e-3
    imported(first, [])
    api.export_clip(second := tmp_path / "Shot.glb", actions=["Sway", "Idle"])
    for name, (_, points) in in_three_js(second, [0.25]).items():
        assert worst_gap(wanted[name][1], points) < 1e-3
    assert names_in(second) == ["Sway", "Idle"]


@needs_node
def test_a_linked_character_and_a_spring_on_its_prop(tmp_path):
    def build():
        rig, bones = tailed(3)
        play(rig, new_action(rig, "Lunge", {3: (0, 0, 0), 8: (1, 0, 0), 15: (1, 0, 0)}))
        api.add_spring(rig, bones=bones)
        return skinned(rig, bones).parent

    (rig,) = overridden(build, tmp_path)
    api.bake_all()
    new_action(rig, "Sway", SWAY)
    api.add_spring(cube(scale=(0.1,) * 3, parent=rig, parent_type="BONE", parent_bone="Tail.2"))
    state = snapshot()
    assert api.export_clip(file := tmp_path / "Shot.glb", actions="ALL").notes == []
    assert snapshot() == state
    play(rig, bpy.data.actions["Sway"])
    for effect in api.effects():
        effect.update(frame_start=1, frame_end=13, loop=True)
    api.bake_all()
    assert worst_gap(played(np.add(OFFSETS, 1)), in_three_js(file, SECONDS)["Sway"][1]) < 1e-3


def test_fitted_colliders_follow_each_action_and_stay_out_of_the_file(tmp_path):
    runner = build_bare_runner()
    rig, chain = runner.rig, runner.skirt_chains[0]
    capsules = api.fit_colliders(rig)
    spring = api.add_spring(
        rig, bones=chain, colliders=capsules, frame_start=1, frame_end=19, loop=True
    )
    run, wanted = rig.animation_data.action, tails(rig, chain, [1, 6, 12])
    play(rig, new_action(rig, "Stand", {1: (0, 0, 0)}, bone=rig.pose.bones[0].name))
    spring.update(frame_end=3, loop=False)
    name = rig.name
    api.export_clip(file := tmp_path / "Shot.glb", actions=run)
    assert {node["name"] for node in gltf_of(file)["nodes"]}.isdisjoint(c.name for c in capsules)
    imported(file, [])
    got = ends(bpy.data.objects[name], chain[1:], [0, 5, 11])[:, :, 0]
    assert np.abs(got - wanted[:, :-1]).max() < 1e-3


def test_an_effect_that_cannot_follow_each_action_is_named(tmp_path):
    rig, _ = character()
    api.add_curve([(0, 0, 0), (rig, "Tail.2")]).owner.data.bevel_depth = 0.05
    assert api.export_clip(tmp_path / "Shot.glb", actions="ALL").notes == []
    deal = api.deal([cube(parent=rig, parent_type="BONE", parent_bone="Root")])
    (note,) = api.export_clip(tmp_path / "Shot.glb", actions="ALL").notes
    assert deal.owner.name in note and "for each action" in note


def test_switching_the_action_makes_the_spring_stale_and_an_export_says_so(tmp_path):
    rig, spring = character()
    play(rig, bpy.data.actions["Idle"])
    assert spring.is_stale and "stale" in api.export_clip(tmp_path / "Shot.glb").notes[0]
    api.bake_all()
    assert np.ptp(tails(rig, ["Tail.2"], range(1, 20)), axis=0).max() < 1e-5


@pytest.mark.every_version
def test_bake_actions_leaves_new_actions_and_the_spring(tmp_path):
    rig, spring = character()
    state = snapshot()
    baked = api.bake_actions(rig)
    assert [action.name for action in baked] == [f"{name} Baked" for name in RANGES]
    assert [action.use_cyclic for action in baked] == [True, False, True]
    assert all(snapshot()[name] == state[name] for name in state if name != "actions")
    assert not spring.is_stale
    wanted = {name: by_hand(rig, spring, name, OFFSETS) for name in RANGES}
    api.export_clip(tmp_path / "Shot.glb", actions="ALL")
    assert names_in(tmp_path / "Shot.glb") == list(RANGES)
    # The spring adds nothing to an action that holds it.
    play(rig, baked[-1])
    spring.bake()
    assert worst_gap(wanted["Sway"], played(np.add(OFFSETS, 1))) < 1e-3
    assert "already holds" in spring.notes[0]
    spring.remove()
    reload(tmp_path)
    for name, (start, end) in RANGES.items():
        play(bpy.data.objects["Rig"], action := bpy.data.actions[f"{name} Baked"])
        assert action.frame_range[:] == (start, end)
        assert worst_gap(wanted[name], played(np.minimum(np.add(OFFSETS, start), end))) < 1e-3


def test_baking_again_replaces_an_action_unless_it_was_edited():
    rig, _ = character()
    first, _ = api.bake_actions(rig, actions=["Sway", "Idle"])
    curves_in(first)[0].keyframe_points[0].co.y += 1
    select(rig)
    bpy.ops.motion.bake_actions(actions='["Sway", "Idle"]')
    baked = sorted(name for name in bpy.data.actions.keys() if "Baked" in name)  # noqa: SIM118
    assert baked == ["Idle Baked", "Sway Baked", "Sway Baked.001"]


def test_a_script_gives_the_operator_its_actions(tmp_path):
    character()
    for listed, names in (('["Sway", "Lunge"]', ["Sway", "Lunge"]), ("ALL", list(RANGES))):
        file = tmp_path / "Shot.glb"
        bpy.ops.motion.export_clip(filepath=str(file), actions=listed)
        assert names_in(file) == names


def test_bad_requests_and_a_cancel_change_nothing(tmp_path):
    rig, _ = character()
    lone, other = cube(), bpy.data.actions.new("Other")
    rig.pose.bones["Tail.1"].constraints.new("COPY_ROTATION").target = lone
    file, state = tmp_path / "Shot.glb", snapshot()
    for message, settings in {
        "no action .Swim": {"actions": ["Swim"]},
        "fits none": {"actions": other},
        "at least one": {"actions": []},
        "actions or their names": {"actions": [rig]},
        "No action fits": {"actions": "ALL", "objects": [lone]},
        "own name and range": {"actions": "ALL", "frame_end": 5},
        "only to actions": {"play_once": "Sway"},
    }.items():
        with pytest.raises(api.MotionError, match=message):
            api.export_clip(file, **settings)
    for message, subject in {"armature": lone, "override the keys": rig}.items():
        with pytest.raises(api.MotionError, match=message):
            api.bake_actions(subject)
    for fraction in (0.15, 0.3, 0.6):
        job = api.export_clip_in_steps(file, actions="ALL")
        assert any(done > fraction for done in job)
        job.close()
    assert snapshot() == state and not file.exists()


@needs_node
@pytest.mark.every_version
def test_blenders_own_gltf_exporter_keeps_every_action_and_gains_nothing(tmp_path, request):
    rig, spring = character()
    addons = bpy.context.preferences.addons
    entry = assign(addons.new(), module="motion_addon")
    request.addfinalizer(lambda: addons.remove(entry))
    bpy.ops.export_scene.gltf(filepath=str(file := tmp_path / "Own.glb"))
    assert not spring.is_stale
    assert sorted(names_in(file)) == list(RANGES) and len(gltf_of(file)["skins"]) == 1
    assert not [node for node in gltf_of(file)["nodes"] if "Spring" in node["name"]]
    clips = in_three_js(file, np.add(SECONDS, 3 / 24))
    assert np.ptp(clips["Idle"][1], axis=0).max() < 1e-5
    assert worst_gap(by_hand(rig, spring, "Lunge", OFFSETS), clips["Lunge"][1]) < 1e-3
