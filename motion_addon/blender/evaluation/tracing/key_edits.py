"""Which frames an edit of a curve's keys can affect."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ....core.geometry.vectors import Array

ALL_FRAMES = -math.inf, math.inf
# Those of `animation.curve_contents` with keys: six for a key and its handles, its interpolation,
# and four for an easing equation.
_COLUMNS = 11


def changed_frames(old: list[Any], new: list[Any]) -> tuple[float, float] | None:
    """The first and last frame at which two `curve_contents` may differ, or None if at none.

    Between two keys, a curve depends on those two alone. Handles that Blender has moved on account
    of an edit nearby count as edited.
    """
    if len(old) == len(new) and all(map(np.array_equal, old, new)):
        return None
    before, after = _keys(old), _keys(new)
    if old[0] != new[0] or before is None or after is None:
        return ALL_FRAMES
    leading, trailing = _same_rows(before, after), _same_rows(before[::-1], after[::-1])
    # A linear extrapolation may go through the second key too.
    needed = 2 if old[0] == "LINEAR" else 1
    first = float(before[leading - 1, 0]) if leading >= needed else -math.inf
    last = float(before[-trailing, 0]) if trailing >= needed else math.inf
    return first, last


def _keys(contents: list[Any]) -> Array | None:
    """A row for each key, starting with its frame. None without keys, or if they are unsorted."""
    _, places, *settings = contents
    if not settings:
        return None
    rows = np.column_stack([*places.reshape(3, -1, 2), *settings])
    rows = np.pad(rows, ((0, 0), (0, _COLUMNS - rows.shape[1])))
    return rows if np.all(np.diff(rows[:, 0]) > 0) else None


def _same_rows(a: Array, b: Array) -> int:
    """How many rows at the start are equal."""
    count = min(len(a), len(b))
    return int(np.argmin(np.append((a[:count] == b[:count]).all(axis=1), False)))
