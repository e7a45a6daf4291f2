"""Where cards lie on a table, whose X points right and whose Y points away from the viewer."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array

_FAN_STEP = math.radians(14)
_MAX_FAN_ANGLE = math.radians(150)
# At untidiness 1: the largest shift, as a fraction of a card's size, and the largest turn.
_UNTIDY_SHIFT = 0.25
_UNTIDY_TURN = math.radians(30)


class Slots(NamedTuple):
    places: Array
    """(cards, 2): the centres on the table."""
    headings: Array
    """Counterclockwise, from the table's Y."""


@dataclass(frozen=True)
class Layout:
    """Where `columns`, `radius` or `angle` is 0, a value is chosen to suit the cards."""

    shape: str
    spacing: float = 1.1
    columns: int = 0
    radius: float = 0.0
    angle: float = 0.0
    hands: int = 4
    hand_spacing: float = 0.25
    untidiness: float = 0.0
    seed: int = 0

    def places(self, sizes: Array) -> Slots:
        """Slots for cards of these widths and lengths, in the order in which they are dealt."""
        shapes = {"ROW": _row, "GRID": _grid, "CIRCLE": _circle, "FAN": _fan, "HANDS": _hands}
        places, headings = shapes.get(self.shape, _stack)(self, sizes)
        noise = self.untidiness * np.random.RandomState(self.seed).uniform(-1, 1, (len(sizes), 3))
        return Slots(
            places + _UNTIDY_SHIFT * sizes * noise[:, :2], headings + _UNTIDY_TURN * noise[:, 2]
        )


def _stack(_layout: Layout, sizes: Array) -> Slots:
    return Slots(np.zeros_like(sizes), np.zeros(len(sizes)))


def _row(layout: Layout, sizes: Array) -> Slots:
    """Each card takes up its own width, so that letters are spaced properly."""
    widths = sizes[:, 0] + (layout.spacing - 1) * sizes[:, 0].mean()
    x = np.cumsum(widths) - widths / 2 - widths.sum() / 2
    return Slots(np.column_stack([x, np.zeros_like(x)]), np.zeros_like(x))


def _grid(layout: Layout, sizes: Array) -> Slots:
    count = len(sizes)
    width, length = sizes.max(axis=0)
    columns = min(layout.columns or math.ceil(math.sqrt(count)), count)
    row, column = np.divmod(np.arange(count), columns)
    x = width * (column - (columns - 1) / 2)
    y = length * (row.max() / 2 - row)
    return Slots(layout.spacing * np.column_stack([x, y]), np.zeros(count))


def _circle(layout: Layout, sizes: Array) -> Slots:
    width, length = sizes.max(axis=0)
    return _seats(len(sizes), layout.spacing * width, length, layout.radius)


def _fan(layout: Layout, sizes: Array) -> Slots:
    count = len(sizes)
    length = sizes[:, 1].max()
    angle = layout.angle or min(_FAN_STEP * (count - 1), _MAX_FAN_ANGLE)
    headings = angle * ((count - 1) / 2 - np.arange(count)) / max(count - 1, 1)
    radius = layout.radius or length * max(1.0, count / 20)
    return Slots(radius * np.column_stack([-np.sin(headings), np.cos(headings) - 1]), headings)


def _hands(layout: Layout, sizes: Array) -> Slots:
    width, length = sizes.max(axis=0)
    hands = layout.hands
    deal_round, hand = np.divmod(np.arange(len(sizes)), hands)
    step = layout.hand_spacing * width
    places, headings = _seats(hands, 1.5 * width + step * deal_round.max(), length, layout.radius)
    along = step * (deal_round - (np.bincount(hand)[hand] - 1) / 2)
    right = np.column_stack([np.cos(headings), np.sin(headings)])
    return Slots(places[hand] + along[:, None] * right[hand], headings[hand])


def _seats(count: int, width: float, length: float, radius: float) -> Slots:
    """Slots on a circle, clockwise from the viewer's, each facing the middle.

    The default radius keeps them clear of each other and of a deck in the middle.
    """
    min_radius = width / 2 / math.tan(math.pi / max(count, 3)) + length / 2
    radius = radius or max(min_radius, 1.6 * length, 0.6 * (width + length))
    headings = -2 * math.pi * np.arange(count) / count
    return Slots(radius * np.column_stack([np.sin(headings), -np.cos(headings)]), headings)
