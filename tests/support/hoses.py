"""Make, edit and measure hoses."""

import math
from contextlib import contextmanager

import bpy
import numpy as np
import pytest
from scenery import assign, empty, evaluated, key, matrix, select

from motion_addon import api
from motion_addon.blender.data.armatures import chain_bones
from motion_addon.blender.transaction import Transaction
from motion_addon.core.jobs import finish
from motion_addon.framework import lifecycle
from motion_addon.framework.storage import record


def lengths(points):
    return np.linalg.norm(np.diff(points, axis=-2), axis=-1)


def directions(points):
    return np.diff(points, axis=-2) / lengths(points)[..., None]


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), np.sum(a * b, axis=-1)))


def skin_of(effect):
    return next(obj for obj in effect.created if obj.type == "MESH")


def moving(position, name="Target", frames=range(1, 50), interpolation="BEZIER"):
    return key(empty(name), "location", {f: position(f) for f in frames}, interpolation)


def along(points, count=25):
    """Points all along the links, by frame."""
    shares = np.linspace(0, 1, count)[:, None]
    dense = points[..., :-1, None, :] + shares * np.diff(points, axis=-2)[..., None, :]
    return dense.reshape(*points.shape[:-2], -1, 3)


def distance_to_line(points, line):
    starts, edges = line[:-1], np.diff(line, axis=0)
    away = points[..., None, :] - starts
    t = np.clip(np.sum(away * edges, axis=-1) / (np.sum(edges**2, axis=-1) + 1e-30), 0, 1)
    return np.linalg.norm(away - t[..., None] * edges, axis=-1).min(axis=-1)


def distance_to_box(points, centre, half):
    """Negative inside."""
    beyond = np.abs(points - centre) - half
    return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0)


def catenary(span, rise, length):
    """From the origin, in the XZ plane."""
    low, high = 1e-6, 50.0
    for _ in range(100):
        u = (low + high) / 2
        low, high = (
            (low, u) if math.sinh(u) / u > math.sqrt(length**2 - rise**2) / span else (u, high)
        )
    a, x = span / (2 * u), np.linspace(0, span, 600)
    lowest = span / 2 - a * math.atanh(rise / length)
    return np.column_stack([x, 0 * x, a * (np.cosh((x - lowest) / a) - math.cosh(lowest / a))])


def poly_curve(points, **properties):
    curve = bpy.data.curves.new("Drawn", "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, position in zip(spline.points, points, strict=True):
        point.co = (*position, 1)
    obj = bpy.data.objects.new("Drawn", curve)
    bpy.context.scene.collection.objects.link(obj)
    return assign(obj, **properties)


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
