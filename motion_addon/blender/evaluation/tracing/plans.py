"""How to read the properties that count of one RNA type, worked out once for each type."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

import bpy

from ... import compat
from . import relevance
from .digest import Table

# For a pointer to an object, the property that may name a bone in it.
_BONE_FIELDS = {
    "target": "subtarget",
    "object": "subtarget",
    "pole_target": "pole_subtarget",
    "space_object": "space_subtarget",
    "object_from": "bone_from",
    "object_to": "bone_to",
    "texture_coords_object": "texture_coords_bone",
    "mask_tex_map_object": "mask_tex_map_bone",
}
# Newer versions turn node properties into sockets, whose defaults Python cannot read.
_NODE_TYPES = {"Node", "NodeTree", "NodeTreeInterfaceItem"}


class Plan:
    """A struct's row holds its values, and then an entry for each pointer and collection."""

    def __init__(self, rna: Any, properties: Sequence[Any]) -> None:
        names = {prop.identifier for prop in properties}
        bone_fields = {key: name for key, name in _BONE_FIELDS.items() if {key, name} <= names}
        pointers = [prop.identifier for prop in properties if prop.type == "POINTER"]
        self.pointers = [(name, bone_fields.get(name)) for name in pointers]
        self.collections = [prop.identifier for prop in properties if prop.type == "COLLECTION"]
        others = {*pointers, *self.collections, *bone_fields.values()}
        values = [prop for prop in properties if prop.identifier not in others]
        self.places = {prop.identifier: place for place, prop in enumerate(values)}
        self._get = _getter(list(self.places))
        converters = enumerate(map(_converter, values))
        self._converters = [(place, convert) for place, convert in converters if convert]
        neutral = {} if _NODE_TYPES & {*relevance.lineage(rna)} else _neutral_values(rna, values)
        self.table = Table(rna.identifier, (*self.places, *pointers, *self.collections), neutral)

    def values(self, struct: Any) -> list[Any]:
        values = list(self._get(struct))
        for place, convert in self._converters:
            values[place] = convert(values[place])
        return values


@functools.cache
def plan_of(struct_type: Any, only: str = "*", skip: str = "") -> Plan:
    """`only` and `skip` are patterns of names, separated by spaces."""
    rna = struct_type.bl_rna
    chosen = [
        prop
        for prop in rna.properties
        if relevance.fits(prop.identifier, only)
        and not relevance.fits(prop.identifier, skip)
        and relevance.counts(rna, prop)
    ]
    return Plan(rna, chosen)


def plain(value: Any) -> Any:
    """Any property's value, as numbers, text and tuples. A struct gives None."""
    if isinstance(value, str | bytes | int | float):
        return value
    if isinstance(value, set):
        return tuple(sorted(value))
    if hasattr(value, "to_dict"):
        return tuple((key, plain(item)) for key, item in sorted(value.items()))
    if hasattr(value, "__len__") and not isinstance(value, bpy.types.bpy_prop_collection):
        return tuple(map(plain, value))
    return None


def _getter(names: Sequence[str]) -> Callable[[Any], Sequence[Any]]:
    if len(names) > 1:
        return operator.attrgetter(*names)
    return lambda struct: [getattr(struct, name) for name in names]


def _converter(prop: Any) -> Callable[[Any], Any] | None:
    """A quick way to what `plain` gives, or None if the value is plain as it is."""
    if getattr(prop, "is_array", False):
        return _matrix_rows if prop.array_dimensions[1] else operator.itemgetter(slice(None))
    if prop.type == "ENUM" and prop.is_enum_flag:
        return plain
    is_path = prop.type == "STRING" and prop.subtype in {"FILE_PATH", "DIR_PATH"}
    return _file_name if is_path else None


def _matrix_rows(matrix: Any) -> Any:
    return tuple([row[:] for row in matrix])


def _file_name(path: str) -> str:
    """The folders are left out, since Save As and moving a project change them."""
    return re.split(r"[/\\]", path)[-1]


def _neutral_values(rna: Any, properties: Sequence[Any]) -> dict[str, object]:
    defaults = {prop.identifier: _default(prop) for prop in properties}
    return defaults | compat.SET_ON_UPGRADE.get(rna.identifier, {})


def _default(prop: Any) -> object:
    if prop.type == "ENUM" and prop.is_enum_flag:
        return plain(prop.default_flag)
    return plain(prop.default_array if getattr(prop, "is_array", False) else prop.default)
