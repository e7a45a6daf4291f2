"""A rope that is paid out and reeled in at its anchor, and runs through its clips as pulleys.

Only the rope that is out is simulated. Its joints keep their place along the whole rope, apart from
the one at the anchor and at each pulley, which slides by up to half a link. Beyond that, its
neighbour takes over. No link is therefore ever short, and the rope's material never moves along it.

A *place* is a position along the whole rope, in links from the end that is reeled in first.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..geometry.polyline import interpolate, link_lengths
from ..geometry.vectors import Array
from .rope import Rope

MIN_LINKS_OUT = 1.51
"""After the last pulley. They are simulated as two links."""

_MIN_LINKS_BETWEEN_PULLEYS = 2.0
# Without any slack, the rope between two pulleys would have no tension of its own to find.
_SLACK = 1.0005


def with_length(pins: Array, reeled: Array) -> Array:
    """Pins by step, with one more row that is as far from the anchor as the length reeled in.

    That length is then interpolated, looped and checked for cuts along with the pins.
    """
    return np.concatenate([pins, pins[:, :1] + reeled[:, None, None] * [1.0, 0.0, 0.0]], axis=1)


class Winch:
    def __init__(self, rope: Rope) -> None:
        self._whole = rope
        is_loose = rope.pins[-1] < rope.segments
        self._far_pins = rope.pins[len(rope.pins) - (0 if is_loose else 1 + rope.fittings[1]) :]
        self._sliding = len(rope.pins) - len(self._far_pins)
        self._min_gaps = np.full(self._sliding - 1, _MIN_LINKS_BETWEEN_PULLEYS)
        self._min_gaps[: rope.fittings[0]] = 1.0

    def layout(self, pins: Array) -> tuple[Rope, Array]:
        """The rope that is out, and the places of its joints. `pins` are as from `with_length`."""
        whole = self._whole
        spans = _SLACK * link_lengths(pins[: self._sliding]) / whole.link_length
        spans[: whole.fittings[0]] = 1.0
        spare = np.maximum(spans - self._min_gaps, 0.0)
        last = (*self._far_pins, whole.segments)[0] - MIN_LINKS_OUT
        room = last - self._min_gaps.sum()
        gaps = self._min_gaps + spare * min(room / max(spare.sum(), 1e-9), 1.0)
        reeled = min((pins[-1, 0] - pins[0, 0]) / whole.link_length, last - gaps.sum())
        # A multiple of a power of two, so that adding whole links rounds the same way.
        marks = np.round(max(reeled, 0.0) * 2**30) / 2**30 + np.append(0.0, gaps.cumsum())
        joints = np.floor(marks + 0.5).astype(int)
        first = int(joints[0])
        places = np.arange(first, whole.segments + 1, dtype=float)
        places[joints - first] = marks
        held = tuple(joint - first for joint in (*joints.tolist(), *self._far_pins))
        return replace(whole, segments=whole.segments - first, pins=held, reeled=first), places

    def origins(self, old: tuple[Rope, Array], new: tuple[Rope, Array]) -> Array:
        """Where each joint of a new layout is among the joints of an old one, before the step."""
        (old_rope, old_places), (rope, places) = old, new
        sliding = list(rope.pins[: self._sliding])
        old_marks = old_places[list(old_rope.pins[: self._sliding])]
        shifts = old_marks - places[sliding]
        # The joints around each mark share its shift, so that they stay in order.
        widths = 1 + 2 * np.abs(shifts)
        weights = np.maximum(1 - np.abs(places[:, None] - places[sliding]) / widths, 0.0)
        before = places + weights.max(axis=1) * shifts[weights.argmax(axis=1)]
        before[self._first_fixed(rope) :] = places[self._first_fixed(rope) :]
        return np.asarray(np.interp(before, old_places, np.arange(len(old_places))))

    def whole_joints(self, joints: Array, places: Array) -> Array:
        """All the rope's joints. Those on the winch are at the anchor."""
        return interpolate(np.arange(self._whole.segments + 1), places, joints)

    def _first_fixed(self, rope: Rope) -> int:
        return (*rope.pins[self._sliding :], rope.segments)[0]
