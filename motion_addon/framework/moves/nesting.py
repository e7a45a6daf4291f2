"""Objects of one effect that take each other along, as a parent does its child.

Such a child must move once. It either gets no layer and rides on its parent, or it gets a layer
that cancels what its parent's layer does to it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from bpy.types import Object

from ...blender.animation import drivers
from ...blender.animation.keys import all_played_curves
from ...blender.animation.object_layers import is_helper

_FOLLOWING = {"ARMATURE", "CHILD_OF", "COPY_LOCATION", "COPY_ROTATION", "COPY_TRANSFORMS"}
_CHILD_OF_CHANNELS = [f"use_{part}_{axis}" for part in ("location", "rotation") for axis in "xyz"]


def without_riders(objects: Sequence[Object]) -> list[Object]:
    """Those that no other one of them carries, wholly and at all times."""
    riders = _nested(objects, _carriers)
    return [obj for obj in objects if obj not in riders]


def followers(objects: Sequence[Object]) -> list[Object]:
    """Those that another one of them moves in any way, each listed after its leaders."""
    leaders = _nested(objects, _leaders)
    return sorted(leaders, key=lambda obj: len(leaders[obj]))


def _nested(
    objects: Sequence[Object], above: Callable[[Object], Iterator[Object]]
) -> dict[Object, set[Object]]:
    """Each object that has others of them above it, at any depth, with those others."""
    listed = set(objects)
    found = {}
    for obj in objects if len(listed) > 1 else ():
        if not (queue := list(above(obj))):
            continue
        seen = set(queue)
        for ancestor in queue:
            new = set(above(ancestor)) - seen
            seen |= new
            queue += new
        # Objects that follow each other in a cycle have no order.
        if obj not in seen and not seen.isdisjoint(listed):
            found[obj] = seen & listed
    return found


def _carriers(obj: Any) -> Iterator[Object]:
    # A single vertex passes on no rotation.
    if obj.parent and obj.parent_type != "VERTEX":
        yield obj.parent
    for constraint in obj.constraints[:]:
        if constraint.type == "CHILD_OF" and constraint.target and _is_fully_on(obj, constraint):
            yield constraint.target


def _is_fully_on(obj: Object, child_of: Any) -> bool:
    own_path = child_of.path_from_id()
    curves = [*all_played_curves(obj), *drivers.all_on(obj)]
    return (
        child_of.enabled
        and child_of.influence == 1
        and all(getattr(child_of, name) for name in _CHILD_OF_CHANNELS)
        and not any(curve.data_path.startswith(own_path) for curve in curves)
    )


def _leaders(obj: Any) -> Iterator[Object]:
    if obj.parent:
        yield obj.parent
    for constraint in obj.constraints[:]:
        if constraint.type in _FOLLOWING:
            targets = (link.target for link in getattr(constraint, "targets", [constraint]))
            yield from (target for target in targets if target and not is_helper(target))
