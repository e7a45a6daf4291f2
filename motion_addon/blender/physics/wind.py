"""Sample Blender's wind force fields into the core's `Wind`."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.animation.fitting import travel_tolerance
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...core.physics.environment import DIRECTION, NOISE, ORIGIN, STRENGTH, Falloff, Wind
from ..evaluation.dependencies import Trace
from ..evaluation.sampling import Sampler, matrix_rows, number_row

_SIDES = {"POSITIVE": 1.0, "NEGATIVE": -1.0, "BOTH": 0.0}
# As a fraction of how far each value varies.
_TOLERANCE = 1e-3


def wind_fields(scene: Scene) -> list[Object]:
    return [obj for obj in scene.objects if obj.field and obj.field.type == "WIND"]


def trace_wind(trace: Trace, obj: Object) -> None:
    trace.place(obj)
    trace.fields(obj.field)


def sample_wind(sampler: Sampler, obj: Object, first: int, last: int, scale: float) -> Job[Wind]:
    matrix_probes = [sampler.probe(obj)]
    number_probes = [sampler.number_probe(obj, f"field.{name}") for name in ("strength", "noise")]

    def read(graph: Depsgraph) -> list[float]:
        matrix = matrix_rows(matrix_probes, graph)
        origin, z_axis = matrix[3::4], matrix[2::4]
        strength, noise = number_row(number_probes, graph)
        return [*origin, *z_axis, scale * strength, noise]

    def tolerance(rows: Array) -> Array:
        parts = ORIGIN, DIRECTION, STRENGTH, NOISE
        return np.concatenate([travel_tolerance(rows[:, part], _TOLERANCE) for part in parts])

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
    return Wind(
        state,
        seed=field.seed,
        side=_SIDES[field.z_direction],
        from_plane=field.shape == "PLANE",
        shape=field.falloff_type,
        falloff=falloff,
        radial=radial,
    )
