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
from ...framework.specs import Listing, Plain, as_stored, listed

MAX_SLOPE_POINTS = 32
_FASTEST_SHARE = 10


@dataclass(frozen=True)
class Entries(Listing):
    """Stored as rows in the order of the keys, with null for one that is left out."""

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
    has_widget = False

    def accepted_type(self) -> str:
        return "Iterable[VectorLike]"

    def stored_type(self) -> str:
        return "tuple[tuple[float, float], ...]"

    def clean(self, name: str, value: Any) -> tuple[tuple[float, float], ...]:
        items = listed(name, value, MAX_SLOPE_POINTS)
        try:
            angles, shares = np.array(items, dtype=float).reshape(len(items), 2).T
        except (TypeError, ValueError):
            angles = shares = np.array([np.nan])
        is_share = (shares >= 0) & (shares <= _FASTEST_SHARE)
        if not np.all(is_share & (np.abs(angles) <= math.pi / 2 + 1e-6)):
            raise MotionError(
                f"{name} must be pairs of (angle, share of the speed), with angles in radians "
                f"from -pi/2 to pi/2, and shares from 0 to {_FASTEST_SHARE}."
            )
        return tuple((as_stored(a), as_stored(s)) for a, s in zip(angles, shares, strict=True))

    def item_properties(self, **options: Any) -> dict[str, Any]:
        number: Any = bpy.props.FloatProperty
        angles = {"min": -math.pi / 2, "max": math.pi / 2, "subtype": "ANGLE", "step": 100}
        shares = {"min": 0, "max": _FASTEST_SHARE, "soft_max": 1.5, "subtype": "FACTOR"}
        return {
            "angle": number(
                name="Angle",
                description="The slope ahead. Downhill is negative",
                **angles,
                **options,
            ),
            "share": number(
                name="Speed", description="The share of the speed that is left", **shares, **options
            ),
        }

    def property(self, **options: Any) -> Any:
        return bpy.props.CollectionProperty(name=self.label, type=options["item_type"])

    def from_property(self, value: Any) -> tuple[tuple[float, float], ...]:
        pairs = zip(read(value, "angle"), read(value, "share"), strict=True)
        return tuple((as_stored(angle), as_stored(share)) for angle, share in pairs)

    def store(self, entries: Any, points: Any) -> None:
        for index, name in enumerate(("angle", "share")):
            write(entries, name, np.array([point[index] for point in points]))
