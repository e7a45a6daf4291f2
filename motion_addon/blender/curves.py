"""Read a curve object as a line of points."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ..core.arrays import Array
from ..core.errors import MotionError
from ..core.polyline import distances
from ..core.transforms import transform_points
from .meshes import read

_MOST_POINTS = 8192


def require_curve(obj: Object) -> None:
    if obj.type != "CURVE":
        raise MotionError(f'"{obj.name}" is not a curve. Choose a Bezier, NURBS or poly curve.')


def centre_line(obj: Object, graph: Depsgraph) -> Array:
    """Its first spline in world space, without bevel or modifiers. A cyclic one comes back."""
    require_curve(obj)
    evaluated: Any = obj.evaluated_get(graph)
    curve = evaluated.data.copy()
    holder: Any = bpy.data.objects.new("Motion Probe", curve)
    try:
        curve.bevel_mode, curve.bevel_depth, curve.extrude, curve.offset = "ROUND", 0, 0, 0
        curve.dimensions = "3D"
        for spline in curve.splines[1:]:
            curve.splines.remove(spline)
        for spline in curve.splines:
            knots = max(len(spline.points), len(spline.bezier_points), 1)
            spline.resolution_u = int(np.clip(_MOST_POINTS // knots, 1, 64))
        mesh = holder.to_mesh()
        points = read(mesh.vertices, "co", 3) if mesh else np.empty((0, 3))
        if any(spline.use_cyclic_u for spline in curve.splines):
            points = np.vstack([points, points[:1]])
    finally:
        bpy.data.batch_remove([holder, curve])
    points = transform_points(np.array(evaluated.matrix_world), points.astype(float))
    if not (len(points) > 1 and np.isfinite(points).all() and distances(points)[-1] > 1e-6):
        raise MotionError(f'"{obj.name}" has no length. Draw a longer curve, or choose another.')
    return points
