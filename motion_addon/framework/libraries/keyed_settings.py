"""The keys and drivers on an effect's settings, which a shot inherits with their values."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any

from bpy.types import ID, Object

from ...blender import compat
from ...blender.animation import drivers
from ...blender.animation.actions import copy_for_bake
from ...blender.animation.copying import copy_keys
from ...blender.data.overrides import as_linked
from ...blender.transaction import Transaction
from ..storage.record_schema import ATTRIBUTE


def animated_names(host: Object) -> set[str]:
    return {curve.data_path.rpartition(".")[2] for curve in (*_keys(host), *_drivers(host))}


def signature(host: Object, *, with_keys: bool = True) -> str:
    """Equal for a library's host and for a host that `copy` has made like it."""
    keys = [
        (curve.data_path, [(*key.co, key.interpolation) for key in curve.keyframe_points])
        for curve in (_keys(host) if with_keys else ())
    ]
    driven = [
        (c.data_path, c.driver.type, c.driver.expression, list(map(_aim, _targets(c))))
        for c in _drivers(host)
    ]
    return hashlib.sha256(repr((keys, driven)).encode()).hexdigest() if keys or driven else ""


def copy(
    tx: Transaction, source: Object, host: Any, in_shot: Callable[[ID], Any], *, with_keys: bool
) -> None:
    """`in_shot` gives the shot's counterpart of data that a driver reads."""
    for curve in _drivers(host):
        drivers.remove(host, curve)
    for curve in _drivers(source):
        for target in _targets(
            host.animation_data_create().drivers.from_existing(src_driver=curve)
        ):
            if target.id:
                target.id = in_shot(target.id) or target.id
    wanted = _keys(source) if with_keys else []
    if wanted or _keys(host):
        copy_for_bake(tx, host)
        curves = compat.editable_channels(host.animation_data).fcurves
        for curve in _keys(host):
            curves.remove(curve)
        for curve in wanted:
            copy_keys(curve, curves.new(curve.data_path, index=curve.array_index))


def _keys(host: Object) -> list[Any]:
    curves = compat.played_curves(host.animation_data)
    return [curve for curve in curves if curve.data_path.startswith(ATTRIBUTE)]


def _drivers(host: Object) -> list[Any]:
    return [curve for curve in drivers.all_on(host) if curve.data_path.startswith(ATTRIBUTE)]


def _targets(curve: Any) -> list[Any]:
    return [target for variable in curve.driver.variables for target in variable.targets]


def _aim(target: Any) -> tuple[str, ...]:
    name = as_linked(target.id).name if target.id else ""
    return name, target.data_path, target.bone_target, target.transform_type
