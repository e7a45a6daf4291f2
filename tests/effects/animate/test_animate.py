import math

import bpy
import numpy as np
import pytest
from mathutils import Euler
from numpy.testing import assert_allclose
from scenery import cube, empty, go, key, matrix, mover, path, play, select, vertices
from walls import starts, tiles, wand

from motion_addon import api

LINEAR = {"duration": 1, "ease": "LINEAR", "frame_start": 5}


def turn(*angles):
    return np.array(Euler(angles).to_matrix())


@pytest.mark.parametrize("add", [api.animate_in, api.animate_out])
def test_it_goes_between_a_world_offset_turn_and_size_and_where_the_object_stands(add):
    obj = cube(location=(1, 0, 0), rotation_euler=(0.3, 0.2, 1), scale=(1, 2, 3))
    obj.parent = empty(location=(0, 4, 0), rotation_euler=(1, 0, 0), scale=(2, 2, 2))
    home = matrix(obj)
    offset, rotation, scale = np.array([(1, 2, 3), (0.4, 0, 9), (0.5, 1, 2)])
    move = add(obj, offset=offset, rotation=rotation, scale=scale, **LINEAR)
    frames = np.array([1, 5, 9.3, 17, 29, 48])
    progress = np.clip((frames - 5) / 24, 0, 1)
    played = play(matrix, obj, frames)
    for got, away in zip(played, 1 - progress if add is api.animate_in else progress, strict=True):
        linear = turn(*away * rotation) @ home[:3, :3] * (1 + away * (scale - 1))
        assert_allclose(got[:3, :3], linear, atol=2e-3)
        assert_allclose(got[:3, 3], home[:3, 3] + away * offset, atol=1e-3)
    assert_allclose(move.events[0].position, played[-1, :3, 3], atol=1e-4)
    move.to_keyframes()
    assert_allclose(play(matrix, obj, frames), played, atol=5e-3)


def test_hidden_objects_show_only_from_coming_in_until_they_are_out():
    obj = mover()
    own = path(obj, [20])
    api.animate_in(obj, preset="DROP", frame_start=3, duration=0.5)
    leaving = api.animate_out(obj, preset="SLIDE", gap=0.25, duration=0.5)
    # It is fitted to the cube's own size, though the cube is hidden at this frame.
    assert_allclose(leaving.settings.offset, (-8, 0, 0), atol=1e-4)
    sizes = np.linalg.norm(play(matrix, obj, [1, 2.9, 3, 20, 33, 33.1, 48])[:, :3, 0], axis=1)
    assert_allclose(sizes, [0, 0, 1, 1, 1, 0, 0], atol=1e-4)
    assert_allclose(path(obj, [20]), own, atol=1e-5)
    assert path(obj, np.arange(3, 15, 0.25))[:, 2].min() == pytest.approx(-0.5, abs=0.01)
    with pytest.raises(api.MotionError, match="overlap"):
        api.animate_out(obj, frame_start=10)


def test_it_can_turn_and_grow_about_the_middle():
    obj = cube(rotation_euler=(0, 0, 1))
    for vertex in obj.data.vertices:
        vertex.co.x += 5
    middle = vertices(obj).mean(axis=0)
    api.animate_in(obj, rotation=(1, 2, 3), scale=(0, 1, 2), about_middle=True, ease="BACK")
    assert_allclose(play(vertices, obj, [1, 4.5, 9, 30]).mean(axis=1), [middle] * 4, atol=2e-3)


def test_randomness_is_seeded_and_bounded_and_all_still_arrive():
    wall = tiles(6)
    homes = np.array([tile.location for tile in wall])

    def offsets(frame):
        return np.array([path(tile, [frame])[0] for tile in wall]) - homes

    move = api.animate_in(wall, offset=(0, 0, 2), randomness=0.5)
    first = offsets(1)
    spread = np.linalg.norm(first - (0, 0, 2), axis=1)
    assert 0.1 < spread.min() < spread.max() <= 1
    assert_allclose(offsets(48), 0, atol=1e-5)
    move.update(seed=1)
    assert not np.allclose(offsets(1), first, atol=0.01)
    move.update(seed=0)
    assert_allclose(offsets(1), first, atol=1e-6)


def test_a_trigger_brings_hidden_objects_in():
    wall = tiles(3)
    move = api.animate_in(wall, preset="POP", trigger=wand(), reach=0.5)
    assert_allclose(starts(wall), [7, 11, 15], atol=1e-3)
    assert not move.is_stale


@pytest.mark.every_version
def test_an_action_is_replayed_on_each_object_and_followed_when_it_is_edited():
    model = key(empty(), "location", {11: (9, 9, 3), 17: (9, 8, 2), 23: (9, 9, 1)}, "LINEAR")
    key(model, "rotation_euler", {11: (0, 0, 0), 23: (0, 0, 1)}, "LINEAR")
    key(model, "scale", {11: (1, 1, 1), 23: (2, 2, 2)}, "LINEAR")
    action = model.animation_data.action
    pair = [cube("A"), cube("B", location=(4, 0, 0))]
    move = api.animate_in(pair, action=action, stagger=0.25)
    assert (move.settings.duration, move.notes) == (0.5, [])
    assert_allclose(
        path(pair[1], [1, 7, 13, 19]), [(4, 0, 2), (4, 0, 2), (4, -1, 1), (4, 0, 0)], atol=1e-3
    )
    assert_allclose(play(matrix, pair[0], [7])[0, :3, :3], 0.75 * turn(0, 0, -0.5), atol=1e-3)

    key(model, "location", {35: (9, 9, 0)}, "LINEAR")
    assert move.is_stale
    assert move.bake().settings.duration == 1
    move.update(direction="OUT", duration=0.5)
    assert_allclose(path(pair[0], [1, 4, 13]), [(0, 0, 0), (0, -1, -1), (0, 0, -3)], atol=1e-3)
    key(model, "scale", {11: (0, 0, 0)})
    with pytest.raises(api.MotionError, match="scale of 0"):
        move.bake()
    assert "plays twice" in api.animate_in(model, action=action).notes[0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"offset": 1}, "3 numbers"),
        ({"offset": (0, math.nan, 0)}, "Each number of offset"),
        ({"rotation": "XYZ"}, "Each number of rotation"),
        ({"scale": -1}, "from 0"),
        ({"preset": "FLY"}, "DROP"),
        ({"action": "Walk"}, "actions"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(api.MotionError, match=message):
        api.animate_in(cube(), **given)
    assert not api.effects()


def test_the_buttons_bring_objects_in_hold_them_and_take_them_out():
    wall = tiles(2)
    select(*wall)
    bpy.ops.motion.animate_in(is_clicked=True)
    bpy.ops.motion.apply_preset(preset="POP_IN")
    bpy.ops.motion.animate_out(is_clicked=True)
    arriving, leaving = api.effects()
    assert (arriving.owner.name, leaving.owner.name) == ("Animate In", "Animate Out")
    assert leaving.settings.frame_start == pytest.approx(1 + 24 * (0.4 + 0.06 + 1))
    go(30)
    assert_allclose(matrix(wall[1]), wall[1].matrix_basis, atol=1e-5)
