"""Keep the user's shape keys on a curve: each keeps its offset from the basis."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...blender.animation.transfer import copy_animation
from ...blender.data.holders import holder_of
from ...blender.transaction import Transaction
from ...core.geometry.vectors import Array
from .point_drivers import POINT_VECTORS
from .renumbering import Renumbering

# Each end of the slider is clamped by the other, so one is set twice.
_BLOCK_PROPERTIES = (
    "interpolation",
    "mute",
    "lock_shape",
    "slider_max",
    "slider_min",
    "slider_max",
    "value",
)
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
        with holder_of(curve) as holder:
            holder.shape_key_clear()


def rebuild(
    tx: Transaction, host: Any, curve: Any, vectors: Array, renumbering: Renumbering
) -> None:
    """Make the host's shape keys again on `curve`, whose first spline has other points."""
    old = host.data.shape_keys
    if old is None:
        return
    with holder_of(curve) as holder:
        for block in old.key_blocks:
            holder.shape_key_add(name=block.name, from_mix=False)
    new = curve.shape_keys
    new.use_relative = old.use_relative
    new.eval_time = old.eval_time
    old_count = len(renumbering.new_indices)
    for source, target in zip(old.key_blocks, new.key_blocks, strict=True):
        for name in _BLOCK_PROPERTIES:
            setattr(target, name, getattr(source, name))
        target.relative_key = new.key_blocks[source.relative_key.name]
        if old_count:
            _resample(source, old.reference_key, target, vectors, renumbering.new_indices)
        for before, after in zip(source.data[old_count:], target.data[len(vectors) :], strict=True):
            for name in (*POINT_VECTORS, *_POINT_VALUES):
                if hasattr(before, name):
                    setattr(after, name, getattr(before, name))
    copy_animation(old, new)
    if old.animation_data and old.animation_data.nla_tracks:
        tx.discard(f'the NLA tracks of the shape keys of "{host.name}"')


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
