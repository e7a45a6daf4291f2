"""The guides of Follow Path: the course that its objects take, and their arrivals."""

from __future__ import annotations

from collections.abc import Iterator

from ....blender.data.timeline import frames_per_second
from ....ui.viewport.move_guides import journeys, landings, order_and_reach, path_of_origin
from ....ui.viewport.shapes import Guide
from ..state import FollowData

# The objects share one course, so a few of them cover it.
_TRAVELLERS = 4
_STEPS = 256


def guides(effect: FollowData) -> Iterator[Guide]:
    seconds, _ = effect.settings.duration_and_delay(len(effect.parts))
    trip = seconds * frames_per_second(effect.scene)
    for obj, frames in journeys(effect, count=_TRAVELLERS, steps=_STEPS, longest=trip):
        yield path_of_origin(effect, obj, frames)
    yield from landings(effect)
    yield from order_and_reach(effect)
