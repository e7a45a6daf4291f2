"""Where a layer belongs among the user's own constraints, which never change their order.

A layer's *slot* is the number of the user's constraints that apply before it. A layer that takes
its object elsewhere goes before the constraints that aim or ground the object, so that they act on
where it has got to. Any other layer, such as a spring, works on the finished pose and goes last.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

# Their result depends on where the object is, or which way it faces, when they apply.
_CORRECTING = {
    "CLAMP_TO",
    "DAMPED_TRACK",
    "FLOOR",
    "LIMIT_DISTANCE",
    "LIMIT_LOCATION",
    "LIMIT_ROTATION",
    "LOCKED_TRACK",
    "SHRINKWRAP",
    "STRETCH_TO",
    "TRACK_TO",
}
# They leave the location alone. Like keys, they go first if the order allows it.
_IN_PLACE = {"COPY_ROTATION", "COPY_SCALE", "LIMIT_SCALE", "MAINTAIN_VOLUME"}


def is_placing(constraint_type: str) -> bool:
    """Whether it gives the object a location, as Child Of does, so that a move must add to it."""
    return constraint_type not in _CORRECTING and constraint_type not in _IN_PLACE


def default_slot(types: Sequence[str], *, travels: bool) -> int:
    """The slot of a new layer, among constraints of these types."""
    placed = max((index + 1 for index, name in enumerate(types) if is_placing(name)), default=0)
    return _advanced(types, placed, travels=travels)


def next_slot(types: Sequence[str], slot: int, known: Sequence[str], *, travels: bool) -> int:
    """The slot that a bake gives to a layer. `known` are the types that the last bake found.

    Blender adds new constraints at the end, so the layer moves past those that belong before it. A
    known constraint that follows the layer was put there on purpose, and the order stays.
    """
    added = Counter(types) - Counter(known)
    if Counter(types[slot:]) <= added:
        return _advanced(types, slot, travels=travels)
    return slot


def _advanced(types: Sequence[str], slot: int, *, travels: bool) -> int:
    while slot < len(types) and not (travels and types[slot] in _CORRECTING):
        slot += 1
    return slot
