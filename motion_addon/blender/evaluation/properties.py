"""Read settings as they are evaluated over time, and not as they stand under the playhead."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import ID, Depsgraph, Object, Scene

from ...core.animation.fitting import MotionFunction, travel_tolerance
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ..data import data_paths
from .dependencies import Trace
from .sampling import Sampler, number_row

# As a fraction of how far each value varies.
_TOLERANCE = 1e-4


def is_animated(scene: Scene, data: Any, *paths: str) -> bool:
    """Whether keys or a driver set any of these properties."""
    if data.animation_data is None:
        return False
    trace = Trace(scene)
    for path in paths:
        trace.number(data, path)
    return trace.animated or trace.has_curves


def enum_number(struct: Any, name: str, item: str) -> int:
    """The number that stands for an item of an enum property, in keys and in a `PropertyReader`."""
    return int(struct.bl_rna.properties[name].enum_items[item].value)


class PropertyReader:
    """Reads numbers, toggles and enums of one data-block as floats. Only animated ones are probed.

    The sampler's trace must include those.
    """

    def __init__(self, sampler: Sampler, scene: Scene, data: ID, paths: Sequence[str]) -> None:
        self._sampler = sampler
        self._row = np.array([_stored_number(data, path) for path in paths])
        self._columns: list[int] = []
        self._probes: list[Object] = []
        for column, path in enumerate(paths):
            if is_animated(scene, data, path):
                self._columns.append(column)
                self._probes.append(sampler.number_probe(data, path))

    @property
    def constant(self) -> Array | None:
        """The values, if none of them is animated."""
        return None if self._probes else self._row

    def __call__(self, graph: Depsgraph) -> list[float]:
        row = self._row.copy()
        row[self._columns] = number_row(self._probes, graph)
        return list(row.tolist())

    def over_time(self, first: float, last: float) -> Job[MotionFunction]:
        if not self._probes:
            return lambda frames: np.tile(self._row, (len(frames), 1))
        return (yield from self._sampler.track(self, first, last, _tolerances))


def _stored_number(data: ID, path: str) -> float:
    value: Any = data.path_resolve(path)
    if isinstance(value, str):
        struct, name = data_paths.owner_and_name(data, path)
        return float(enum_number(struct, name, value))
    return float(value)


def _tolerances(rows: Array) -> Array:
    return np.concatenate([travel_tolerance(column[:, None], _TOLERANCE) for column in rows.T])
