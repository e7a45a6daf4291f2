"""Keep the user's shape keys on a curve: each keeps its offset from the basis."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...blender.animation.transfer import add_shape_keys_like
from ...blender.geometry.holders import holder_of
from ...blender.transaction import Transaction
from ...core.geometry.vectors import Array
from .point_drivers import POINT_VECTORS
from .renumbering import Renumbering

_POINT_VALUES = ("tilt", "radius")


def move_basis(curve: Any, vectors: Array, is_fixed: Array) -> None:
    """Give the basis the first spline's new vectors, except for those that drivers set."""
    if curve.shape_keys is None:
        return
    basis = _read(curve.shape_keys.reference_key, len(vectors))
    shift = np.where(is_fixed, vectors.astype(np.float32) - basis, 0.0)
    for block in curve.shape_keys.key_blocks:
        _write(block, _read(block, len(vectors)) + shift)


def clear(curve: Any) -> None:
    if curve.shape_keys:
        session_uid = curve.shape_keys.session_uid
        with holder_of(curve) as holder:
            holder.shape_key_clear()
        # Blender leaves the keys of a copied curve behind, with no owner.
        bpy.data.batch_remove(
            [key for key in bpy.data.shape_keys if key.session_uid == session_uid]
        )


def rebuild(
    tx: Transaction, host: Any, curve: Any, vectors: Array, renumbering: Renumbering
) -> None:
    """Make the host's shape keys again on `curve`, whose first spline has other points."""
    old = host.data.shape_keys
    if old is None:
        return
    add_shape_keys_like(tx, host.data, curve)
    old_count = len(renumbering.new_indices)
    for source, target in zip(old.key_blocks, curve.shape_keys.key_blocks, strict=True):
        if old_count:
            _resample(source, old.reference_key, target, vectors, renumbering.new_indices)
        for before, after in zip(source.data[old_count:], target.data[len(vectors) :], strict=True):
            for name in (*POINT_VECTORS, *_POINT_VALUES):
                if hasattr(before, name):
                    setattr(after, name, getattr(before, name))


def _resample(source: Any, basis: Any, target: Any, vectors: Array, indices: list[int]) -> None:
    """Interpolate the offsets of `source` between the knots that its points have become."""
    order = np.argsort(indices, kind="stable")

    def resampled(offsets: Array) -> Array:
        columns = offsets[order].reshape(len(order), -1).T
        knots = np.arange(len(vectors))
        return np.transpose([np.interp(knots, np.sort(indices), column) for column in columns])

    count = len(indices)
    offsets = resampled(_read(source, count) - _read(basis, count))
    _write(target, vectors + offsets.reshape(vectors.shape))
    for name in _POINT_VALUES:
        own, base = (
            np.array([getattr(p, name) for p in block.data[:count]]) for block in (source, basis)
        )
        for point, offset in zip(target.data, resampled(own - base)[:, 0], strict=False):
            setattr(point, name, getattr(point, name) + offset)


# Points are read and written one by one, since a key that mixes spline types has no bulk access.


def _read(block: Any, count: int) -> Array:
    """The vectors of the first points. A poly point stands in for its missing handles."""
    points = block.data[:count]
    return np.array([[getattr(p, name, p.co)[:] for name in POINT_VECTORS] for p in points])


def _write(block: Any, vectors: Array) -> None:
    for point, row in zip(block.data, vectors.tolist(), strict=False):
        for name, vector in zip(POINT_VECTORS, row, strict=True):
            setattr(point, name, vector)
