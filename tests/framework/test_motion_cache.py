"""Sampled motion is read once, and a bake from the cache equals one without it.

`MOTION_CACHE_SEEDS` asks for more random edits than the usual.
"""

import os
import random
from contextlib import contextmanager

import bpy
import numpy as np
import pytest
from examples import EXAMPLES, Example, motion_of
from numpy.testing import assert_allclose, assert_array_equal
from rigs import chain, skeleton, tailed, tails
from scenery import cube, curves_in, empty, go, key, mover, path, reload

from motion_addon import api
from motion_addon.blender import compat
from motion_addon.blender.evaluation import motion_cache
from motion_addon.blender.evaluation.dependencies import Trace
from motion_addon.blender.evaluation.sampling import Sampler, matrix_rows
from motion_addon.core import jobs

pytestmark = pytest.mark.every_version

SEEDS = range(int(os.environ.get("MOTION_CACHE_SEEDS", "1")))
LAST = 60
ZIGZAG = {frame: (index % 2, 0, 0) for index, frame in enumerate(range(1, LAST, 8))}


@pytest.fixture(autouse=True)
def short_scene(scene):
    scene.frame_end = LAST


@contextmanager
def frames_read():
    frames = []

    def note(scene, _graph=None):
        frames.append(scene.frame_float)

    bpy.app.handlers.frame_change_pre.append(note)
    try:
        yield frames
    finally:
        bpy.app.handlers.frame_change_pre.remove(note)


def baked_keys(effect):
    actions = [o.animation_data.action for o in effect.created if o.animation_data]
    curves = [curve for action in filter(None, actions) for curve in curves_in(action)]
    points = [point for curve in curves for point in curve.keyframe_points]
    return np.array([[*p.co, *p.handle_left, *p.handle_right] for p in points])


def assert_equals_a_cold_bake(effect):
    cached = baked_keys(effect)
    motion_cache.clear()
    effect.bake()
    assert_allclose(cached, baked_keys(effect), atol=1e-6)


def move_key(obj, index, by=0.3):
    curve = compat.played_curves(obj.animation_data)[0]
    curve.keyframe_points[index].co_ui.y += by
    curve.update()


def zigzagging():
    return key(cube("Zigzag"), "location", ZIGZAG)


def three_tails():
    tails_by_name = [chain(2, (x, 0, 1), (x, 1, 1), f"Tail{x}", f"Hip{x}") for x in range(3)]
    bones = {f"Hip{x}": ((x, 0, 0), (x, 0, 1), "Root") for x in range(3)}
    rig = skeleton(bones | {name: bone for tail in tails_by_name for name, bone in tail.items()})
    key(rig.pose.bones["Root"], "location", ZIGZAG)
    for x in range(3):
        key(rig.pose.bones[f"Hip{x}"], "scale", {1: (1, 1, 1), LAST: (1, 2 + x, 1)})
    return rig, [list(tail) for tail in tails_by_name]


def among_obstacles():
    rig, _ = tailed(3, {frame: x for frame, (x, _, _) in ZIGZAG.items()})
    wall = cube("Wall", location=(1.8, 1.8, 1))
    wall.shape_key_add()
    bulge = wall.shape_key_add()
    bulge.data[0].co.x -= 0.5
    key(bulge, "value", {1: 0, 5: 1, 9: 0, 13: 1})
    bpy.ops.object.effector_add(type="WIND")
    wind, fan = bpy.context.object, empty("Fan")
    wind.parent = key(fan, "rotation_euler", {1: (0, 0, 0), 8: (1, 0, 0), 20: (0, 1, 0)})
    return [rig, wall, fan]


def retimed():
    """Keys on the leader time the follower's Action constraint, and drive its height."""
    leader, follower, donor = zigzagging(), cube("Follower"), mover("Donor")
    played = follower.constraints.new("ACTION")
    played.target, played.transform_channel, played.max = leader, "LOCATION_X", 1
    played.action, played.frame_start, played.frame_end = donor.animation_data.action, 1, 10
    if hasattr(played, "action_slot"):
        played.action_slot = donor.animation_data.action_slot
    driver = follower.driver_add("location", 2).driver
    driver.type, variable = "SUM", driver.variables.new()
    variable.targets[0].id, variable.targets[0].data_path = leader, "location[0]"
    return [follower, leader, donor]


CASES = [
    *(example for example in EXAMPLES if example.kind in {"SPRING", "HOSE"}),
    Example(
        "SPRING",
        among_obstacles,
        lambda i: {"obj": i[0], "bones": list(chain(3)), "colliders": i[1:2], "frame_end": 10},
        {},
        " among obstacles",
    ),
    Example("SPRING", retimed, lambda i: {"obj": i[0]}, {}, " on retimed keys"),
]


def edit_at_random(rng, inputs):
    owners = [data for obj in inputs for data in (obj, getattr(obj.data, "shape_keys", None))]
    animations = [data.animation_data for data in owners if data and data.animation_data]
    players = [
        p for a in animations for p in (a, *(s for track in a.nla_tracks for s in track.strips))
    ]
    curve = rng.choice([c for player in players for c in compat.played_curves(player)])
    points, amount = curve.keyframe_points, rng.uniform(0.1, 0.4)
    point = rng.choice(points[:])
    match rng.randrange(12):
        case 0:
            point.co_ui.x += 10 * amount
        case 1:
            point.handle_left_type = point.handle_right_type = "FREE"
            rng.choice([point.handle_left, point.handle_right]).y += amount
        case 2:
            point.interpolation = rng.choice(["CONSTANT", "LINEAR", "BACK"])
        case 3 if len(points) > 2:
            points.remove(point)
        case 4:
            curve.extrapolation = "LINEAR"
        case 5 if not curve.modifiers:
            curve.modifiers.new("CYCLES")
        case 6:
            rng.choice(inputs).delta_location.z += amount
        case 7 if (animation := rng.choice(animations)).action:
            animation.nla_tracks.new().strips.new("Later", 9, animation.action).scale = 1.5
            animation.action = None
        case 8 | 9:
            frame = rng.randrange(2, 30)
            points.insert(frame, curve.evaluate(frame) + amount)
        case _:
            point.co_ui.y += amount
    curve.update()
    go(rng.randrange(LAST))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("example", CASES, ids=str)
def test_after_random_edits_a_cached_bake_equals_a_cold_one(scene, example, seed):
    scene.frame_end = 30
    rng = random.Random(f"{example} {seed}")
    inputs = example.inputs()
    effect = example.add(inputs)
    for _ in range(6):
        edit_at_random(rng, inputs)
        assert_equals_a_cold_bake(effect.bake())


@pytest.mark.parametrize(
    "example", [case for case in CASES if "number" not in case.variant], ids=str
)
def test_a_second_bake_reads_no_frame(example):
    effect = example.add(example.inputs()).bake()
    with frames_read() as frames:
        effect.bake()
    assert frames == []


def test_a_moved_key_is_read_between_its_neighbours_and_once_for_all_springs():
    rig, chains = three_tails()
    springs = [api.add_spring(rig, bones=names) for names in chains]
    for spring in springs:
        spring.bake()
    move_key(rig, 3)
    with frames_read() as frames:
        assert len(api.bake_all()) == 3
    assert (min(frames), max(frames)) == (17, 33)
    # Each of the three may evaluate its first frame again, to leave the layers out.
    assert len(frames) <= len(set(frames)) + 3
    for spring in springs:
        assert_equals_a_cold_bake(spring)


@pytest.mark.parametrize("way", ["cycles", "strip", "linear extrapolation"])
def test_a_key_that_acts_far_from_its_own_frame_is_read_there(way):
    obj = key(
        cube(), "location", {1: (0, 0, 0), 5: (1, 0, 0), 9: (0, 0, 0), 13: (1, 0, 0)}, "LINEAR"
    )
    animation = obj.animation_data
    curve = compat.played_curves(animation)[0]
    if way == "cycles":
        curve.modifiers.new("CYCLES")
    elif way == "strip":
        animation.nla_tracks.new().strips.new("Later", 30, animation.action)
        animation.action = None
    else:
        curve.extrapolation = "LINEAR"
    effect = api.add_spring(obj)
    before = path(obj, range(35, LAST))
    curve.keyframe_points[2].co_ui.y += 0.5
    curve.update()
    assert_equals_a_cold_bake(effect.bake())
    assert np.abs(path(obj, range(35, LAST)) - before).max() > 0.2


def test_many_colliders_take_as_few_evaluations_as_one():
    rig, names = tailed(2, {1: 0, 30: 1})
    boxes = [cube(f"Box {index}", location=(0, 0, 9 + 3 * index)) for index in range(6)]
    for box in boxes:
        box.parent, box.parent_type, box.parent_bone = rig, "BONE", "Root"
    effect = api.add_spring(rig, bones=names)
    with frames_read() as for_one:
        effect.update(colliders=boxes[:1])
    with frames_read() as for_all:
        effect.update(colliders=boxes)
    assert len(for_all) == len(for_one)


def test_still_surroundings_are_read_once():
    obj = zigzagging()
    effect = api.add_spring(obj)
    bpy.ops.object.effector_add(type="WIND")
    with frames_read() as frames:
        effect.update(wind=1, colliders=[cube("Wall", location=(9, 0, 0))])
    # The wind, the wall's place and its shape.
    assert len(frames) == 3


def test_a_scripted_driver_is_read_anew(monkeypatch):
    bpy.context.preferences.filepaths.use_scripts_auto_execute = True
    obj = empty("Driven")
    monkeypatch.setitem(bpy.app.driver_namespace, "height", lambda: 1.0)
    obj.driver_add("location", 2).driver.expression = "height() * min(frame, 5)"
    effect = api.add_spring(obj)
    with frames_read() as frames:
        effect.bake()
    assert set(range(1, LAST + 1)) <= set(frames)


@pytest.mark.parametrize("unseen", ["weights", "image"])
def test_a_collider_that_a_trace_only_samples_is_read_anew(monkeypatch, unseen):
    wall = cube("Wall", location=(9, 0, 0))
    displace = wall.modifiers.new("Displace", "DISPLACE")
    if unseen == "weights":
        monkeypatch.setattr(motion_cache, "MAX_WEIGHTED_VERTICES", 7)
        displace.vertex_group = wall.vertex_groups.new().name
    else:
        displace.texture = bpy.data.textures.new("Bumps", "IMAGE")
        displace.texture.image = bpy.data.images.new("Bumps", 4, 4)
    effect = api.add_spring(zigzagging(), colliders=[wall])
    with frames_read() as frames:
        effect.bake()
    assert len(frames) == 1


def test_an_edit_during_a_pause_is_not_kept():
    obj = zigzagging()
    effect = api.add_spring(obj)
    expected = baked_keys(effect)
    motion_cache.clear()
    job = effect.update_in_steps()
    next(job)
    obj.delta_location.z = 1
    jobs.finish(job)
    obj.delta_location.z = 0
    assert_array_equal(baked_keys(effect.bake()), expected)


def test_the_cache_is_bounded_and_ends_with_its_file(monkeypatch, tmp_path):
    first, second = (api.add_spring(zigzagging()) for _ in range(2))
    one_entry = max(entry.bytes for entry in motion_cache._entries.values())
    monkeypatch.setattr(motion_cache, "MAX_BYTES", 1.5 * one_entry)
    api.add_spring(zigzagging())
    for effect in (first, second):
        with frames_read() as frames:
            effect.bake()
        assert frames and len(motion_cache._entries) == 1
    reload(tmp_path)
    assert not motion_cache._entries


@pytest.mark.parametrize("example", CASES, ids=str)
def test_a_bake_can_pause_anywhere_with_the_old_result_playing(example):
    effect = example.add(example.inputs())
    motion = motion_of(effect)
    motion_cache.clear()
    job = effect.update_in_steps()
    for step, _ in enumerate(job):
        assert jobs.can_pause()
        if step in {2, 20}:
            assert_array_equal(motion_of(effect), motion)
    assert step > 2
    assert_allclose(motion_of(effect), motion, atol=1e-6)


@pytest.mark.parametrize("is_keyed", [False, True])
def test_a_layer_stays_left_out_when_blender_copies_its_object_anew(scene, is_keyed):
    obj = zigzagging()
    plain = path(obj, [12, 20])[:, 0]
    api.add_spring(obj)
    (layer,) = obj.constraints
    if is_keyed:
        key(layer, "enabled", {1: True}, "CONSTANT")
    sprung = path(obj, [12, 20])[:, 0]
    trace = Trace(scene, [layer])
    trace.place(obj)
    with Sampler(scene, trace) as sampler:
        probes = [sampler.probe(obj)]
        for frame, expected in zip([12, 20], plain, strict=True):
            assert matrix_rows(probes, sampler.at(frame))[3] == expected
            assert layer.enabled
            assert_array_equal(path(obj, [12, 20])[:, 0], sprung)
            obj.update_tag()
    assert np.abs(sprung - plain).min() > 0.01


def test_colliders_out_of_reach_change_nothing():
    rig, names = tailed(3, {1: 0, 10: 1, 20: 0})
    wall = key(cube("Wall"), "location", {1: (4, 0.7, 1), 12: (1.7, 0.7, 1), 30: (4, 0.7, 1)})
    effect = api.add_spring(rig, bones=names, colliders=[wall])
    alone = tails(rig, names, range(1, 30))
    assert alone[11, -1, 0] < 0.7
    effect.update(colliders=[mover("Far", delta_location=(0, 0, 20)), wall])
    assert_allclose(tails(rig, names, range(1, 30)), alone, atol=1e-6)
