"""Doors, lifts and vehicles that block, push, carry and crush the walker."""

import math

import bpy
import numpy as np
import pytest
from levels import EYE, box, camera, floor, instanced
from numpy.testing import assert_allclose
from scenery import empty, go, key, matrix, path, play, reload, rig, snapshot

from motion_addon import api
from motion_addon.effects.walk import level_motion
from motion_addon.effects.walk.live import LiveWalk

FORWARD = [{"forward": 1}]


def walk(inputs=(), seconds=3, start=(0, 0, EYE), **settings):
    return api.walk(camera(start), inputs=inputs, duration=seconds, moving_level=True, **settings)


def frames_of(seconds, per_frame=2):
    return 1 + np.arange(round(seconds * 24 * per_frame) + 1) / per_frame


def platform(half=2.0, **keys):
    return box((-half, half), (-half, half), (-0.2, 0), name="Platform", **keys)


def slid(obj, offsets, interpolation="LINEAR"):
    return key(obj, "location", offsets, interpolation)


def door():
    return box((-1, 1), (4, 4.05), (0, 2.5), name="Door")


def node_group(obj):
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    source, out = map(tree.nodes.new, ("NodeGroupInput", "NodeGroupOutput"))
    tree.links.new(source.outputs[0], out.inputs[0])
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return tree, source, out


def raised(obj, form, first, last, height):
    """Let the object rise evenly between two frames, by one of Blender's many means."""
    offsets = {first: (0, 0, 0), last: (0, 0, height)}
    if form == "keys":
        slid(obj, offsets)
    elif form == "parent":
        obj.parent = slid(empty(scale=(-1, 1, 1)), offsets)
        for vertex in obj.data.vertices:
            vertex.co.z /= 5
        obj.scale.z = 5
    elif form == "member":
        kit = instanced(slid(obj, offsets), location=(3, 0, 0)).instance_collection
        kit.instance_offset.x = 3
    elif form == "instance":
        slid(instanced(obj), offsets)
    elif form == "shape key":
        obj.shape_key_add()
        shape = obj.shape_key_add()
        for point in shape.data:
            point.co.z += height
        key(shape, "value", {first: 0, last: 1}, "LINEAR")
    elif form == "bone":
        armature = rig(bones=("Root",))
        obj.vertex_groups.new(name="Root").add(range(8), 1, "REPLACE")
        obj.modifiers.new("Rig", "ARMATURE").object = armature
        bone = armature.pose.bones["Root"]
        up = np.array(bone.bone.matrix_local)[2, :3] * height
        slid(bone, {first: (0, 0, 0), last: tuple(up)})
    elif form == "nodes":
        tree, source, out = node_group(obj)
        kinds = "GeometryNodeInputSceneTime", "ShaderNodeMapRange", "ShaderNodeCombineXYZ"
        time, ramp, vector, move = map(tree.nodes.new, (*kinds, "GeometryNodeSetPosition"))
        for index, value in ((1, first), (2, last), (4, height)):
            ramp.inputs[index].default_value = value
        tree.links.new(time.outputs["Frame"], ramp.inputs[0])
        tree.links.new(ramp.outputs[0], vector.inputs["Z"])
        tree.links.new(vector.outputs[0], move.inputs["Offset"])
        tree.links.new(source.outputs[0], move.inputs[0])
        tree.links.new(move.outputs[0], out.inputs[0])


FORMS = ["keys", "parent", "member", "instance", "shape key", "bone", "nodes"]


@pytest.mark.parametrize("form", FORMS)
def test_a_lift_carries_it_exactly_whatever_moves_the_lift(form):
    floor()
    raised(platform(), form, 7, 31, 3)
    effect = walk(seconds=2, smoothing=0.5, head_bob=0.05)
    frames = frames_of(2)
    expected = np.outer(EYE + np.interp(frames, [7, 31], [0, 3]), (0, 0, 1))
    assert_allclose(path(effect.owner, frames), expected, atol=2e-3)
    assert not (effect.events or effect.notes or effect.is_stale)


@pytest.mark.parametrize("form", [*FORMS, "hidden", "scaled", "snapped"])
def test_a_door_blocks_until_it_has_opened(form):
    floor()
    leaf = door()
    if form == "hidden":
        key(leaf, "hide_viewport", {1: False, 40: True})
    elif form == "scaled":
        key(leaf, "scale", {36: (1, 1, 1), 37: (1, 1, 1), 42: (1, 1, 0)})
    elif form == "snapped":
        slid(leaf, {1: (0, 0, 0), 40: (5, 0, 0)}, "CONSTANT")
    else:
        raised(leaf, form, 36, 42, 3)
    go(50)
    effect = walk(FORWARD, 2.5)
    shut, opened = path(effect.owner, [35, 61])
    assert_allclose(shut, (0, 3.7, EYE), atol=2e-3)
    assert opened[1] > 6 and not effect.report["crushed"]
    if form == "keys":
        assert path(effect.update(moving_level=False).owner, [61])[0, 1] < 3.701


def test_a_door_that_shuts_in_time_blocks_and_retiming_it_lets_the_walker_through(tmp_path):
    floor()
    leaf = slid(door(), {1: (0, 0, 3), 10: (0, 0, 0)})
    node_group(leaf)
    effect = walk(FORWARD, 2)
    assert_allclose(path(effect.owner, [49])[0], (0, 3.7, EYE), atol=2e-3)
    slid(leaf, {10: (0, 0, 3), 40: (0, 0, 3), 45: (0, 0, 0)})
    reload(tmp_path)
    assert api.bake_all() == [effect]
    assert path(effect.owner, [49])[0, 1] == pytest.approx(9, abs=2e-3)


@pytest.mark.parametrize("speed", [1, 60])
def test_a_thin_wall_pushes_it_along_at_any_speed(speed):
    floor()
    slid(box((-9, 9), (1, 1.01), (0, 3)), {1: (0, 0, 0), 25: (0, -speed, 0)})
    frames = frames_of(1.5, 1)
    wall = 1 - speed * np.minimum(frames - 1, 24) / 24
    points = path(walk(seconds=1.5).owner, frames)
    assert_allclose(points[:, 1], np.minimum(wall - 0.3, 0), atol=2e-3)


def test_a_swinging_door_pushes_it_aside_and_smoothing_stays_out_of_the_door():
    floor()
    leaf = box((0, 1.6), (-0.02, 0.02), (0, 2.5))
    leaf.location = -0.9, 2, 0
    key(leaf, "rotation_euler", {24: (0, 0, 0), 60: (0, 0, -2)})
    effect = walk([*FORWARD, {"time": 0.9}], smoothing=2.5)
    frames = frames_of(3)
    eyes = np.c_[path(effect.owner, frames), np.ones(len(frames))]
    local = np.linalg.solve(play(matrix, leaf, frames), eyes[..., None])[:, :2, 0]
    outside = local - np.clip(local, (0, -0.02), (1.6, 0.02))
    assert np.linalg.norm(outside, axis=1).min() > 0.13
    assert eyes[-1, 1] < 1.2 and not effect.report["crushed"]


def test_behind_a_door_that_gives_way_it_keeps_an_even_pace():
    floor()
    slid(box((-9, 9), (1, 1.1), (0, 3)), {1: (0, 0, 0), 97: (0, 2, 0)})
    frames = frames_of(3)[48:]
    points = path(walk(FORWARD, preset="STROLL").owner, frames)
    assert_allclose(points[24:, 1], 0.7 + (frames[24:] - 1) / 48, atol=2e-3)


@pytest.mark.parametrize("fps", [24, 25, 240])
def test_a_turning_vehicle_carries_and_turns_it_and_it_walks_on_deck(scene, fps):
    scene.render.fps = fps
    deck = platform(9)
    slid(deck, {1: (0, 0, 0), 1 + 2 * fps: (30, 10, 2)}, "BEZIER")
    key(deck, "rotation_euler", {1: (0, 0, 0), 1 + 2 * fps: (0, 0, 4)})
    effect = walk([{"time": 0.5, "forward": 1}], 2, start=(3, -2, EYE))
    t = np.linspace(0, 2, 41)
    on_deck = np.linalg.inv(play(matrix, deck, 1 + fps * t)) @ play(
        matrix, effect.owner, 1 + fps * t
    )
    walked = np.maximum(t - 0.5, 0)
    way = 5 * (walked - (1 - np.exp(-5 * walked)) / 5)
    assert_allclose(on_deck[:, :3, 3], np.c_[0 * t + 3, way - 2, 0 * t + EYE], atol=5e-3)
    assert_allclose(-on_deck[:, :3, 2], np.tile((0, 1, 0), (41, 1)), atol=2e-3)
    assert len(effect.events) == round(way[-1] / 1.6)


@pytest.mark.parametrize("velocity", [(0, 40, 0), (2, 0, 3), (0, 0, -4)], ids=str)
def test_a_jump_keeps_the_velocity_of_a_cabin(velocity):
    cabin = box((-1, 1), (-0.31, 1), (0, 4))
    slid(cabin, {1: (0, 0, 0), 49: tuple(2 * np.array(velocity))})
    cabin.data.flip_normals()
    effect = walk([{"time": 0.5, "jump": True}], 2, cushion=0, air_control=1)
    frames = frames_of(2)
    t = np.maximum((frames - 1) / 24 - 0.5, 0)
    height = EYE + np.maximum(19.62**0.5 * t - 4.905 * t * t, 0)
    relative = path(effect.owner, frames) - path(cabin, frames)
    assert_allclose(relative, np.outer(height, (0, 0, 1)), atol=5e-3)
    assert [event.name for event in effect.events] == ["LANDING"]


def test_it_steps_on_and_off_a_travelator_without_a_jolt():
    floor((-9, 2)), floor((8, 99)), floor(z=-0.002)
    belt = box((-2, 2), (-40, 40), (-0.1, 0))
    slid(belt, {1: (0, 0, 0), 241: (0, 20, 0)})
    for ys in ((-9, 2), (8, 99)):
        box((-9, 9), ys, (0, 0.01))
    effect = walk(FORWARD, 6, start=(0, 0, EYE + 0.01), preset="STROLL", smoothing=0.3)
    speeds = np.diff(path(effect.owner, frames_of(6, 1))[:, 1]) * 24
    assert_allclose(speeds[[30, 76, 140]], [1.4, 3.4, 1.4], atol=0.03)
    assert np.abs(np.diff(speeds[20:])).max() < 2 * 5 / 24


def test_a_still_wall_wipes_it_off_a_platform():
    floor(z=-1), box((-9, 9), (1, 1.01), (0.1, 3))
    slid(platform(), {1: (0, 0, 0), 25: (0, 8, 0)})
    effect = walk(seconds=2)
    points = path(effect.owner, frames_of(2))
    assert points[:, 1].max() < 0.76 and points[-1, 2] == pytest.approx(EYE - 1, abs=1e-3)
    assert not effect.report["crushed"]


@pytest.mark.parametrize("seconds", [1, 1 / 8])
@pytest.mark.parametrize("crusher", ["wall", "press", "lift"])
def test_being_crushed_is_reported_and_takes_it_through_nothing(crusher, seconds):
    floor(), box((-9, 9), (-1.01, -1), (0, 3)), box((-9, 9), (-9, 9), (3, 3.01))
    solid, move, touch, place = {
        "wall": (((-9, 9), (1, 1.1), (0, 3)), (0, -3, 0), 1.4 / 3, (0, -0.7, 0)),
        "press": (((-2, 2), (-2, 2), (2.8, 2.9)), (0, 0, -4), 1 / 4, (0, 0, 0)),
        "lift": (((-2, 2), (-0.9, 2), (-0.1, 0)), (0, 0, 4), 1.2 / 4, (0, 0, 1.2)),
    }[crusher]
    slid(box(*solid), {1: (0, 0, 0), 1 + 24 * seconds: move})
    effect = walk(seconds=2.5)
    (crushed,) = effect.report["crushed"]
    assert crushed["frame"] == pytest.approx(1 + 24 * seconds * touch, abs=0.5)
    assert_allclose(crushed["position"], place, atol=0.08)
    assert "crushed" in effect.notes[0]
    points = path(effect.owner, frames_of(2.5))
    assert points[:, 1].min() > -0.72 and points[:, 2].max() < 1.22 + EYE
    assert points[-1, 2] == pytest.approx(EYE, abs=1e-3)


def test_it_walks_on_once_the_press_has_let_go():
    floor()
    slid(box((-2, 2), (-2, 2), (2, 2.1)), {1: (0, 0, 0), 7: (0, 0, -1), 25: (0, 0, 0)})
    effect = walk([{"time": 0.2, "forward": 1}], 2)
    pinned, free = path(effect.owner, [18, 49])[:, 1]
    assert pinned == 0 and free > 4


def test_a_floor_that_jumps_away_says_so_and_a_start_on_a_ship_sails_with_it():
    floor(z=-1)
    deck = slid(platform(), {1: (0, 0, 0), 9: (50, 0, 0)}, "CONSTANT")
    effect = walk(seconds=2)
    assert_allclose(path(effect.owner, [49])[0], (0, 0, EYE - 1), atol=1e-3)
    assert '"Platform" jumps away' in effect.notes[0]
    bpy.data.objects.remove(bpy.data.objects["Floor"])
    deck.animation_data_clear()
    slid(deck, {1: (0, 0, 0), 73: (30, 0, 0)})
    effect.update(inputs=[*FORWARD, {"time": 1}], duration=3)
    assert len(effect.report["respawns"]) == 1
    assert_allclose(path(effect.owner, [73])[0], (30, 0, EYE), atol=2e-3)


def test_a_linked_building_has_its_door_its_floor_and_no_cutter(scene, tmp_path):
    building, lobby = bpy.data.collections.new("Building"), bpy.data.collections.new("Lobby")
    building.children.link(lobby)
    wall, cutter = box((-9, 9), (4.1, 4.3), (0, 3)), box((-0.6, 0.6), (3, 5), (-1, 2.2))
    wall.modifiers.new("Doorway", "BOOLEAN").object = cutter
    cutter.hide_render = True
    for obj in (floor(), wall, cutter, slid(door(), {30: (0, 0, 0), 36: (2, 0, 0)})):
        lobby.objects.link(obj)
    bpy.data.libraries.write(str(tmp_path / "building.blend"), {building})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "building.blend"), link=True) as (_, linked):
        linked.collections = ["Building"]
    empty(location=(0, 1, 0), instance_type="COLLECTION").instance_collection = linked.collections[
        0
    ]
    effect = walk(FORWARD, 2.5)
    shut, opened = path(effect.owner, [30, 61])[:, 1]
    assert shut == pytest.approx(4.7, abs=2e-3) and opened > 8


def test_a_hidden_proxy_of_a_chosen_level_carries_it(scene):
    level = bpy.data.collections.new("Collision")
    scene.collection.children.link(level)
    lift = slid(platform(), {1: (0, 0, 0), 25: (0, 0, 2)})
    level.objects.link(lift)
    lift.hide_viewport = True
    assert path(walk(seconds=1, level=level).owner, [25])[0, 2] == pytest.approx(2 + EYE, abs=1e-3)


def test_a_falling_rigid_body_blocks_where_it_lands():
    ground, crate = box((-9, 9), (-9, 9), (-1, 0)), box((-2, 2), (-1, 1), (-1, 1))
    crate.location = 0, 8, 3.2
    for obj, kind in ((ground, "PASSIVE"), (crate, "ACTIVE")):
        with bpy.context.temp_override(object=obj):
            bpy.ops.rigidbody.object_add(type=kind)
        obj.rigid_body.collision_shape = "CONVEX_HULL"
    effect = walk(FORWARD, 2)
    for frame in range(1, 50):
        go(frame)
    assert matrix(effect.owner)[1, 3] == pytest.approx(matrix(crate)[1, 3] - 1.3, abs=0.02)


def test_a_door_that_opens_for_the_walker_lets_it_through_and_says_so():
    floor()
    eye = camera()
    driver = door().driver_add("location", 2).driver
    variable = driver.variables.new()
    variable.type, driver.expression = "TRANSFORMS", "3 * clamp(var - 1)"
    variable.targets[0].id, variable.targets[0].transform_type = eye, "LOC_Y"
    effect = api.walk(eye, inputs=FORWARD, duration=2, moving_level=True)
    assert path(eye, [49])[0, 1] == pytest.approx(9, abs=2e-3)
    assert '"Door"' in effect.notes[0]


def test_a_recording_sees_the_level_that_the_bake_sees(scene):
    floor()
    deck = platform(3)
    slid(deck, {5: (0, 0, 0), 200: (4, 0, 5)}, "BEZIER")
    key(deck, "rotation_euler", {5: (0, 0, 0), 200: (0, 0, 3)})
    gate = box((-3, 3), (2, 2.1), (0, 1))
    gate.parent = deck
    raised(gate, "shape key", 110, 150, 3)
    eye = camera()
    before = snapshot()
    live = LiveWalk(scene, eye, 5, "STROLL", moving_level=True, smoothing=0)
    live.recorder.jump(0)
    live.restart()
    live.recorder.hold(0, "FORWARD", is_down=True)
    seen = []
    for tick in range(1, 17):
        live.recorder.advance(tick / 2)
        seen.append(np.array(live.eye_matrix()))
    assert snapshot() == before
    api.walk(eye, **live.take_settings())
    baked = play(matrix, eye, 5 + 12 * np.arange(1, 17))
    assert_allclose(baked[:, :2], np.array(seen)[:, :2], atol=1e-3)
    # The two smooth the height differently where it steps off the deck.
    assert np.sum(np.abs(baked - seen) > 1e-3) <= 1
    assert baked[:, 2, 3].max() > EYE + 3 and baked[-1, 2, 3] < EYE + 3


def test_too_much_motion_is_refused_before_it_is_read(monkeypatch):
    floor()
    raised(door(), "shape key", 1, 9, 3)
    eye = camera()
    before = snapshot()
    for limit, message in (("MAX_PART_FRAMES", "moving parts"), ("MAX_VERTEX_FRAMES", '"Door"')):
        monkeypatch.setattr(level_motion, limit, 20)
        with pytest.raises(api.MotionError, match=message):
            api.walk(eye, moving_level=True)
    assert snapshot() == before


@pytest.mark.solver
@pytest.mark.parametrize("seed", range(3))
def test_no_machinery_throws_it_out_of_a_room(seed):
    random = np.random.default_rng(seed)
    box((-3, 3), (-3, 3), (0, 3.5))
    for _ in range(8):
        solid = box(*((-half, half) for half in random.uniform(0.02, 1.2, 3)))
        frames = np.cumsum(random.integers(4, 40, 16)).tolist()
        places = {f: tuple(random.uniform((-4, -4, -1), (4, 4, 4))) for f in frames}
        slid(solid, {1: (0, 0, 9)} | places, "BEZIER")
        key(solid, "rotation_euler", {f: tuple(random.uniform(-1, 1, 3)) for f in frames})
    inputs = [
        {
            "time": index / 2,
            "forward": 1,
            "jump": index % 3 == 0,
            "yaw": random.uniform(0, math.tau),
        }
        for index in range(24)
    ]
    effect = walk(inputs, 12, smoothing=seed / 2)
    points = path(effect.owner, frames_of(12))
    assert np.all(np.abs(points - (0, 0, 2.4)) < (2.87, 2.87, 1.05))
    assert effect.report["crushed"] and not effect.report["respawns"]
