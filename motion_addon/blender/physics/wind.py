"""Sample Blender's wind force fields into the core's `Wind`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.animation.fitting import travel_tolerance
from ...core.geometry.vectors import Array
from ...core.jobs import Job, subrange
from ...core.physics.environment import (
    DIRECTION,
    NOISE,
    ORIGIN,
    STRENGTH,
    Falloff,
    FieldShape,
    Wind,
)
from ...core.remarks import remark
from ..data.view_layers import in_enabled_collections
from ..evaluation.dependencies import Trace
from ..evaluation.properties import PropertyReader, enum_number, is_animated
from ..evaluation.readings import Reading
from ..evaluation.sampling import Sampler, matrix_rows

# For each property that can switch a field off, the value at which the wind blows.
_SWITCHES = {"field.type": "WIND", "field.apply_to_location": True, "hide_viewport": False}
_SHAPE_SETTINGS = (
    "shape",
    "z_direction",
    "falloff_type",
    "falloff_power",
    "use_min_distance",
    "distance_min",
    "use_max_distance",
    "distance_max",
    "radial_falloff",
    "use_radial_min",
    "radial_min",
    "use_radial_max",
    "radial_max",
)
# As a fraction of how far each value varies.
_TOLERANCE = 1e-3


def wind_fields(scene: Scene) -> list[Object]:
    """The fields that blow, or that keys or drivers may switch on."""

    def may_blow(obj: Object) -> bool:
        return all(
            obj.path_resolve(path) == on or is_animated(scene, obj, path)
            for path, on in _SWITCHES.items()
        )

    fields = [obj for obj in scene.objects if obj.field and may_blow(obj)]
    enabled = in_enabled_collections(scene) if fields else set()
    return [obj for obj in fields if obj in enabled]


def trace_wind(trace: Trace, obj: Object) -> None:
    trace.place(obj)
    trace.fields(obj.field)
    trace.number(obj, "hide_viewport")


def sample_wind(
    sampler: Sampler, scene: Scene, obj: Object, first: int, last: int, scale: float
) -> Job[Wind]:
    factors = np.ones(8)
    factors[STRENGTH] = factors[NOISE] = scale
    source = sampler.source(_state_reading(sampler, scene, obj)).map(lambda row: row * factors)

    def tolerance(rows: Array) -> Array:
        parts = ORIGIN, DIRECTION, STRENGTH, NOISE
        return np.concatenate([travel_tolerance(rows[:, part], _TOLERANCE) for part in parts])

    state = yield from subrange(sampler.fit(source, first, last, tolerance), 0.0, 0.8)
    shape = yield from subrange(_sample_shape(sampler, scene, obj, first, last), 0.8, 1.0)
    # The gusts are one wave for the whole bake, so a keyed seed counts at the first frame.
    read_seed = PropertyReader(sampler, scene, obj, ["field.seed"])
    (seed,) = read_seed(sampler.at(first)) if read_seed.constant is None else read_seed.constant
    _remark_on_unused_settings(obj)
    return Wind(state, round(seed), shape)


def _state_reading(sampler: Sampler, scene: Scene, obj: Object) -> Reading[Array]:
    """The wind's origin, direction, strength and noise."""
    switched_on = [
        enum_number(obj.field, "type", on) if isinstance(on, str) else on
        for on in _SWITCHES.values()
    ]

    def reader() -> Callable[[Depsgraph], Array]:
        matrix_probes = [sampler.probe(obj)]
        read_switches = PropertyReader(sampler, scene, obj, list(_SWITCHES))
        read_force = PropertyReader(sampler, scene, obj, ["field.strength", "field.noise"])

        def read(graph: Depsgraph) -> Array:
            matrix = matrix_rows(matrix_probes, graph)
            origin, z_axis = matrix[3::4], matrix[2::4]
            force = read_force(graph) if read_switches(graph) == switched_on else [0.0, 0.0]
            return np.array([*origin, *z_axis, *force])

        return read

    return Reading(("wind", obj.session_uid), lambda trace: trace_wind(trace, obj), reader)


def _sample_shape(
    sampler: Sampler, scene: Scene, obj: Object, first: int, last: int
) -> Job[Callable[[Array], FieldShape]]:
    reader = PropertyReader(sampler, scene, obj, [f"field.{name}" for name in _SHAPE_SETTINGS])
    # The wind may outlive the object, so it keeps numbers only.
    properties: Any = bpy.types.FieldSettings.bl_rna.properties
    items = {
        (name, item.identifier): item.value
        for name in ("shape", "z_direction", "falloff_type")
        for item in properties[name].enum_items
    }
    to_shape = functools.partial(_field_shape, items)
    if reader.constant is not None:
        shape = to_shape(reader.constant[None])
        return lambda _: shape
    settings = yield from reader.over_time(first, last)
    return lambda frames: to_shape(settings(frames))


def _field_shape(enum_items: dict[tuple[str, str], int], rows: Array) -> FieldShape:
    values = dict(zip(_SHAPE_SETTINGS, rows.T[:, :, None, None], strict=True))

    def is_set_to(name: str, item: str) -> Array:
        return np.asarray(np.rint(values[name]) == enum_items[name, item])

    def if_used(toggle: str, name: str, otherwise: float) -> Array:
        return np.where(values[toggle] > 0.5, values[name], otherwise)

    is_sphere = is_set_to("falloff_type", "SPHERE")
    return FieldShape(
        side=1.0 * is_set_to("z_direction", "POSITIVE") - is_set_to("z_direction", "NEGATIVE"),
        from_plane=is_set_to("shape", "PLANE") | ~is_sphere,
        from_axis=is_set_to("shape", "LINE") & is_sphere,
        is_cone=is_set_to("falloff_type", "CONE"),
        falloff=Falloff(
            values["falloff_power"],
            if_used("use_min_distance", "distance_min", 0.0),
            if_used("use_max_distance", "distance_max", np.inf),
        ),
        radial=Falloff(
            np.where(is_sphere, 0.0, values["radial_falloff"]),
            if_used("use_radial_min", "radial_min", 0.0),
            np.where(is_sphere, np.inf, if_used("use_radial_max", "radial_max", np.inf)),
        ),
    )


def _remark_on_unused_settings(obj: Any) -> None:
    if obj.field.shape in {"SURFACE", "POINTS"}:
        remark(f'The wind "{obj.name}" blows along its own Z here, as if its Shape were Point.')
    if obj.field.use_absorption:
        remark(f'The Absorption of the wind "{obj.name}" is not used, so nothing gives shelter.')
