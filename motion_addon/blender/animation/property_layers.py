"""Layers on keyed numbers: a driver replaces the value with one that a helper has keyed.

A library override cannot add a driver to those of its library, nor remove one. There the library's
driver is aimed at a local helper instead, and is muted while there is none.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
from bpy.types import ID, FCurve, Object

from ...core.jobs import unpausable
from ..data import data_paths
from ..data.overrides import reference_of
from ..transaction import Transaction
from . import drivers
from .keys import all_played_curves

VALUES = "motion_values"
"""The helper's custom property: an array with one element for each index of the number."""
_VARIABLE = "value"


class KeyedProperty(NamedTuple):
    data: Any
    """The data-block whose animation data holds the keys."""
    path: str
    component: int | None
    """The index into an array property. None for a scalar, and for a whole array."""
    is_array: bool
    lead: str
    """The path to `data` from the root data-block that `find` was given."""

    @property
    def whole_path(self) -> str:
        path = data_paths.joined(self.lead, self.path)
        return path if self.component is None else f"{path}[{self.component}]"

    def keyed_indices(self) -> list[int]:
        curves = [c for c in all_played_curves(self.data) if c.data_path == self.path]
        keyed = {curve.array_index for curve in curves if not curve.is_empty}
        if available := library_indices(self.data, self.path):
            keyed &= available
        return sorted(keyed if self.component is None else keyed & {self.component})

    def path_of(self, index: int) -> str:
        return f"{self.path}[{index}]" if self.is_array else self.path


def locate(root: ID, data_path: str) -> tuple[ID, str, str]:
    """The data-block that a path leads into, the path to that block, and the path within it."""
    data, rest = data_paths.within_its_id(root, data_path)
    return data, data_path.removesuffix(rest).removesuffix("."), rest


def find(root: ID, data_path: str) -> KeyedProperty | None:
    data, lead, rest = locate(root, data_path)
    path, index = data_paths.without_index(rest)
    try:
        value: Any = data.path_resolve(rest)
        struct, name = data_paths.owner_and_name(data, path)
        head = "" if isinstance(struct, ID) else struct.path_from_id()
    except (ValueError, AttributeError):
        return None
    is_whole_array = hasattr(value, "__len__") and not isinstance(value, str)
    first = next(iter(value), None) if is_whole_array else value
    if isinstance(first, bool) or not isinstance(first, int | float):
        return None
    tail = f'["{bpy.utils.escape_identifier(name)}"]' if data_paths.is_custom(path) else name
    return KeyedProperty(
        data, data_paths.joined(head, tail), index, is_whole_array or index is not None, lead
    )


def drivers_reading(data: Any, helper: Object | None) -> list[Any]:
    """The drivers on this data that play the helper's keys, or for None a deleted helper's."""
    found = [curve for curve in drivers.all_on(data) if reads(curve, helper)]
    return found if helper else [curve for curve in found if not is_from_library(data, curve)]


def library_indices(data: Any, path: str) -> set[int]:
    """Those of an override's number on which its library has a layer."""
    curves = drivers.all_on(reference_of(data))
    return {curve.array_index for curve in curves if path_of(curve) == path and is_layer(curve)}


def is_from_library(data: Any, curve: Any) -> bool:
    return curve.array_index in library_indices(data, path_of(curve))


def aim_library_driver(curve: Any, helper: Object | None) -> None:
    curve.driver.variables[0].targets[0].id = helper
    curve.mute = helper is None
    curve.id_data.update_tag()


def driven_channels(data: Any, helper: Object | None) -> list[tuple[str, int]]:
    """The data path and array index of each driver that plays the helper's keys."""
    return sorted((path_of(curve), curve.array_index) for curve in drivers_reading(data, helper))


def holders(helper: Object) -> list[Any]:
    """Every data-block that has a driver which plays the helper's keys."""
    return holders_among(bpy.data.user_map(subset=[helper])[helper], helper)


def holders_among(users: set[ID], helper: Object) -> list[Any]:
    within = [data for user in users for data in (user, getattr(user, "node_tree", None))]
    return [data for data in within if drivers_reading(data, helper)]


def attach(tx: Transaction, number: KeyedProperty, helper: Object) -> None:
    """Drive the number's keyed indices, and nothing else, from the helper."""
    is_attached = bool(drivers_reading(number.data, helper))
    affected = {number.data} if is_attached else {number.data, *holders(helper)}
    for data in affected:
        retire(tx, data, helper)
    _drive(number.data, helper, [(number.path, index) for index in number.keyed_indices()])


def retire(tx: Transaction, data: Any, helper: Object) -> None:
    old = detach(data, helper)
    tx.on_rollback(functools.partial(_replace, data, helper, old))


def detach(data: Any, helper: Object | None) -> list[tuple[str, int]]:
    """Remove the helper's drivers, and return the (path, index) pairs that they drove.

    Muting them is not enough: see `drivers.park`.
    """
    places = driven_channels(data, helper)
    for curve in drivers_reading(data, helper):
        if is_from_library(data, curve):
            aim_library_driver(curve, None)
        else:
            drivers.remove(data, curve)
    return places


def repoint(data: Any, old: Object, new: Object) -> None:
    for curve in drivers_reading(data, old):
        curve.driver.variables[0].targets[0].id = new


@contextmanager
def detached(data: Any, helper: Object) -> Iterator[None]:
    places = detach(data, helper)
    try:
        with unpausable():
            yield
    finally:
        _drive(data, helper, places)


def detach_edited(tx: Transaction, data: Any, helper: Object) -> None:
    """Remove the drivers that the user has edited or muted. A rollback restores them whole."""
    edited = [curve for curve in drivers_reading(data, helper) if curve.mute or is_edited(curve)]
    edited = [curve for curve in edited if not is_from_library(data, curve)]
    if not edited:
        return
    # Only another data-block can hold a copy of a driver.
    holder: Any = tx.new(bpy.data.objects.new("Motion Drivers", None))
    copies = [holder.animation_data_create().drivers.from_existing(src_driver=c) for c in edited]

    def restore() -> None:
        for copy in copies:
            curve = data.animation_data_create().drivers.from_existing(src_driver=copy)
            curve.driver.variables[0].targets[0].id = helper

    # So that the holder does not count among the helper's readers.
    repoint(holder, helper, holder)
    for curve in edited:
        drivers.remove(data, curve)
    tx.on_rollback(restore)
    tx.on_commit(lambda: bpy.data.objects.remove(holder))


def is_edited(curve: Any) -> bool:
    """Whether one of the helper's drivers no longer passes its value on unchanged."""
    if is_from_library(curve.id_data, curve):
        return False
    driver = curve.driver
    (variable,) = driver.variables
    found = driver.type, driver.expression, variable.name, variable.type
    return (
        found != ("SCRIPTED", _VARIABLE, _VARIABLE, "SINGLE_PROP")
        or variable.targets[0].data_path != _source_path(curve.array_index)
        or bool(curve.keyframe_points or curve.modifiers)
    )


def _replace(data: Any, helper: Object, places: list[tuple[str, int]]) -> None:
    detach(data, helper)
    _drive(data, helper, places)


def _source_path(index: int) -> str:
    return f'["{VALUES}"][{index}]'


def _drive(data: Any, helper: Object, places: list[tuple[str, int]]) -> None:
    has_other_drivers = bool(drivers.all_on(data))
    from_library = {
        (path_of(curve), curve.array_index): curve
        for curve in drivers.all_on(data)
        if is_from_library(data, curve)
    }
    for path, index in places:
        if (path, index) in from_library:
            aim_library_driver(from_library[path, index], helper)
            continue
        is_array = hasattr(data.path_resolve(path), "__len__")
        source = drivers.Property(helper, _source_path(index))
        curve = drivers.drive(data, path, index if is_array else -1, _VARIABLE, value=source)
        if has_other_drivers and data_paths.is_custom(path):
            drivers.wait_for_others(curve)


def path_of(curve: FCurve) -> str:
    """The driver's path without the dot that `drivers.wait_for_others` appends."""
    return curve.data_path.removesuffix(".")


def is_layer(curve: Any) -> bool:
    variables = curve.driver.variables
    return len(variables) == 1 and VALUES in variables[0].targets[0].data_path


def helper_of(layer: Any) -> Any:
    return layer.driver.variables[0].targets[0].id


def reads(curve: Any, helper: Object | None) -> bool:
    return is_layer(curve) and helper_of(curve) == helper
