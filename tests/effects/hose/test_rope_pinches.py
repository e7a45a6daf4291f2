"""A rope that colliders leave no room stays where it is, and nothing makes it explode."""

import bpy
import numpy as np
import pytest
from hoses import along, lengths, poly_curve
from numpy.testing import assert_allclose
from scenery import assign, cube, empty, joints, key, path, play, select

from motion_addon import api

pytestmark = pytest.mark.solver

RADIUS = 0.025
FRAMES = np.arange(1, 17)


@pytest.fixture(autouse=True)
def _short(scene):
    scene.frame_end = FRAMES[-1]


def lying(*colliders, ends=((-1, 0, 0.03), (1, 0, 0.03)), **settings):
    settings = {"length": 2.1, "radius": RADIUS, "segments": 24, "use_floor": True, **settings}
    return api.add_hose(*ends, mode="ROPE", colliders=colliders, **settings)


def stepping(foot, height):
    up, down = (0, 0, 0.5), (0, 0, height)
    return key(foot, "location", {1: up, 6: down, 10: down, 15: up})


def assert_stays(effect, tolerance=RADIUS / 5):
    points = play(joints, effect.owner, FRAMES)
    assert np.abs(points - points[0]).max() < tolerance
    assert_allclose(lengths(points).sum(axis=1), effect.settings.length, rtol=1e-3)


@pytest.mark.parametrize("sole", [0.03, 0, -0.2], ids=["squeezed", "flat", "through the floor"])
def test_stepped_on_it_stays_and_the_note_names_the_foot(sole):
    foot = stepping(cube("Foot", scale=(0.06, 0.15, 0.05)), sole + 0.05)
    effect = lying(cube("Bystander", location=(0, 5, 0)), foot)
    assert_stays(effect)
    first, *_, last = np.ravel(effect.report["pinched"])
    assert 3 <= first <= 6 and 10 <= last <= 13
    foot.name = "Boot"
    assert 'pinched by "Boot" at frames' in effect.notes[0]


def test_a_sole_that_only_touches_is_no_pinch():
    assert lying(stepping(cube(scale=(0.06, 0.15, 0.05)), 2 * RADIUS + 0.05)).notes == []


@pytest.mark.parametrize("shape", ["crate", "ball", "sheet"])
def test_between_two_meshes_it_comes_out_on_its_own_side(shape):
    ground = cube(location=(0, 0, -0.5), scale=(3, 3, 0.5))
    if shape == "crate":
        intruder = stepping(cube(scale=(0.25, 0.5, 0.2)), 0.2)
    elif shape == "ball":
        bpy.ops.mesh.primitive_ico_sphere_add(radius=0.2)
        intruder = stepping(bpy.context.object, 0.17)
    else:
        bpy.ops.mesh.primitive_plane_add(size=0.5)
        intruder = stepping(bpy.context.object, -0.01)
    assert_stays(lying(ground, intruder, use_floor=False), RADIUS)


@pytest.mark.parametrize("gap", [0.03, -0.02])
def test_the_two_jaws_of_one_mesh_pinch_it_too(gap):
    upper = cube(scale=(0.1, 0.2, 0.1), location=(0, 0, 0.4))
    select(upper, cube(scale=(0.3, 0.2, 0.1), location=(0, 0, -0.1)))
    bpy.ops.object.join()
    vice = bpy.context.object
    vice.shape_key_add()
    closed = vice.shape_key_add()
    for point in (point for point in closed.data if point.co.z > 2):
        point.co.z -= (0.3 - gap) / vice.scale.z
    key(closed, "value", {1: 0, 6: 1, 10: 1, 15: 0})
    effect = lying(vice, ends=((-1, 0, 0.1), (1, 0, 0.1)), use_floor=False)
    assert_stays(effect, RADIUS)
    assert "pinched" in effect.notes[0]


def test_pulled_from_under_a_foot_it_slides_and_does_not_rise_through():
    foot = key(cube(scale=(0.1, 0.15, 0.1)), "location", {1: (0, 0, 0.4), 4: (0, 0, 0.1)})
    hand = key(empty(), "location", {5: (-1, 0, 0.03), 16: (-1, 0, 1)})
    effect = lying(foot, ends=(hand, None), shape=poly_curve([(-1, 0, 0.03), (1.1, 0, 0.03)]))
    points = play(joints, effect.owner, FRAMES)
    assert_allclose(lengths(points).sum(axis=1), 2.1, rtol=0.01)
    dense = along(points[-1])
    assert dense[np.abs(dense[:, 0]) < 0.08, 2].max() < 1.5 * RADIUS
    # The way from the foot's edge to the hand has grown by this much.
    assert points[0, -1, 0] - points[-1, -1, 0] == pytest.approx(np.hypot(0.9, 1) - 0.9, abs=0.1)


@pytest.mark.parametrize("shape", ["leg", "pillar"])
def test_it_starts_round_what_stands_on_the_floor_and_not_under_it(shape):
    if shape == "leg":
        bpy.ops.motion.add_collider()
        post = assign(bpy.context.object, location=(-0.2, 0, 1), scale=(1.4,) * 3)
    else:
        post = cube(location=(-0.2, 0, 1), scale=(0.2, 0.2, 1))
    effect = lying(post, ends=((-1.4, 0, 0.1), (1.4, 0, 0.1)), length=3.6, radius=0.01)
    points = joints(effect.owner)
    assert effect.notes == []
    assert lengths(points).sum() == pytest.approx(3.6, rel=1e-3)
    assert np.hypot(*(along(points) - post.location)[:, :2].T).min() > 0.15


def test_two_ropes_that_cross_under_a_foot_both_stay():
    foot = stepping(cube(scale=(0.15, 0.15, 0.05)), 0.05)
    under = lying(foot, segments=16)
    over = lying(foot, under, ends=((0, -1, 0.03), (0, 1, 0.03)), segments=16)
    under.update(colliders=[foot, over])
    assert_stays(under)
    assert_stays(over)


def test_a_chain_is_pinched_like_a_rope():
    foot = stepping(cube("Foot", scale=(0.1, 0.6, 0.05)), 0.05)
    chain = lying(foot, length=2.0).update(mode="CHAIN")
    assert_stays(chain, RADIUS)
    assert 'pinched by "Foot"' in chain.notes[0]


@pytest.mark.parametrize("seed", range(6))
def test_random_colliders_keep_its_length_and_its_continuity(seed):
    random = np.random.default_rng(seed)
    solids = []
    for _ in range(2):
        solid, x = cube(scale=random.uniform(0.06, 0.3, 3)), random.uniform(-0.5, 0.5)
        stops = {
            f: random.uniform((x - 0.2, -0.2, -0.05), (x + 0.2, 0.2, 0.4)) for f in (6, 11, 16)
        }
        key(solid, "location", {1: (x, 0, 0.8), **stops})
        key(solid, "rotation_euler", {1: (0, 0, 0), 16: random.uniform(-1, 1, 3)})
        solids.append(solid)
    effect = lying(
        *solids,
        ends=((-1.3, 0, 0.1), (1.3, 0, 0.1) if seed % 2 else None),
        shape=None if seed % 2 else poly_curve([(-1.3, 0, 0.1), (1.7, 0, 0.1)]),
        length=3.2,
        segments=int(random.choice([16, 32])),
        friction=random.choice([0.1, 1.0]),
        self_collision=seed % 3 == 0,
    )
    points = play(joints, effect.owner, FRAMES)
    assert_allclose(lengths(points).sum(axis=1), 3.2, rtol=0.01)
    fastest = max(lengths(path(solid, FRAMES)).max() for solid in solids)
    assert lengths(points.swapaxes(0, 1)).max() < 2 * fastest
    assert points[..., 2].min() > 0.8 * RADIUS
