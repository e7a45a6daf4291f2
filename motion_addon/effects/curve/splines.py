"""Read and write the baked spline, which is the curve's first. All else on the curve is kept."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ...blender.animation import drivers
from ...blender.animation.keys import all_played_curves
from ...blender.data.bulk import read, write
from ...blender.transaction import Transaction
from ...core.curve.control_points import KNOT
from ...core.geometry.vectors import Array
from . import shape_keys
from .point_drivers import POINT_VECTOR_PATH, POINT_VECTORS
from .renumbering import Renumbering

HANDLE_TYPES = ("handle_left_type", "handle_right_type")
_FREE = 0
# What the user may set on each point, and a bake keeps.
_POINT_VALUES = ("tilt", "radius", "weight_softbody")
_SPLINE_PROPERTY = re.compile(r"use_|order_|resolution_|material_index|\w+_interpolation")


def read_vectors(spline: Any) -> Array:
    """As in `core.curve.control_points`."""
    return np.stack([read(spline.bezier_points, name, 3) for name in POINT_VECTORS], axis=1)


def animated_vectors(curve: Any) -> Array:
    """Which numbers of the first spline's vectors are keyed or driven."""
    flags = np.zeros((len(curve.splines[0].bezier_points), len(POINT_VECTORS), 3), dtype=bool)
    for channel in [*all_played_curves(curve), *drivers.all_on(curve)]:
        match = POINT_VECTOR_PATH.fullmatch(channel.data_path)
        if match and int(match["knot"]) < len(flags) and channel.array_index < 3:
            flags[int(match["knot"]), POINT_VECTORS.index(match["name"]), channel.array_index] = (
                True
            )
    return flags


def write_spline(
    tx: Transaction,
    host: Any,
    curve: Any,
    vectors: Array,
    *,
    cyclic: bool,
    is_fixed: Array,
    has_spline: bool,
) -> None:
    """Write to `curve`, a new copy of the host's data.

    `is_fixed` marks the numbers that no driver will set. Unless the curve `has_spline` from an
    earlier bake, the new one goes in front of all that are there.
    """
    old = host.data
    baked = old.splines[0] if has_spline else None
    if baked and len(baked.bezier_points) == len(vectors):
        _write_vectors(curve.splines[0], vectors, cyclic)
        shape_keys.move_basis(curve, vectors, is_fixed)
        return
    # Blender can neither remove a spline's points nor reorder splines, so all are made again.
    shape_keys.clear(curve)
    curve.splines.clear()
    spline = curve.splines.new("BEZIER")
    spline.bezier_points.add(len(vectors) - 1)
    if baked:
        _copy_properties(baked, spline)
        _resample_values(baked, spline)
    _write_vectors(spline, vectors, cyclic)
    for further in old.splines[1:] if baked else old.splines:
        _copy_spline(further, curve)
    renumbering = Renumbering(baked, vectors[:, KNOT])
    shape_keys.rebuild(tx, host, curve, vectors, renumbering)
    renumbering.apply(tx, host, curve)


def _write_vectors(spline: Any, vectors: Array, cyclic: bool) -> None:
    spline.use_cyclic_u = cyclic
    for name in HANDLE_TYPES:
        write(spline.bezier_points, name, np.full(len(vectors), _FREE), np.int32)
    for index, name in enumerate(POINT_VECTORS):
        write(spline.bezier_points, name, vectors[:, index])


def _resample_values(source: Any, target: Any) -> None:
    """Each value keeps its place between the spline's two ends."""
    places = np.linspace(0, 1, len(target.bezier_points))
    for name in _POINT_VALUES:
        values = read(source.bezier_points or source.points, name)
        resampled = np.interp(places, np.linspace(0, 1, len(values)), values)
        write(target.bezier_points, name, resampled)


def _copy_properties(source: Any, target: Any) -> None:
    for name in filter(_SPLINE_PROPERTY.match, source.bl_rna.properties.keys()):
        setattr(target, name, getattr(source, name))


def _copy_spline(source: Any, curve: Any) -> None:
    target = curve.splines.new(source.type)
    is_bezier = source.type == "BEZIER"
    old, new = (s.bezier_points if is_bezier else s.points for s in (source, target))
    new.add(len(old) - 1)
    _copy_properties(source, target)
    for name in HANDLE_TYPES if is_bezier else ():
        write(new, name, read(old, name, 1, np.int32), np.int32)
    widths = dict.fromkeys(POINT_VECTORS, 3) if is_bezier else {"co": 4}
    for name, width in (widths | dict.fromkeys(_POINT_VALUES, 1)).items():
        write(new, name, read(old, name, width))
