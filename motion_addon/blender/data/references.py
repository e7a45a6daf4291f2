"""The objects that some data points at, through constraints, modifiers and drivers."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from bpy.types import Object

from ..animation.visibility import is_cued

OWN_PREFIX = "Motion "
"""Begins the name of each constraint that an effect has put on an object of the user's."""


def constraints_of(obj: Any) -> Iterator[tuple[Any, Any]]:
    """Each constraint of an object and of its bones, after the object or the bone that has it."""
    for holder in (obj, *(obj.pose.bones if obj.pose else ())):
        yield from ((holder, constraint) for constraint in holder.constraints)


def targets_of(struct: Any) -> Iterator[Object]:
    """The objects that a constraint or a modifier points at."""
    for item in (struct, *getattr(struct, "targets", ())):
        item_type: Any = type(item)
        yield from filter(None, (getattr(item, name) for name in _object_pointers(item_type)))


def driver_targets(data: Any) -> Iterator[tuple[Object, str]]:
    """Each object that the data's drivers read, with the data path, if they read one.

    The drivers of cues are left out, since they are no work of the user's.
    """
    animation = getattr(data, "animation_data", None)
    for curve in animation.drivers if animation else ():
        for variable in () if is_cued(curve) else curve.driver.variables:
            for target in variable.targets:
                if isinstance(target.id, Object):
                    yield target.id, target.data_path


@functools.cache
def _object_pointers(struct_type: Any) -> list[str]:
    pointers = [prop for prop in struct_type.bl_rna.properties if prop.type == "POINTER"]
    return [prop.identifier for prop in pointers if prop.fixed_type.identifier == "Object"]
