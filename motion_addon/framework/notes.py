"""Sentences, and parts of them, that the notes of several effects share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

# A smaller seam is rounding.
_VISIBLE_SEAM = 1e-4
_MAX_LISTED = 6
_MAX_NAMED = 3


def seam_notes(report: Mapping[str, Any], size: float = 1.0) -> list[str]:
    seam = report.get("seam", 0.0)
    if seam < _VISIBLE_SEAM * size:
        return []
    if report.get("open"):
        return [f"The ends do not come back to their start, so the loop jumps by {seam:.2g} units."]
    return [f"The loop did not close by itself: a gap of {seam:.2g} units was blended away."]


def listed_names(names: Sequence[str]) -> str:
    shown = ", ".join(f'"{name}"' for name in names[:_MAX_NAMED])
    more = len(names) - _MAX_NAMED
    return f"{shown} and {more:,} more" if more > 0 else shown


def listed_frames(ranges: Sequence[Sequence[int]]) -> str:
    parts = [f"{first} to {last}" if last > first else f"{first}" for first, last in ranges]
    more = " and more" if len(parts) > _MAX_LISTED else ""
    is_one = len(ranges) == 1 and ranges[0][0] == ranges[0][1]
    return f"{'frame' if is_one else 'frames'} {', '.join(parts[:_MAX_LISTED])}{more}"
