"""Read a curve object as a line of points."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...core.animation.transforms import transform_points
from ...core.errors import MotionError
from ...core.geometry.polyline import distances
from ...core.geometry.vectors import Array, cross, dot, unit
from ...core.moves.path_frames import Line
from .bulk import read, write

_MAX_POINTS = 8192
_USUAL_RESOLUTION, _FINEST_RESOLUTION = 64, 1024


def require_curve(obj: Object) -> None:
    if obj.type != "CURVE":
        raise MotionError(f'"{obj.name}" is not a curve. Choose a Bezier, NURBS or poly curve.')


def centre_line(obj: Object, graph: Depsgraph) -> Array:
    """Its first spline in world space, without bevel or modifiers. A cyclic one comes back."""
    require_curve(obj)
    evaluated: Any = obj.evaluated_get(graph)
    with _bare(evaluated.data, _MAX_POINTS, _USUAL_RESOLUTION) as holder:
        return _in_world(evaluated, _vertices(holder), closed=_is_cyclic(holder))


def path_line(obj: Object, graph: Depsgraph, points: int) -> Line:
    """The same in about so many points, with its tilt, its shape keys and its hooks."""
    evaluated: Any = obj.evaluated_get(graph)
    is_deformed = obj.modifiers or evaluated.original.data.shape_keys
    source = evaluated.to_curve(graph, apply_modifiers=True) if is_deformed else evaluated.data
    try:
        with _bare(source, points, _FINEST_RESOLUTION) as holder:
            line, closed = _vertices(holder), _is_cyclic(holder)
            world = _in_world(evaluated, line, closed=closed)
            tilts = _tilts(holder, line)
    finally:
        evaluated.to_curve_clear()
    return Line(world, np.unwrap(np.append(tilts, tilts[:1]) if closed else tilts), closed)


@contextmanager
def _bare(source: Any, points: int, finest: int) -> Iterator[Any]:
    """An object with just the first spline."""
    curve = source.copy()
    holder: Any = bpy.data.objects.new("Motion Probe", curve)
    try:
        curve.bevel_mode, curve.bevel_depth, curve.extrude, curve.offset = "ROUND", 0, 0, 0
        curve.dimensions, curve.taper_object = "3D", None
        for spline in curve.splines[1:]:
            curve.splines.remove(spline)
        for spline in curve.splines:
            knots = max(len(spline.points), len(spline.bezier_points), 1)
            spline.resolution_u = int(np.clip(points // knots, 1, finest))
        yield holder
    finally:
        bpy.data.batch_remove([holder, curve])


def _vertices(holder: Any) -> Array:
    mesh = holder.to_mesh()
    return read(mesh.vertices, "co", 3).astype(float) if mesh else np.empty((0, 3))


def _is_cyclic(holder: Any) -> bool:
    return any(spline.use_cyclic_u for spline in holder.data.splines)


def _in_world(obj: Any, points: Array, *, closed: bool) -> Array:
    points = np.vstack([points, points[:1]]) if closed else points
    points = transform_points(np.array(obj.matrix_world), points)
    if not (len(points) > 1 and np.isfinite(points).all() and distances(points)[-1] > 1e-6):
        raise MotionError(f'"{obj.name}" has no length. Draw a longer curve, or choose another.')
    return points


def _tilts(holder: Any, line: Array) -> Array:
    """Blender tells them only through geometry: a ribbon's ribs, with the tilt and without."""
    spline = holder.data.splines[0]
    knots = spline.bezier_points or spline.points
    if not read(knots, "tilt").any():
        return np.zeros(len(line))
    holder.data.extrude = float(np.ptp(line, axis=0).max())
    write(knots, "radius", np.ones(len(knots)))
    tilted = _vertices(holder)
    write(knots, "tilt", np.zeros(len(knots)))
    level = _vertices(holder)
    if not len(level) == len(tilted) == 2 * len(line):
        return np.zeros(len(line))
    before, after = (unit(ribbon[1::2] - ribbon[::2]) for ribbon in (level, tilted))
    ahead = unit(np.gradient(line, axis=0))
    return np.asarray(np.arctan2(dot(cross(before, after), ahead), dot(before, after))[:, 0])
