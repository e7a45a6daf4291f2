"""The two settings of a walk that are lists: its inputs, and its slope curve."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...blender.data.bulk import read, write
from ...core.errors import MotionError
from ...core.walk.inputs import KEYS, Entry, checked_entries
from ...framework.declarations.specs import Listing, Plain, as_stored, listed

MAX_SLOPE_POINTS = 32
_MAX_SPEED_FACTOR = 10


@dataclass(frozen=True)
class Entries(Listing):
    """Stored as JSON rows with one column for each of `KEYS`, and null where a key is left out."""

    max_count: int

    def accepted_type(self) -> str:
        return "Iterable[Mapping[str, FloatLike | BoolLike]] | Mapping[str, FloatLike | BoolLike]"

    def stored_type(self) -> str:
        return "tuple[dict[str, float], ...]"

    def clean(self, name: str, value: Any) -> tuple[Entry, ...]:
        items = listed(name, [value] if isinstance(value, Mapping) else value, self.max_count)
        return checked_entries(name, items)

    def to_property(self, value: Any) -> str:
        rows = [[entry.get(key) for key in KEYS] for entry in value]
        return json.dumps(rows, separators=(",", ":")) if rows else ""

    def from_property(self, value: Any) -> tuple[Entry, ...]:
        return tuple(
            {key: item for key, item in zip(KEYS, row, strict=True) if item is not None}
            for row in json.loads(value or "[]")
        )


@dataclass(frozen=True)
class SlopeCurve(Plain):
    """Points of (angle, speed factor), stored as a collection so that the panel can edit them."""

    has_widget = False

    def accepted_type(self) -> str:
        return "Iterable[VectorLike]"

    def stored_type(self) -> str:
        return "tuple[tuple[float, float], ...]"

    def clean(self, name: str, value: Any) -> tuple[tuple[float, float], ...]:
        items = listed(name, value, MAX_SLOPE_POINTS)
        try:
            angles, factors = np.array(items, dtype=float).reshape(len(items), 2).T
        except (TypeError, ValueError):
            angles = factors = np.array([np.nan])
        is_in_range = (factors >= 0) & (factors <= _MAX_SPEED_FACTOR)
        if not np.all(is_in_range & (np.abs(angles) <= math.pi / 2 + 1e-6)):
            raise MotionError(
                f"{name} must be pairs of (angle, speed factor), with angles in radians "
                f"from -pi/2 to pi/2, and factors from 0 to {_MAX_SPEED_FACTOR}."
            )
        return tuple(
            (as_stored(angle), as_stored(factor))
            for angle, factor in zip(angles, factors, strict=True)
        )

    def item_properties(self, **options: Any) -> dict[str, Any]:
        number: Any = bpy.props.FloatProperty
        return {
            "angle": number(
                name="Angle",
                description="The angle of the slope ahead. Downhill is negative",
                min=-math.pi / 2,
                max=math.pi / 2,
                subtype="ANGLE",
                step=100,
                **options,
            ),
            # Saved files hold the speed factor under this name.
            "share": number(
                name="Speed",
                description="The fraction of its speed that the walker keeps on this slope",
                min=0,
                max=_MAX_SPEED_FACTOR,
                soft_max=1.5,
                subtype="FACTOR",
                **options,
            ),
        }

    def property(self, **options: Any) -> Any:
        return bpy.props.CollectionProperty(name=self.label, type=options["item_type"])

    def from_property(self, value: Any) -> tuple[tuple[float, float], ...]:
        pairs = zip(read(value, "angle"), read(value, "share"), strict=True)
        return tuple((as_stored(angle), as_stored(factor)) for angle, factor in pairs)

    def store(self, entries: Any, points: Any) -> None:
        for index, name in enumerate(("angle", "share")):
            write(entries, name, np.array([point[index] for point in points]))
