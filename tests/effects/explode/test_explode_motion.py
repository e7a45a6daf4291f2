import math

import bpy
import numpy as np
import pytest
from explosions import OUTPUTS, all_vertices, decorated_sphere, grid, pieces_of
from numpy.testing import assert_allclose
from scenery import assign, cube, empty, play, vertices

from motion_addon import api
from motion_addon.core.animation import stagger
from motion_addon.core.explode import trajectories
from motion_addon.core.explode.piece_motion import Sliders, moved

pytestmark = pytest.mark.parametrize("output", OUTPUTS)
PLAIN = {"animate": False, "spin": 0, "randomness": 0}
EVERYTHING = {"sweep": "RANDOM", "ease": "SPRING", "shrink": 0.4, "gravity": 3, "thickness": 0.1}


def face_centres(effect, progress=None):
    return all_vertices(effect, progress).reshape(-1, 4, 3).mean(axis=1)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"sweep": "RANDOM", "ease": "IN_OUT"},
        {"ease": "SPRING", "assemble": True, "shrink": 1, "gravity": 2},
    ],
    ids=str,
)
def test_every_vertex_is_where_the_core_puts_it(output, settings):
    effect = api.explode(grid(4), output=output, animate=False, seed=5, distance=3, **settings)
    rest, random_values, up = (
        all_vertices(effect, 0.0),
        trajectories.draw_random_values(16, 5),
        np.array([0, 0, 1.0]),
    )
    flight = trajectories.fly(
        face_centres(effect),
        np.tile(up, (16, 1)),
        random_values,
        0.5,
        stagger.fractions(random_values[:, 4]),
    )
    for progress in (0.15, 0.5, 1.0):
        sliders = Sliders(progress, 3, math.tau, 0.4)
        wanted = moved(rest, np.arange(64) // 4, flight, up, effect.settings.style, sliders)
        assert_allclose(all_vertices(effect, progress), wanted, atol=1e-5)


@pytest.mark.parametrize("kind", ["FACES", "CLUSTERS"])
def test_the_outputs_agree_with_everything_switched_on(output, kind):
    source = assign(decorated_sphere(), scale=(-1.4, 0.8, 1), location=(0, 1, 2))
    effect = api.explode(
        source, output=output, pieces=kind, animate=False, use_floor=True, **EVERYTHING
    )
    times = (0.0, 0.2, 0.55, 1.0)
    first = [all_vertices(effect, progress) for progress in times]
    effect.update(output=OUTPUTS[output == OUTPUTS[0]])
    assert_allclose([all_vertices(effect, progress) for progress in times], first, atol=2e-5)


def test_directions_are_in_world_space(output):
    source = cube(location=(1, 2, 3), rotation_euler=(0.3, 0.6, 0.9), scale=(1, 2, 3))
    effect = api.explode(source, output=output, distance=2, direction="AXIS", axis="NEG_Y", **PLAIN)
    rest = face_centres(effect, 0.0)
    assert_allclose(face_centres(effect, 1.0), rest - (0, 2, 0), atol=1e-5)
    heights = rest[:, 2:] - 3
    effect.update(direction="LAYERS", axis="Z")
    assert_allclose(face_centres(effect), rest + (0, 0, 2) * heights / heights.max(), atol=1e-5)
    centre = effect.update(direction="RADIAL", centre=(0, 0, 0)).settings.centre
    centre.location = (5, 0, 1)
    assert api.bake_all() == [effect]
    away = rest - (5, 0, 1)
    assert_allclose(
        face_centres(effect), rest + 2 * away / np.linalg.norm(away, axis=1)[:, None], atol=1e-5
    )


@pytest.mark.parametrize("sweep", ["AXIS", "DISTANCE"])
def test_a_sweep_runs_across_the_pieces(output, sweep):
    origin = empty(location=(-1e4, 0, 0))
    effect = api.explode(
        grid(5),
        output=output,
        distance=1,
        sweep=sweep,
        sweep_origin=origin,
        sweep_width=0.2,
        **PLAIN,
    )
    x, _, height = face_centres(effect, 0.5).T
    assert_allclose(height, np.clip(0.5 - 2.5 * x, 0, 1), atol=1e-3)
    assert_allclose(face_centres(effect, 1.0)[:, 2], 1, atol=1e-5)
    assert_allclose(face_centres(effect, 0.0)[:, 2], 0, atol=1e-6)


def test_a_logo_assembles_from_its_left_and_overshoots_at_home(output):
    settings = {
        "sweep": "AXIS",
        "sweep_width": 0.5,
        "ease": "SPRING",
        "bounce": 0.6,
        "assemble": True,
    }
    effect = api.explode(
        grid(2), output=output, distance=1, frame_end=41, **PLAIN | settings | {"animate": True}
    )
    frames = np.arange(1, 41.1, 0.25)
    left, right = play(face_centres, effect, frames)[:, :2, 2].T
    assert_allclose([left[0], right[0], left[80], right[80], right[-1]], [1, 1, 0, 1, 0], atol=1e-5)
    assert_allclose([left.min(), right.min()], -0.254, atol=0.005)


def test_gravity_bends_the_flight_into_a_parabola_whatever_the_sources_turn(output):
    source = cube(rotation_euler=(1, 2, 3))
    effect = api.explode(source, output=output, distance=2, gravity=8, shrink=0.5, **PLAIN)
    rest = face_centres(effect, 0.0)
    assert_allclose(face_centres(effect, 0.5), 2 * rest - (0, 0, 2), atol=1e-5)
    sides = np.linalg.norm(np.diff(all_vertices(effect).reshape(6, 4, 3), axis=1), axis=2)
    assert_allclose(sides, 1.5, atol=1e-5)


@pytest.mark.parametrize("shrink", [0, 0.5])
def test_pieces_land_flat_on_the_floor_and_stay(output, shrink):
    source = cube(location=(0, 0, 3), rotation_euler=(0.4, 0.3, 0), scale=(0.3, 0.2, 0.3))
    settings = {"gravity": 20, "use_floor": True, "floor_height": 1, "shrink": shrink, "spin": 30}
    effect = api.explode(source, output=output, distance=2, **PLAIN | settings)
    rest = face_centres(effect, 0.0)
    normals = (rest - (0, 0, 3)) / np.linalg.norm(rest - (0, 0, 3), axis=1)[:, None]
    times = [max(np.roots([-20, 2 * n[2], c[2] - 1])) for c, n in zip(rest, normals, strict=True)]
    for progress in (0.6, 1.0):
        assert_allclose(all_vertices(effect, progress)[:, 2], 1, atol=1e-4)
        assert_allclose(
            face_centres(effect)[:, :2], (rest + 2 * normals * np.c_[times])[:, :2], atol=1e-4
        )
    assert (
        min(all_vertices(effect, p)[:, 2].min() for p in np.linspace(0, 0.5, 51).tolist())
        > 1 - 1e-4
    )
    effect.update(pieces="OBJECTS")
    heights = np.sort(all_vertices(effect, 1.0)[:, 2])
    assert_allclose(heights, [1] * 4 + [1 + 0.4 * (1 - shrink)] * 4, atol=1e-4)


def test_distance_spin_and_sweep_width_are_keyed_with_no_bake(output):
    effect = api.explode(grid(2), output=output, sweep="AXIS", **PLAIN)
    owner, meshes = effect.owner, [piece.data for piece in pieces_of(effect)]
    owner["progress"] = 0.5
    for frame, values in ((1, (1.0, 0.0, 1.0)), (9, (4.0, math.tau, 0.5))):
        for name, value in zip(("distance", "spin", "sweep_width"), values, strict=True):
            owner[name] = value
            owner.keyframe_insert(f'["{name}"]', frame=frame)
    assert_allclose(play(face_centres, effect, [1, 9])[:, :2, 2], [(0.5, 0.5), (4, 0)], atol=1e-5)
    assert np.ptp(play(all_vertices, effect, [5])[0, :4, 2]) > 0.1
    assert (effect.is_stale, [piece.data for piece in pieces_of(effect)]) == (False, meshes)


def test_a_slider_and_its_setting_are_one(output):
    effect = api.explode(grid(1), output=output, distance=2, **PLAIN)
    effect.owner["distance"] = 5.0
    assert effect.update(seed=3).settings.distance == 5
    assert face_centres(effect, 1.0)[0, 2] == pytest.approx(5)
    assert face_centres(effect.update(distance=2))[0, 2] == pytest.approx(2)
    effect.owner.motion_effect.explode.distance = 7
    assert api.bake_all() == [effect]
    assert face_centres(effect)[0, 2] == pytest.approx(7)


def test_every_driver_runs_with_scripts_off(output):
    effect = api.explode(cube(), output=output, use_floor=True, assemble=True, **EVERYTHING)
    owners = [*pieces_of(effect), *bpy.data.shape_keys]
    curves = [curve for owner in owners for curve in owner.animation_data.drivers]
    assert np.isfinite(vertices(pieces_of(effect)[0])).all()
    assert all(curve.driver.is_simple_expression and curve.driver.is_valid for curve in curves)
