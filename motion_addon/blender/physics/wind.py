"""Blender's wind fields, for the core."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.animation.fitting import travel_tolerance
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...core.physics.environment import Falloff, Wind
from ..evaluation.dependencies import Trace
from ..evaluation.sampling import Sampler, matrix_rows, number_row

_SIDES = {"POSITIVE": 1.0, "NEGATIVE": -1.0, "BOTH": 0.0}


def wind_fields(scene: Scene) -> list[Object]:
    return [obj for obj in scene.objects if obj.field and obj.field.type == "WIND"]


def trace_wind(trace: Trace, obj: Object) -> None:
    trace.place(obj)
    trace.fields(obj.field)


def sample_wind(sampler: Sampler, obj: Object, first: int, last: int, scale: float) -> Job[Wind]:
    place = [sampler.probe(obj)]
    numbers = [sampler.number_probe(obj, f"field.{name}") for name in ("strength", "noise")]

    def read(graph: Depsgraph) -> list[float]:
        matrix, (strength, noise) = matrix_rows(place, graph), number_row(numbers, graph)
        return [*matrix[3::4], *matrix[2::4], scale * strength, noise]

    def tolerance(rows: Array) -> Array:
        return np.concatenate([travel_tolerance(part, 1e-3) for part in np.hsplit(rows, [3, 6, 7])])

    state = yield from sampler.track(read, first, last, tolerance)
    field: Any = obj.field
    falloff = Falloff(
        field.falloff_power,
        field.distance_min if field.use_min_distance else 0.0,
        field.distance_max if field.use_max_distance else math.inf,
    )
    radial = Falloff(
        field.radial_falloff,
        field.radial_min if field.use_radial_min else 0.0,
        field.radial_max if field.use_radial_max else math.inf,
    )
    side, from_plane = _SIDES[field.z_direction], field.shape == "PLANE"
    return Wind(state, field.seed, side, from_plane, field.falloff_type, falloff, radial)
