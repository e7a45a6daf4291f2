"""Take what Edit Mode, Apply Transforms or Set Origin did to the spline into the settings."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...blender.data.bulk import read
from ...core.bezier import even_tangents
from ...core.curve.control_points import KNOT, ControlPoints, adopt
from ...core.geometry.vectors import Array
from ...framework.declarations.specs import as_position, object_of
from . import point_drivers, splines
from .settings import CurveSettings
from .state import BakedPoints, CurveData


class Edits(NamedTuple):
    settings: CurveSettings
    """The effect's settings, with the edits that they can express."""
    metric: Array
    """See `ControlPoints.metric`."""
    is_complete: bool = True
    """False if a bake would undo some of the edits."""
    has_spline: bool = True
    """False if the baked spline is gone, so that any first spline is the user's own."""


def control_points(settings: CurveSettings, metric: Array) -> ControlPoints:
    unknown = (np.nan,) * 3
    points = [unknown if link is None or object_of(link) else link for link in settings.points]
    tangents = np.array(settings.tangents if settings.kind == "HERMITE" else ())
    return ControlPoints(settings.kind, settings.cyclic, np.array(points), tangents, metric)


def as_state(baked: ControlPoints) -> BakedPoints:
    return BakedPoints(
        kind=baked.kind,
        cyclic=baked.cyclic,
        points=[None if np.isnan(point[0]) else point for point in baked.points.tolist()],
        tangents=baked.tangents.tolist(),
        metric=baked.metric.tolist(),
    )


def find(effect: CurveData) -> Edits:
    """This changes nothing."""
    curve: Any = effect.host.data
    baked = _baked_points(effect) if curve.splines else None
    if baked is None:
        return Edits(effect.settings, np.eye(3), has_spline=bool(curve.splines))
    spline = curve.splines[0]
    expected = baked.vectors()
    if not _is_baked_spline(curve, expected):
        return Edits(effect.settings, baked.metric, has_spline=False)
    if spline.type != "BEZIER":
        return Edits(effect.settings, baked.metric, is_complete=False)
    vectors = splines.read_vectors(spline).astype(float)
    if len(vectors) == len(expected):
        vectors = np.where(splines.animated_vectors(curve), expected, vectors)
    adopted, is_complete = adopt(baked, vectors, cyclic=spline.use_cyclic_u)
    if adopted is baked or effect.state.get("points_are_given"):
        return Edits(effect.settings, adopted.metric, is_complete)
    merged = _merged(effect.settings, baked, adopted)
    return Edits(merged or effect.settings, adopted.metric, is_complete and merged is not None)


def _baked_points(effect: CurveData) -> ControlPoints | None:
    if baked := effect.state.get("baked"):
        points = np.array([point or [np.nan] * 3 for point in baked["points"]])
        tangents = np.array(baked["tangents"])
        return ControlPoints(
            baked["kind"], baked["cyclic"], points, tangents, np.array(baked["metric"])
        )
    return None


def _is_baked_spline(curve: Any, expected: Array) -> bool:
    """Whether the first spline has the baked one's size, its drivers or any of its knots."""
    spline = curve.splines[0]
    if len(spline.bezier_points) == len(expected) or point_drivers.on_points(curve):
        return True
    knots = (
        read(spline.bezier_points, "co", 3)
        if spline.bezier_points
        else read(spline.points, "co", 4)[:, :3]
    )
    baked_knots = expected[:, KNOT].astype(np.float32)
    return not set(map(tuple, baked_knots.tolist())).isdisjoint(map(tuple, knots.tolist()))


def _merged(
    settings: CurveSettings, baked: ControlPoints, adopted: ControlPoints
) -> CurveSettings | None:
    """Settings that were changed since the bake keep those changes. None if the two conflict."""
    old_points = list(map(tuple, baked.points.tolist()))
    new_points = list(map(as_position, adopted.points))
    if len(new_points) == len(old_points):
        sources = _baked_indices(settings, old_points)
        points = [
            link if source is None else new_points[source]
            for link, source in zip(settings.points, sources, strict=True)
        ]
        tangents = list(settings.tangents)
        if baked.kind == "HERMITE" and len(tangents) == len(points):
            for index, source in enumerate(sources):
                if source is not None and tangents[index] == tuple(baked.tangents[source]):
                    tangents[index] = as_position(adopted.tangents[source])
    elif list(settings.points) == old_points:
        points = list(new_points)
        tangents = list(map(as_position, adopted.tangents))
    else:
        return None
    if baked.kind != "HERMITE" and not settings.follows_objects and None not in points:
        tangents = list(map(as_position, even_tangents(np.array(points))))
    cyclic = adopted.cyclic if settings.cyclic == baked.cyclic else settings.cyclic
    return replace(settings, points=tuple(points), tangents=tuple(tangents), cyclic=cyclic)


def _baked_indices(settings: CurveSettings, old_points: list[Any]) -> list[int | None]:
    """For each of the settings' points, the index of the baked plain position that it still is."""
    by_position = {point: index for index, point in enumerate(old_points)}
    return [
        index if old_points[index : index + 1] == [link] else by_position.get(link)
        for index, link in enumerate(settings.points)
    ]
