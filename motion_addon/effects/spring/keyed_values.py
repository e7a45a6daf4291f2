"""Show a number's keyed value once its driver is gone."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import ID, Scene

from ...blender.animation import property_layers
from ...blender.data import data_paths
from ...blender.data.timeline import time_stretch
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler, number_row


def show_keyed_values(scene: Scene, data: ID, channels: Iterable[tuple[str, int]]) -> None:
    """The driver's last value would otherwise stay until the frame changes."""
    for path, index in channels:
        if number := property_layers.find(data, path):
            _show_keyed_value(scene, number, index)


def _show_keyed_value(scene: Scene, number: property_layers.KeyedProperty, index: int) -> None:
    trace = Trace(scene)
    trace.number(number.data, number.path)
    with Sampler(scene, trace) as sampler:
        probes = [sampler.number_probe(number.data, number.path_of(index))]
        (value,) = number_row(probes, sampler.at(scene.frame_float * time_stretch(scene)))
    values: Any = np.array(number.data.path_resolve(number.path))
    values.flat[index] = value if values.dtype.kind == "f" else round(value)
    data_paths.set_value(number.data, number.path, values.tolist())
