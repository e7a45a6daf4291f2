"""A deal's guides: the cards' arcs, and their landings."""

from __future__ import annotations

from collections.abc import Iterator

from ....ui.viewport.move_guides import journeys, landings, order_and_reach, path_of_origin
from ....ui.viewport.shapes import Guide
from ..state import DealData


def guides(effect: DealData) -> Iterator[Guide]:
    for card, frames in journeys(effect):
        yield path_of_origin(effect, card, frames)
    yield from landings(effect)
    yield from order_and_reach(effect)
