"""Read a curve object as a polyline."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...core.animation.transforms import transform_points
from ...core.errors import MotionError
from ...core.geometry.polyline import Line, distances
from ...core.geometry.vectors import Array, cross, dot, unit
from .bulk import read, write

_MAX_POINTS = 8192
# Limits on a spline's `resolution_u`, the number of points between two control points.
_CENTRE_LINE_MAX_RESOLUTION = 64
_PATH_MAX_RESOLUTION = 1024
_MIN_LENGTH = 1e-6


def require_curve(obj: Object) -> None:
    if obj.type != "CURVE":
        raise MotionError(f'"{obj.name}" is not a curve. Choose a Bezier, NURBS or poly curve.')


def centre_line(obj: Object, graph: Depsgraph) -> Array:
    """The first spline as world-space points (n, 3), without bevel or modifiers.

    A cyclic spline ends with its first point again.
    """
    require_curve(obj)
    evaluated: Any = obj.evaluated_get(graph)
    with _bare_spline(evaluated.data, _MAX_POINTS, _CENTRE_LINE_MAX_RESOLUTION) as holder:
        return _in_world(evaluated, _vertices(holder), closed=_is_cyclic(holder))


def outline(obj: Object, graph: Depsgraph) -> tuple[Array, bool]:
    """The first spline at its own resolution and in its own space, and whether it is cyclic."""
    evaluated: Any = obj.evaluated_get(graph)
    splines = evaluated.data.splines
    resolution = splines[0].resolution_u if splines else 1
    with _bare_spline(evaluated.data, _MAX_POINTS, resolution) as holder:
        return _vertices(holder), _is_cyclic(holder)


def path_line(obj: Object, graph: Depsgraph, points: int) -> Line:
    """The first spline as about `points` world-space points, with tilt, shape keys and hooks."""
    evaluated: Any = obj.evaluated_get(graph)
    is_deformed = obj.modifiers or evaluated.original.data.shape_keys
    source = evaluated.to_curve(graph, apply_modifiers=True) if is_deformed else evaluated.data
    try:
        with _bare_spline(source, points, _PATH_MAX_RESOLUTION) as holder:
            line, closed = _vertices(holder), _is_cyclic(holder)
            world = _in_world(evaluated, line, closed=closed)
            tilts = _tilts(holder, line)
    finally:
        evaluated.to_curve_clear()
    return Line(world, np.unwrap(np.append(tilts, tilts[:1]) if closed else tilts), closed)


@contextmanager
def _bare_spline(source: Any, points: int, max_resolution: int) -> Iterator[Any]:
    """Yield a temporary object with only the first spline, without bevel, taper or extrusion."""
    curve = source.copy()
    holder: Any = bpy.data.objects.new("Motion Probe", curve)
    try:
        curve.bevel_mode = "ROUND"
        curve.bevel_depth = curve.extrude = curve.offset = 0
        curve.dimensions = "3D"
        curve.taper_object = None
        for spline in curve.splines[1:]:
            curve.splines.remove(spline)
        for spline in curve.splines:
            control_count = max(len(spline.points), len(spline.bezier_points), 1)
            spline.resolution_u = int(np.clip(points // control_count, 1, max_resolution))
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
    if not (len(points) > 1 and np.isfinite(points).all() and distances(points)[-1] > _MIN_LENGTH):
        raise MotionError(f'"{obj.name}" has no length. Draw a longer curve, or choose another.')
    return points


def _tilts(holder: Any, line: Array) -> Array:
    """The tilt in radians at each point of the line.

    Blender exposes interpolated tilt only through geometry. So the curve is extruded into a ribbon
    with its tilt and without, and the angle between the two ribbons' cross edges is measured.
    """
    spline = holder.data.splines[0]
    controls = spline.bezier_points or spline.points
    if not read(controls, "tilt").any():
        return np.zeros(len(line))
    holder.data.extrude = float(np.ptp(line, axis=0).max())
    write(controls, "radius", np.ones(len(controls)))
    tilted = _vertices(holder)
    write(controls, "tilt", np.zeros(len(controls)))
    untilted = _vertices(holder)
    if not len(untilted) == len(tilted) == 2 * len(line):
        return np.zeros(len(line))
    before, after = (unit(ribbon[1::2] - ribbon[::2]) for ribbon in (untilted, tilted))
    tangents = unit(np.gradient(line, axis=0))
    return np.asarray(np.arctan2(dot(cross(before, after), tangents), dot(before, after))[:, 0])
