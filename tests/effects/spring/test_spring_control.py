"""Hinges, values along the chain, self collision and overlaps at rest."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigs import chain, ends, skeleton, tailed, tails
from scenery import assign, bone_matrices, key, play

from motion_addon import api

FRAMES = np.arange(1, 30.1, 0.5)


@pytest.fixture(autouse=True)
def short_scene():
    bpy.context.scene.frame_end = 30


def shaken(count=5):
    rig, names = tailed(count)
    key(rig, "location", {3: (0, 0, 0), 8: (0.8, 0, 0.5), 14: (-0.5, 0, 0.8), 20: (0, 0, 0)})
    return rig, names


def turns(rig, **settings):
    """Each tail bone's rotation away from its rest, in its own axes, as (frames, bones, 3, 3)."""

    def relative(frames):
        axes = play(bone_matrices, rig, frames)[..., :3, :3]
        return axes[:, :-1].swapaxes(2, 3) @ axes[:, 1:]

    rest = relative([1])
    api.add_spring(rig, bones=rig.pose.bones[1:], **settings)
    return rest.swapaxes(2, 3) @ relative(FRAMES)


def bends(rig, **settings):
    return np.degrees(np.arccos(turns(rig, **settings)[..., 1, 1].clip(-1, 1)))


@pytest.mark.parametrize(("hinge", "axis"), [("X", 0), ("Z", 2)])
@pytest.mark.parametrize("side", ["BOTH", "POSITIVE", "NEGATIVE"])
def test_a_hinge_turns_bones_about_one_axis_and_to_one_side(hinge, axis, side):
    turned = turns(shaken(3)[0], hinge=hinge, hinge_side=side)
    assert_allclose(turned[..., axis] - np.eye(3)[axis], 0, atol=3e-3)
    sines = turned[..., (axis + 2) % 3, (axis + 1) % 3]
    assert (sines.max() > 0.1) if side != "NEGATIVE" else (sines.max() < 0.01)
    assert (sines.min() < -0.1) if side != "POSITIVE" else (sines.min() > -0.01)


def test_a_hinge_along_the_chain_is_refused():
    rig, names = shaken()
    with pytest.raises(api.MotionError, match="along the Y axis"):
        api.add_spring(rig, bones=names, hinge="Y")


def test_the_limit_varies_along_the_chain():
    limits = {"angle_limit": np.radians(2), "middle_limit": 2, "tip_limit": 3}
    most = bends(shaken()[0], duration=1, falloff=1, **limits).max(axis=0)
    assert_allclose(most, [2, 3, 4, 5, 6], atol=0.25)


def test_a_joint_that_is_half_as_stiff_takes_twice_the_share_of_a_small_sag():
    def sag(**settings):
        bent = bends(tailed(3)[0], gravity=0.3, falloff=0, **settings)[0]
        return bent / bent[0]

    assert_allclose(sag(middle_stiffness=0.5, tip_stiffness=0.25) / sag(), [1, 2, 4], rtol=0.05)


def test_the_radius_varies_along_the_chain():
    rig = skeleton(chain(4, (0, 0, 0.1), (0, 1, 0.1)))
    names = list(chain(4))
    radii = {"radius": 0.1, "middle_radius": 0.6, "tip_radius": 0.2}
    api.add_spring(rig, bones=names, duration=4, gravity=1, use_floor=True, **radii)
    assert_allclose(tails(rig, names, [1])[0, :, 2], [0.08, 0.06, 0.04, 0.02], atol=2e-3)


def test_swinging_chains_keep_two_radii_apart_only_with_self_collision():
    long = chain(4, (0, 0, 1.5), (0, 0, 0.5), "Long")
    short = chain(2, (0.15, 0, 1.5), (0.15, 0, 1.0), "Short")
    rig = skeleton(long | short)
    key(rig, "location", {3: (0, 0, 0), 8: (1, 0, 0), 13: (0, 0, 0)})

    def nearest():
        joints = ends(rig, [*long, *short], FRAMES)
        points = np.linspace(joints[:, :, 0], joints[:, :, 1], 20, axis=2).reshape(
            len(FRAMES), -1, 3
        )
        return np.linalg.norm(points[:, :80, None] - points[:, None, 80:], axis=3).min()

    spring = api.add_spring(rig, bones=[*long, *short], duration=0.8, radius=0.05)
    assert nearest() < 0.05
    spring.update(self_collision=True)
    assert nearest() > 0.09


def test_hair_that_is_rooted_on_a_scalp_hangs_down_with_the_default_radius():
    locks = chain(4, (0.1, 0, 1.6), (0.13, 0, 1.2), "Hair")
    rig = skeleton(locks)
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.1, location=(0, 0, 1.6))
    scalp = assign(bpy.context.object, parent=rig)
    api.add_spring(rig, bones=list(locks), preset="HAIR", colliders=[scalp])
    tip = tails(rig, list(locks), FRAMES)[:, -1]
    assert np.abs(tip - (0.11, 0, 1.2)).max() < 0.025
