"""A setting that is a list of events, which the panel can edit one by one."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any, TypeAlias

import bpy
import numpy as np

from ...blender.data.bulk import read, write
from ...core.errors import MotionError
from ...framework.base import Event
from ...framework.declarations.arguments import FloatLike, VectorLike
from ...framework.declarations.specs import (
    LAST_FRAME,
    MAX_DISTANCE,
    Plain,
    Position,
    as_position,
    as_stored,
    listed,
)

EventRow: TypeAlias = tuple[float, Position, Position]
"""The frame, the position and the normal."""
EventLike: TypeAlias = (
    tuple[FloatLike, VectorLike] | tuple[FloatLike, VectorLike, VectorLike] | Event | list[Any]
)
"""An event as a script gives it. The normal may be left out."""

_UP = 0.0, 0.0, 1.0


@dataclass(frozen=True)
class EventList(Plain):
    max_count: int

    has_widget = False

    def accepted_type(self) -> str:
        return "Iterable[EventLike]"

    def stored_type(self) -> str:
        return "tuple[EventRow, ...]"

    def clean(self, name: str, value: Any) -> tuple[EventRow, ...]:
        items = listed(name, value, self.max_count)
        return tuple(_event(f"{name}[{index}]", item) for index, item in enumerate(items))

    def item_properties(self, **options: Any) -> dict[str, Any]:
        vector: Any = bpy.props.FloatVectorProperty
        number: Any = bpy.props.FloatProperty
        return {
            "frame": number(
                name="Frame",
                description="The frame of the burst",
                min=-LAST_FRAME,
                max=LAST_FRAME,
                step=100,
                precision=1,
                **options,
            ),
            "position": vector(
                name="Position",
                description="The position of the burst",
                subtype="TRANSLATION",
                **options,
            ),
            "normal": vector(
                name="Normal",
                description="The direction of the burst",
                subtype="XYZ",
                default=_UP,
                **options,
            ),
        }

    def property(self, **options: Any) -> Any:
        return bpy.props.CollectionProperty(name=self.label, type=options["item_type"])

    def from_property(self, value: Any) -> tuple[EventRow, ...]:
        columns = read(value, "frame"), read(value, "position", 3), read(value, "normal", 3)
        return tuple(
            (as_stored(frame), as_position(position), as_position(normal))
            for frame, position, normal in zip(*columns, strict=True)
        )

    def store(self, entries: Any, events: tuple[EventRow, ...]) -> None:
        for index, name in enumerate(("frame", "position", "normal")):
            write(entries, name, np.array([event[index] for event in events]))


def _event(name: str, value: Any) -> EventRow:
    items = list(value)[:3] if isinstance(value, tuple | list) else []
    try:
        frame, position, normal = [*items, _UP] if len(items) == 2 else items
        vectors = np.array([position, normal], dtype=float)
        is_valid_frame = isinstance(frame, numbers.Real) and abs(float(frame)) <= LAST_FRAME
    except (TypeError, ValueError, OverflowError):
        is_valid_frame = False
    if not (is_valid_frame and vectors.shape == (2, 3) and np.all(np.abs(vectors) <= MAX_DISTANCE)):
        raise MotionError(
            f"{name} must be (frame, position) or (frame, position, normal), with finite "
            f"vectors of 3 numbers, not {value!r}."
        )
    return as_stored(frame), as_position(vectors[0]), as_position(vectors[1])
