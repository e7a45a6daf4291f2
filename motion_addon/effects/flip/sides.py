"""The objects that turn: each card itself, or its separate back and front."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from bpy.types import Object

from ...blender.animation import object_layers
from ...blender.data.objects import children_by_parent
from ...core.animation.stagger import natural_key
from ...framework.moves.starts import Timetable
from ...framework.results.marks import rides_on_its_parent
from .settings import FlipSettings

HIDES = "motion_hides"
"""On a swap's helper: whether its object is hidden afterwards."""


class Side(NamedTuple):
    obj: Object
    card: Object
    start: float
    swap: str = ""
    """OUT for the side that disappears, IN for the side that appears, or empty for a solid card."""


def sides_of(settings: FlipSettings, table: Timetable) -> list[Side]:
    """The objects that turn. In a swap, a card that lacks a back or a front is left out."""
    timed = zip(table.objects, table.starts.tolist(), strict=True)
    if settings.style == "SOLID":
        return [Side(card, card, start) for card, start in timed]
    fronts = dict(zip(settings.objects, settings.fronts, strict=False))
    children = children_by_parent()
    swaps = ("IN", "OUT") if settings.reverse else ("OUT", "IN")
    sides = []
    for card, start in timed:
        pair = [card, fronts.get(card)] if settings.fronts else held_by(card, children)
        if len(pair) == 2 and all(pair):
            sides += [Side(o, card, start, swap) for o, swap in zip(pair, swaps, strict=True) if o]
    return sides


def held_by(card: Object, children: dict[Object, list[Object]]) -> list[Any]:
    return back_first([child for child in children.get(card, ()) if not rides_on_its_parent(child)])


def back_first(objects: Sequence[Object]) -> list[Object]:
    """Sorted by name, with a name that says "back" first, and "front" or "face" last."""

    def order(obj: Object) -> tuple[int, list[Any]]:
        name = obj.name.lower()
        return ("front" in name or "face" in name) - ("back" in name), natural_key(obj.name)

    return sorted(objects, key=order)


def was_hidden(side: Side, own: set[Object]) -> bool:
    """Whether an earlier swap has hidden the object by the time that this flip starts."""
    marks = [
        layer.target[HIDES]
        for layer in object_layers.moves_on(side.obj)
        if HIDES in layer.target
        and layer.enabled
        and layer.target not in own
        and object_layers.order_of(layer) <= side.start
    ]
    return bool(marks and marks[-1])


def idle_frames(
    side: Side, end: float, scene_frames: tuple[int, int], own: set[Object], *, reverse: bool
) -> tuple[float, float]:
    """The frames in which a card may sway: it lies unflipped, and no other move is under way."""
    moves = [
        m for o in {side.obj, side.card} for m in object_layers.moves_on(o) if m.target not in own
    ]
    earlier = [move for move in moves if object_layers.order_of(move) <= side.start]
    if not reverse:
        return max([scene_frames[0], *map(object_layers.end_of, earlier)]), side.start
    following = min(
        (m for m in moves if m not in earlier), key=object_layers.order_of, default=None
    )
    if following is None:
        return end, scene_frames[1]
    if object_layers.kind_of(following) == "FLIP":
        # The frames before a flip are left to that flip's own sway.
        return end, end
    return end, object_layers.order_of(following)
