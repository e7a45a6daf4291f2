"""Levels, paths, takes, bodies and events."""

import math

import bpy
import numpy as np
import pytest
from hoses import poly_curve
from levels import EYE, box, camera, floor, instanced, mesh_object, stairs
from numpy.testing import assert_allclose
from scenery import (
    cube,
    curves_in,
    duplicate,
    empty,
    go,
    key,
    matrix,
    path,
    play,
    reload,
    select,
    snapshot,
)

from motion_addon import api
from motion_addon.effects.walk.live import LiveWalk

FORWARD = [{"forward": 1}]
FREE, STOPPED = 5 * (47 / 24 - 0.2), 3.7


def wall():
    return box((-9, 9), (4, 4.02), (0, 3), name="Wall")


def reached(effect):
    return pytest.approx(path(effect.owner, [48])[0, 1], abs=2e-3)


def test_a_take_is_solved_again_after_the_level_the_speed_or_the_eye_changes():
    floor()
    effect = api.walk(camera(), inputs=FORWARD)
    assert reached(effect) == FREE
    bpy.ops.object.light_add()
    assert not effect.is_stale
    obstacle = wall()
    assert api.bake_all() == [effect]
    assert reached(effect) == STOPPED
    obstacle.data.vertices[0].co.z -= 1
    assert effect.is_stale
    obstacle.hide_set(True)
    effect.update(forward_speed=2.5, eye_height=1.2)
    assert_allclose(path(effect.owner, [1, 48]), [(0, 0, 1.2), (0, FREE / 2, 1.2)], atol=2e-3)


def test_a_chosen_level_counts_even_if_hidden_and_nothing_else_does(scene):
    level = bpy.data.collections.new("Collision")
    scene.collection.children.link(level)
    for obj in (floor(), hidden := wall()):
        level.objects.link(obj)
        scene.collection.objects.unlink(obj)
    hidden.hide_viewport = level.hide_viewport = True
    decoration = cube(location=(0, 2, 1))
    effect = api.walk(camera(), inputs=FORWARD, level=level)
    decoration.location.x = 0.1
    assert reached(effect) == STOPPED and not effect.is_stale


def test_the_level_is_as_at_the_first_frame_whatever_the_current_one():
    floor()
    key(wall(), "location", {1: (0, 2, 0), 5: (0, 0, 0), 9: (0, 0, 9)})
    key(cube(location=(0, 2, 1)), "hide_viewport", {1: False, 3: True, 20: False})
    go(30)
    effect = api.walk(camera(), inputs=FORWARD, frame_start=5)
    assert reached(effect) == STOPPED
    go(10)
    assert not effect.is_stale


@pytest.mark.parametrize("form", ["text", "nodes", "vertices", "nested"])
def test_every_form_of_geometry_is_solid(form):
    floor()
    if form == "text":
        bpy.ops.object.text_add(location=(0, 4, 0), rotation=(math.pi / 2, 0, 0))
        bpy.context.object.data.size = 9
        bpy.context.object.data.body, bpy.context.object.data.align_x = "I", "CENTER"
    elif form == "nested":
        instanced(instanced(wall(), location=(0, 1, 0)), location=(0, -1, 0))
    else:
        point = box((0, 0), (0, 0), (0, 0))
        piece = wall()
        if form == "vertices":
            piece.parent, point.instance_type = point, "VERTS"
        else:
            piece.hide_viewport = True
            tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
            tree.interface.new_socket("Out", in_out="OUTPUT", socket_type="NodeSocketGeometry")
            info, out = map(tree.nodes.new, ("GeometryNodeObjectInfo", "NodeGroupOutput"))
            info.inputs["Object"].default_value = piece
            info.inputs["As Instance"].default_value = True
            tree.links.new(info.outputs["Geometry"], out.inputs[0])
            point.modifiers.new("Scatter", "NODES").node_group = tree
    assert reached(api.walk(camera(), inputs=FORWARD)) == STOPPED


def test_what_it_carries_and_drags_is_no_part_of_the_level():
    floor()
    eye = camera()
    gun = cube("Gun", parent=eye, location=(0, 0, -1), scale=(0.5, 0.5, 0.5))
    effect = api.walk(eye, inputs=FORWARD)
    hose = api.add_hose((0, 5, 1), gun, mode="ROPE", segments=8, length=6, radius=0.3)
    pet = cube("Pet", location=(0, 3, 1))
    api.add_spring(pet, follow=eye, keep_offset=True)
    dust = api.add_burst(effect, count=2, size=3)
    assert not effect.is_stale
    assert reached(effect.update(smoothing=0.01)) == FREE
    effect.update(forward_speed=4)
    assert {hose, dust} <= set(api.bake_all())
    assert not any(other.is_stale for other in api.effects())


def test_a_path_is_followed_round_a_corner_and_up_stairs():
    floor(), stairs(4, 5)
    line = poly_curve([(-5, 0, 0), (0, 0, 0), (0, 8, 0)])
    eye = camera((-5, 0, EYE), -math.pi / 2)
    effect = api.walk(eye, path=line, preset="STROLL", duration=20)
    points = path(eye, np.arange(1, 300))
    assert np.minimum(abs(points[:, 0]), abs(points[:, 1])).max() < 0.15
    assert_allclose(points[-1], (0, 8, EYE + 0.9), atol=0.01)
    assert np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1).max() * 24 < 1.401
    assert np.linalg.norm(points[60] - points[36]) == pytest.approx(1.4, abs=0.01)
    assert_allclose(-play(matrix, eye, [24, 299])[:, :3, 2], np.eye(3)[:2], atol=0.01)
    assert effect.report["arrived"] and effect.report["blocked"] == []
    assert not effect.update(duration=3).report["arrived"]
    assert "ends before" in effect.notes[0]


@pytest.mark.parametrize(
    "points",
    [[(0, 0), (0, 5), (0, 1)], [(0, 0), (3, 3), (3, 0), (0, 3), (0, 0)], [(4, 0), (4, 4), (8, 4)]],
    ids=["doubling back", "crossing itself", "far off"],
)
def test_every_corner_of_an_awkward_path_is_visited(points):
    floor()
    effect = api.walk(camera(), path=poly_curve([(*p, 0) for p in points]), duration=20)
    walked = path(effect.owner, np.arange(1, 200))[:, :2]
    assert max(np.linalg.norm(walked - point, axis=1).min() for point in points) < 0.5
    assert_allclose(walked[-1], points[-1], atol=0.01)
    assert effect.report["arrived"]


def test_a_blocked_path_says_where():
    floor(), wall()
    effect = api.walk(camera(), path=poly_curve([(0, 0, 0), (0, 9, 0)]), duration=9)
    (blocked,) = effect.report["blocked"]
    assert_allclose(blocked["position"], (0, STOPPED, 0), atol=2e-3)
    assert blocked["frame"] == pytest.approx(1 + 24 * (STOPPED / 5 + 0.2), abs=1)
    assert not effect.report["arrived"] and "3.70" in effect.notes[0]


def test_smoothing_evens_out_a_corner_and_never_enters_it():
    floor(), box((-9, -0.3), (-9, 4), (0, 3))
    inputs = [{"forward": 1}, {"time": 0.85, "right": -1}]
    effect = api.walk(camera(), inputs=inputs, duration=3)
    frames = np.arange(1, 73, 0.25)
    rough = path(effect.owner, frames)
    smooth = path(effect.update(smoothing=2.5).owner, frames)
    outside = np.maximum(smooth[:, :2] - (-0.3, 4), 0)
    assert np.linalg.norm(outside, axis=1).min() > 0.14
    assert np.abs(smooth - rough).max() > 0.2
    assert_allclose(smooth[0], rough[0], atol=1e-4)
    assert np.linalg.norm(np.diff(smooth, axis=0), axis=1).max() * 96 < 6.5
    assert_allclose(path(effect.update(smoothing=0).owner, frames), rough, atol=1e-6)
    bpy.data.objects["Box"].hide_set(True)
    free = path(effect.update(smoothing=2.5).owner, frames)
    assert np.linalg.norm(np.maximum(free[:, :2] - (-0.3, 4), 0), axis=1).min() == 0
    jolts = [np.abs(np.diff(points[::4], 2, axis=0)).max() for points in (rough, free)]
    assert jolts[1] < jolts[0] / 3


def test_takes_are_stored_and_switched_and_a_burst_follows_the_one_that_plays(tmp_path):
    floor()
    eye = camera()
    ahead, aside = (api.walk(eye, inputs=[{way: 1}]) for way in ("forward", "right"))
    dust = api.add_burst(aside, count=1, only_named="FOOTFALL")
    reload(tmp_path)
    assert (ahead.muted, aside.muted, ahead.is_stale, aside.is_stale) == (True, False, False, False)
    assert_allclose(path(ahead.owner, [48])[0], (0.8 * FREE, 0, EYE), atol=2e-3)
    assert ahead.update(forward_speed=2.5).muted
    ahead.muted = False
    assert reached(ahead) == FREE / 2 and aside.muted
    assert api.bake_all() == [dust]
    assert_allclose([e.position[1] for e in dust.events], (0.8, 2.4, 4), atol=0.03)
    with pytest.raises(api.MotionError, match="other takes"):
        ahead.to_keyframes()
    ahead.remove()
    assert not aside.muted and not aside.is_stale


def test_a_later_take_goes_on_from_the_one_before():
    floor()
    eye = camera()
    first = api.walk(eye, inputs=[{"forward": 1, "yaw": math.pi / 2}], duration=1)
    second = api.walk(eye, inputs=FORWARD, frame_start=25, duration=1)
    way = 5 * (1 - (1 - math.exp(-5)) / 5)
    assert_allclose(path(eye, [25, 49])[:, :2], [(-way, 0), (-2 * way, 0)], atol=2e-3)
    first.update(forward_speed=2.5)
    assert api.bake_all() == [second] and not first.muted


def test_a_body_walks_along_on_its_soles_and_only_yaws():
    floor()
    body = cube("Body", location=(5, 5, 7), scale=(0.3, 0.2, 0.9))
    inputs = [{"forward": 1, "yaw": math.pi / 2, "pitch": 0.5}]
    effect = api.walk(camera(), inputs=inputs, body=body, head_bob=0.1)
    expected = [(0, -0.2, 0, -FREE), (0.3, 0, 0, 0), (0, 0, 0.9, 0.9)]
    assert_allclose(play(matrix, body, [48])[0, :3], expected, atol=2e-3)
    (twin,) = duplicate(body)
    assert api.effects() == [effect]
    effect.remove()
    assert not twin.constraints and not body.constraints


def test_a_moving_parent_is_cancelled_and_keys_can_be_left():
    floor()
    eye = camera()
    eye.parent = key(empty(), "rotation_euler", {1: (0, 0, 0), 48: (0, 0.5, 2)})
    effect = api.walk(eye, inputs=FORWARD)
    for _ in ("as a layer", "as keys"):
        expected = [(1, 0, 0, 0), (0, 0, -1, FREE), (0, 1, 0, EYE)]
        assert_allclose(play(matrix, eye, [48])[0, :3], expected, atol=3e-3)
        if api.effects():
            effect.to_keyframes()
    assert not eye.constraints


def test_a_live_take_gives_the_same_keys_at_any_viewport_speed(scene):
    floor(), stairs(3, 4), box((1, 2), (-9, 30), (0, 3))
    eye = camera()
    events = [(0.0, "hold", "FORWARD", True), (0.71, "hold", "RUN", True), (1.03, "jump")]
    events += [(1.4, "jump"), (2.2, "hold", "FORWARD", False)]
    events += [(0.2 + index / 97, "turn", -0.006, 0.004) for index in range(60)]
    keys = []
    for rate in (15, 120):
        live = LiveWalk(scene, eye, 1, "GAME")
        ticks = [(index / rate, "advance") for index in range(3 * rate + 1)]
        for now, name, *values in sorted(events + ticks, key=lambda event: event[0]):
            more = {"is_down": values.pop()} if name == "hold" else {}
            getattr(live.recorder, name)(100 + now, *values, **more)
        take = api.walk(eye, **live.take_settings())
        assert_allclose(play(matrix, eye, [73])[0], live.eye_matrix(), atol=0.02)
        curves = curves_in(take.created[0].animation_data.action)
        keys.append([[(*k.co, *k.handle_right) for k in c.keyframe_points] for c in curves])
    assert keys[0] == keys[1] and len(keys[0][1]) > 30


def test_the_button_walks_the_selected_camera_along_the_selected_curve():
    floor()
    select(poly_curve([(0, 0, 0), (2, 0, 0)]), eye := camera())
    bpy.ops.motion.walk_path()
    assert_allclose(path(eye, [48])[0], (2, 0, EYE), atol=0.01)
    bpy.ops.motion.slope_point()
    bpy.ops.motion.slope_point(remove=1)
    curve = api.effects()[0].settings.slope_curve
    assert_allclose(curve, [(-math.pi / 4, 1), (math.pi / 2, 0)], atol=1e-6)


@pytest.mark.parametrize(("thickness", "out"), [(0.02, 0.31), (0.2, 0.4), (1.0, 0.8), (2.0, 1.3)])
def test_a_start_inside_a_wall_moves_out_of_it(thickness, out):
    floor(), box((-9, 9), (-thickness / 2, thickness / 2), (0, 3))
    effect = api.walk(camera())
    assert out - 0.02 <= abs(path(effect.owner, [1])[0, 1]) <= out + 0.15
    assert "in a wall" in effect.notes[0]


@pytest.mark.parametrize("width", [1.0, 1.6, 2.2])
@pytest.mark.parametrize("has_ceiling", [False, True])
def test_a_corridor_with_flipped_normals_is_no_wall(width, has_ceiling):
    floor()
    corners = [(x * width / 2, y, z) for x in (-1, 1) for y in (-9, 9) for z in (0, 3)]
    walls = mesh_object("Corridor", corners, [(0, 1, 3, 2), (4, 6, 7, 5)])
    assert all(face.normal.x * face.center.x > 0 for face in walls.data.polygons)
    if has_ceiling:
        box((-9, 9), (-9, 9), (3, 3.2))
    effect = api.walk(camera())
    assert_allclose(path(effect.owner, [1])[0], (0, 0, EYE), atol=1e-3)
    assert not effect.notes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"inputs": "wasd"}, "must be a list"),
        ({"inputs": [(0, 1)]}, "must be a dict"),
        ({"inputs": [{"foward": 1}]}, "unknown key 'foward'"),
        ({"inputs": [{"forward": 2}]}, "from -1 to 1"),
        ({"inputs": [{"yaw": math.nan}]}, "yaw"),
        ({"inputs": [{"time": -1}]}, "time"),
        ({"inputs": [{"time": "1"}]}, "time"),
        ({"inputs": [{"time": 10**400}]}, "time"),
        ({"inputs": [{"jump": "yes"}]}, "True or False"),
        ({"inputs": [{"time": 2}, {"time": 1}]}, "Sort them"),
        ({"slope_curve": [(30, 1)]}, "radians"),
        ({"eye_height": 170}, "own units"),
        ({"radius": 2}, "radius"),
        ({"duration": 1e9}, "duration"),
        ({"frame_end": 99_000}, "3,600 seconds"),
        ({"preset": "SPRINT"}, "GAME, STROLL"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_settings_are_refused(settings, message):
    floor()
    eye = camera()
    before = snapshot()
    with pytest.raises(api.MotionError, match=message):
        api.walk(eye, **settings)
    assert snapshot() == before


def test_an_eye_that_lies_on_the_floor_stands_up():
    floor()
    assert path(api.walk(camera((0, 0, 0))).owner, [1])[0, 2] == pytest.approx(1.65, abs=1e-4)


def test_bad_scenes_are_refused():
    eye, line = camera(), poly_curve([(0, 0, 0), (0, 0, 3)])

    def refused(message, **settings):
        before = snapshot()
        with pytest.raises(api.MotionError, match=message):
            api.walk(eye, **settings)
        assert snapshot() == before

    refused("no floor")
    floor((5, 9))
    refused("no floor")
    floor()
    refused("no length", path=line)
    refused("only one", path=line, inputs=FORWARD)
    refused("is the eye", body=eye)
    box((-9, 9), (-9, 9), (1.7, 9))
    refused("upright")


def test_the_active_view_layer_does_not_change_the_level():
    floor()
    scene, walls = bpy.context.scene, bpy.data.collections.new("Walls")
    scene.collection.children.link(walls)
    obstacle = wall()
    obstacle.users_collection[0].objects.unlink(obstacle)
    walls.objects.link(obstacle)
    effect = api.walk(camera(), inputs=FORWARD)
    other = scene.view_layers.new("Effects")
    other.layer_collection.children["Walls"].exclude = True
    with bpy.context.temp_override(view_layer=other):
        assert not effect.is_stale
        effect.update()
    assert reached(effect) == STOPPED
    scene.view_layers[0].use = False
    assert api.bake_all() == [effect] and reached(effect) == FREE


def test_a_duplicate_of_the_body_is_no_part_of_the_level():
    floor()
    body = cube("Body")
    effect = api.walk(camera(), body=body, inputs=FORWARD)
    duplicate(body)
    assert not effect.is_stale
    effect.update()
    assert reached(effect) == FREE
