"""The user's own curve, as a hose's cross-section."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ....blender.data.curves import outline, require_curve
from ....blender.evaluation.dependencies import Trace
from ....blender.evaluation.sampling import Sampler
from ....core.animation.transforms import axes_and_lengths
from ....core.errors import MotionError
from ....core.geometry.vectors import norm
from ....core.hose.tube import Section
from ....core.remarks import remark
from ..settings import HoseSettings

MAX_POINTS = 1024
# Points nearer to each other than this fraction of the profile's size are one.
_SAME_POINT = 1e-5


def trace_profile(trace: Trace, curve: Object) -> None:
    trace.follow(curve, "geometry")
    trace.world_scale(curve)


def section_of(scene: Scene, settings: HoseSettings) -> Section:
    """The first spline's own X and Y at the first frame. Its farthest point is at the radius."""
    curve, trace = settings.profile, Trace(scene)
    require_curve(curve)
    trace_profile(trace, curve)
    with Sampler(scene, trace) as sampler:
        sampler.need_geometry(curve)
        graph = sampler.at(settings.frame_start)
        evaluated: Any = curve.evaluated_get(graph)
        scale = axes_and_lengths(np.array(evaluated.matrix_world))[1]
        points, is_closed = outline(curve, graph)
    points = (points * scale)[:, :2]
    size = float(norm(points).max(initial=0.0))
    is_new = norm(points - np.roll(points, 1, axis=0))[:, 0] > _SAME_POINT * size
    is_closed = is_closed or not is_new[:1].all()
    points = points[is_new]
    if len(points) < 2 or not np.isfinite(size):
        raise MotionError(
            f'"{curve.name}" has no outline. Draw the profile flat, as seen from above.'
        )
    if len(points) > MAX_POINTS:
        raise MotionError(
            f'A profile may have {MAX_POINTS:,} points. Lower the resolution of "{curve.name}".'
        )
    if len(curve.data.splines) > 1:
        remark(f'Only the first spline of "{curve.name}" is used as the profile.')
    # Seen from the anchor, X is to the right and the curve's Y is up.
    return Section.of((points / size).round(6), is_closed=is_closed and len(points) > 2)
