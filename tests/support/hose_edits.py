"""Make hoses and edit them, as a user would."""

from contextlib import contextmanager

import bpy
import numpy as np
import pytest
from scenery import empty, evaluated, key, matrix, select

from motion_addon import api
from motion_addon.blender.data.armatures import chain_bones
from motion_addon.blender.transaction import Transaction
from motion_addon.core.jobs import finish
from motion_addon.framework import lifecycle
from motion_addon.framework.storage import record


def bent(**settings):
    """A hose from the origin to a target that moves until frame 6."""
    target = key(empty("Target"), "location", {1: (2, 0, 0), 6: (2, 1, 1)})
    return api.add_hose((0, 0, 0), target, **{"length": 3, "frame_end": 8, **settings})


@contextmanager
def editing(obj):
    select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    yield obj.data.edit_bones if obj.type == "ARMATURE" else obj.data
    bpy.ops.object.mode_set(mode="OBJECT")


def chain_joints(armature):
    """Like `joints`, for a hose that has the user's bones too."""
    bones = chain_bones(evaluated(armature))
    points = np.array([*(bone.head for bone in bones), bones[-1].tail])
    return points @ matrix(armature)[:3, :3].T + matrix(armature)[:3, 3]


def point_along(effect, fraction):
    points = chain_joints(effect.owner)
    return [np.interp(fraction, np.linspace(0, 1, len(points)), column) for column in points.T]


def fail_after_baking(effect, **changes):
    with pytest.raises(KeyboardInterrupt), Transaction() as tx:
        finish(lifecycle.rebake(tx, record.load(effect.owner, bpy.context.scene), changes))
        raise KeyboardInterrupt
