"""The guides of Animate In and Out: the objects' ways, and their order."""

from __future__ import annotations

from collections.abc import Iterator

from ....framework.base import AnyEffect
from ....ui.viewport.move_guides import journeys, order_and_reach, path_of_origin
from ....ui.viewport.shapes import Guide


def guides(effect: AnyEffect) -> Iterator[Guide]:
    for obj, frames in journeys(effect):
        yield path_of_origin(effect, obj, frames)
    yield from order_and_reach(effect)
