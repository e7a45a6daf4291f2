"""The same joints move the same, however their bones are aimed."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigs import ends, skeleton
from scenery import FOX, key

from motion_addon import api

FRAMES = np.arange(1, 30.1, 0.5)
JOINTS = np.array([(0, 0.25 * index, 1 + 0.02 * index**2) for index in range(6)])
AIMS = {
    "sideways": [(0.1, 0, 0)] * 6,
    "up": [(0, 0, 0.4)] * 6,
    "backwards": [(0, -0.2, 0)] * 6,
    "each its own way": np.random.default_rng(1).normal(size=(6, 3)) / 10,
}


def moving_joints(aims, **settings):
    """The last bone is an end marker, which is not sprung."""
    names = [f"Joint{index}" for index in range(6)]
    parents = ["Root", *names]
    rig = skeleton(
        {n: (JOINTS[i], JOINTS[i] + aims[i], parents[i]) for i, n in enumerate(names)},
        scale=[2] * 3,
    )
    key(rig, "location", {3: (0, 0, 0), 9: (0.5, 0, -0.3), 20: (-0.2, 0.3, 0)})
    api.add_spring(rig, bones=names[:-1], frame_end=30, radius=0.1, **settings)
    return ends(rig, names, FRAMES)[:, :, 0]


@pytest.mark.parametrize("aim", AIMS)
@pytest.mark.parametrize("settings", [{}, {"use_floor": True, "floor_height": 1.5, "friction": 0}])
def test_joints_move_as_those_of_bones_that_point_at_their_children(aim, settings):
    aimed = [*np.diff(JOINTS, axis=0), (0, 0.1, 0)]
    expected = moving_joints(aimed, preset="HAIR", **settings)
    assert expected[0, -1, 2] < 2 * JOINTS[-1, 2] - 0.5
    assert_allclose(moving_joints(AIMS[aim], preset="HAIR", **settings), expected, atol=4e-3)


@pytest.mark.skipif(not FOX.exists(), reason="The file is not part of the repository.")
def test_gravity_lowers_the_imported_foxs_tail():
    bpy.ops.import_scene.gltf(filepath=str(FOX))
    (rig,) = [obj for obj in bpy.context.scene.objects if obj.pose]
    names = [bone.name for bone in rig.pose.bones if "Tail" in bone.name]
    before = ends(rig, names, [1])[0, :, 0]
    bpy.context.scene.gravity.z *= 100
    api.add_spring(rig, bones=names, preset="HAIR", frame_end=4)
    after = ends(rig, names, [1])[0, :, 0]
    links = [np.linalg.norm(np.diff(joints, axis=0), axis=1) for joints in (before, after)]
    assert_allclose(*links, rtol=1e-3)
    assert after[-1, 2] < before[-1, 2] - 0.05 * links[0].sum()
