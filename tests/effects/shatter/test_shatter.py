"""How a shatter's pieces move."""

import math

import bpy
import numpy as np
import pytest
from explosions import text
from numpy.testing import assert_allclose
from scenery import assign, cube, empty, go, key, matrix, path, play, snapshot, vertices
from solids import is_closed, shards_of, volume

from motion_addon import api
from motion_addon.framework.pieces import solid_cells

G = 9.81


def places(effect, frames):
    """(frames, pieces, 3)"""
    return play(lambda group: [matrix(p)[:3, 3] for p in group], shards_of(effect), frames)


def cloud(effect, frames):
    return play(lambda group: np.vstack(list(map(vertices, group))), shards_of(effect), frames)


def wall():
    return cube("Wall", location=(0, 0, 1.5), scale=(2, 0.1, 1.5))


def ball(radius=0.4, height=1.5):
    """It moves a quarter of a unit in a frame, and its centre is in the wall at frame 9."""
    bpy.ops.mesh.primitive_ico_sphere_add(radius=radius)
    keys = {1: (0, -2, height), 25: (0, 4, height)}
    return key(bpy.context.object, "location", keys, "LINEAR")


@pytest.mark.every_version
@pytest.mark.parametrize("size", [0.01, 1, 30])
def test_pieces_fall_freely_land_and_stay_at_any_scale(size):
    source = cube(location=(0, 0, 2 * size), scale=(size,) * 3)
    effect = api.shatter(source, cells=10, frame_start=5)
    assert not (effect.notes or bpy.context.scene.rigidbody_world or len(bpy.data.scenes) > 1)
    go(5)
    pieces = shards_of(effect)
    assert all(map(is_closed, pieces))
    assert sum(map(volume, pieces)) == pytest.approx(8 * size**3, rel=1e-4)
    landing = math.sqrt(2 * size / G) * 24
    frames = math.floor(landing * 1.8) / 2
    start, fallen = places(effect, [5, 5 + frames])
    drop = G * (frames / 24) ** 2 / 2
    assert_allclose(fallen - start, np.tile([0, 0, -drop], (10, 1)), atol=0.02 * size)
    rest = effect.report["rest_frame"]
    assert rest < 5 + 12 * landing
    whole_frames = np.unique(np.linspace(5, rest, 25).round())
    assert cloud(effect, whole_frames)[..., 2].min() > -2e-3 * size
    assert cloud(effect, whole_frames + 0.3)[..., 2].min() > -0.02 * size
    settled, later = cloud(effect, [rest + 1, rest + 500])
    assert_allclose(later, settled)
    assert settled[:, 2].min() == pytest.approx(0, abs=0.01 * size)


def test_two_bakes_are_equal_and_new_physics_does_not_cut_again(monkeypatch):
    title = assign(text("AB"), location=(0, 0, 1))
    effect = api.shatter(title, cells=12, blast=2, duration=0.7)
    before, meshes = snapshot(), [piece.data for piece in shards_of(effect)]
    monkeypatch.setattr(solid_cells, "cut_cells", None)
    assert effect.update(friction=0.1) and snapshot() != before
    assert [piece.data for piece in shards_of(effect)] == meshes
    assert effect.update(friction=0.6) and snapshot() == before


def test_the_motion_is_the_same_at_another_frame_rate(scene):
    effect = api.shatter(cube(location=(0, 0, 1.3)), cells=6, blast=1, duration=1)
    at_24 = places(effect, [13, 25])
    scene.render.fps = 30
    assert effect.is_stale
    assert_allclose(places(effect.bake(), [16, 31]), at_24, atol=0.01)


def test_hulls_that_overlap_do_not_pop():
    """The dot lies inside the hull of the ring, in the same cell."""
    bpy.ops.mesh.primitive_torus_add()
    ring = bpy.context.object
    bpy.ops.mesh.primitive_cube_add(size=0.3)
    ring.select_set(True)
    bpy.ops.object.join()
    effect = api.shatter(bpy.context.object, cells=1, gravity=0, use_floor=False, duration=0.5)
    assert effect.report["pieces"] == 2
    assert_allclose(*places(effect, [1, 12]), atol=1e-4)


@pytest.mark.parametrize("mirror", [1, -1])
def test_pieces_take_over_the_sources_pose_velocity_and_spin(mirror):
    parent = empty(scale=(mirror, 1, 1))
    source = cube(parent=parent, scale=(2, 0.3, 0.2))
    key(source, "location", {1: (0, 0, 9), 25: (6, 0, 9)}, "LINEAR")
    key(source, "rotation_euler", {1: (0, 0, 0), 25: (0, 0, 2)}, "LINEAR")
    corners = play(vertices, source, [13])[0]
    effect = api.shatter(source, cells=5, frame_start=13, duration=0.3)
    gaps = np.linalg.norm(cloud(effect, [13])[0][:, None] - corners, axis=2)
    assert gaps.min(axis=0).max() < 1e-4
    start, after = places(effect, [13, 15])
    spin = np.cross([0, 0, 2 * mirror], start - [3 * mirror, 0, 9])
    expected = (spin + np.array([6 * mirror, 0, 0])) / 12 - [0, 0, G / 12**2 / 2]
    assert_allclose(after - start, expected, atol=0.02)


def test_a_stretched_parent_does_not_change_the_shape():
    source = cube(parent=empty(scale=(2, 1, 1), location=(0, 0, 3)), rotation_euler=(0, 0, 0.6))
    corners = vertices(source)
    pieces = cloud(api.shatter(source, cells=3, duration=0.1), [1])[0]
    assert np.linalg.norm(pieces[:, None] - corners, axis=2).min(axis=0).max() < 1e-4


def test_a_ball_knocks_a_hole_and_the_rest_stands():
    source, hitter = wall(), ball()
    effect = api.shatter(source, cells=40, impact=hitter, reach=0.3, crowding=0)
    # The ball's front meets the wall's face when its centre is 0.5 away, at frame 7.
    first, *hits = effect.events
    assert first.frame == pytest.approx(7, abs=0.51) and effect.report["break_frame"] in {6, 7}
    assert_allclose(first.position, (0, -0.1, 1.5), atol=0.15)
    assert hits and all(hit.name == "LANDING" and hit.subject in shards_of(effect) for hit in hits)
    start, soon, end = places(effect, [effect.report["break_frame"], 12, 200])
    distances = np.linalg.norm(start - (0, 0, 1.5), axis=1)
    assert (soon[distances < 0.5, 1] > 0.3).all() and (end[distances < 0.5, 2] < 0.8).all()
    far = np.abs(start[:, 0]) > 1.5
    assert far.any() and np.array_equal(start[far], end[far])
    assert effect.report["standing"] == np.count_nonzero((start == end).all(axis=1))
    dust = api.add_burst(source=effect.owner, count=1)
    assert dust.report["events"] == len(effect.events)
    assert effect.update(breaks="ALL", duration=0.2).report["standing"] == 0
    assert dust.is_stale


def test_pieces_let_go_as_the_impact_reaches_them():
    beam = cube(location=(0, 3, 0.2), scale=(0.2, 3, 0.2))
    hitter = key(
        empty(empty_display_size=0.3), "location", {1: (0, -1, 0.3), 41: (0, 7, 0.3)}, "LINEAR"
    )
    effect = api.shatter(beam, cells=12, impact=hitter, reach=0, crowding=0, duration=0.2)
    start, halfway = places(effect, [effect.report["break_frame"], 16])
    has_moved = np.linalg.norm(halfway - start, axis=1) > 1e-6
    assert has_moved[start[:, 1] < 1.5].all() and not has_moved[start[:, 1] > 3.5].any()


def test_what_loses_its_support_falls_and_a_stump_stays():
    pillar = cube(location=(0, 0, 2), scale=(0.2, 0.2, 2))
    settings = {"cells": 12, "crowding": 0, "reach": 0, "duration": 0.5}
    effect = api.shatter(pillar, impact=ball(height=1.8), **settings)
    start, end = places(effect, [8, 22])
    is_high, is_low = start[:, 2] > 3, start[:, 2] < 0.7
    assert (end - start)[is_high, 2].max() < -0.3 and not (end - start)[is_low].any()
    start, end = places(effect.update(impact=None, stump=0.5, blast=2), [1, 10])
    assert np.array_equal((start == end).all(axis=1), start[:, 2] < 2)


def test_a_bullet_is_not_missed_between_two_frames():
    pane = cube(location=(0, 0, 1), scale=(1, 0.01, 1))
    bullet = empty(empty_display_size=0.005)
    key(bullet, "location", {1: (0, -33, 1), 9: (0, 47, 1)}, "LINEAR")
    effect = api.shatter(pane, cells=15, impact=bullet, duration=0.2)
    assert effect.events[0].frame == pytest.approx(4.3, abs=0.02)
    assert 0.1 < places(effect, [9])[0, :, 1].max() < 2


def test_an_impact_that_misses_leaves_it_whole():
    source = wall()
    effect = api.shatter(source, cells=3, impact=ball(height=5))
    assert "never touches" in effect.notes[0] and effect.report["break_frame"] is None
    assert not play(lambda obj: obj.hide_render, source, [1, 9, 48]).any()


@pytest.mark.parametrize("how", ["keys", "shape key"])
def test_pieces_lie_on_a_collider_and_a_moving_one_sweeps_them_later(scene, how):
    scene.frame_end = 150
    table = cube("Table", location=(0, 0, 1), scale=(9, 9, 1))
    plough = cube("Plough", location=(-4, 0, 2.5), scale=(0.5, 5, 0.6))
    if how == "keys":
        key(plough, "location", {100: (-4, 0, 2.5), 140: (2, 0, 2.5)}, "LINEAR")
    else:
        plough.shape_key_add()
        moved = plough.shape_key_add()
        for point in moved.data:
            point.co.x += 12
        key(moved, "value", {100: 0, 140: 1}, "LINEAR")
    source = cube(location=(0, 0, 2.5), scale=(0.4,) * 3)
    effect = api.shatter(source, cells=5, colliders=[table, plough], blast=0.5)
    lying, still_lying, swept = cloud(effect, [70, 105, 150])
    assert_allclose(lying, still_lying, atol=1e-3)
    assert lying[:, 2].min() == pytest.approx(2, abs=0.02)
    assert swept[:, 0].min() > 2.3


def test_what_starts_in_the_floor_or_in_a_collider_does_not_jump():
    effect = api.shatter(cube(), cells=6, duration=0.3)
    assert effect.report["floor_height"] == -1 and "lowered" in effect.notes[0]
    post = cube("Post", location=(1, 0, 0), scale=(0.6, 2, 2))
    for changes in ({"floor_height": -0.9}, {"colliders": [post], "cells": 12}):
        start, soon = places(effect.update(**changes), [1, 3])
        assert np.abs(soon - start).max() < 1.5 * G / 12**2 / 2
    assert "stay there" in effect.notes[0]


def test_a_rebuild_is_the_shatter_played_backwards():
    source = cube(location=(0, 0, 1.4))
    effect = api.shatter(source, cells=5, blast=2, duration=1)
    forward = places(effect, [2, 6.5, 20])
    effect.update(reverse=True, frame_end=41)
    assert_allclose(places(effect, [40, 35.5, 22]), forward, atol=1e-4)
    assert play(lambda obj: obj.hide_render, source, [1, 40, 41]).tolist() == [True, True, False]


def test_a_rigid_body_world_of_the_users_is_left_alone(scene):
    faller = cube("Faller", location=(5, 0, 9))
    bpy.ops.rigidbody.object_add()
    before, world = path(faller, range(1, 8)), scene.rigidbody_world
    effect = api.shatter(cube(location=(0, 0, 2)), cells=3, duration=0.2)
    assert not world.point_cache.is_outdated and world.collection.objects[:] == [faller]
    assert not any(piece.rigid_body for piece in shards_of(effect))
    assert_allclose(path(faller, range(1, 8)), before)


def test_bad_input_is_refused_and_changes_nothing():
    source, nothing = cube(), empty()
    before = snapshot()
    for settings, message in [
        ({"cells": 2001}, "2,000"),
        ({"impact": source}, "itself"),
        ({"colliders": [nothing]}, "no surface"),
        ({"vertex_group": "Missing"}, "vertex group"),
    ]:
        with pytest.raises(api.MotionError, match=message):
            api.shatter(source, **settings)
    assert snapshot() == before
