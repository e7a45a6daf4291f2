"""A shatter's guides: its floor, the impact's reach, the paths of some pieces, and its events."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....blender.data.objects import longest_side
from ....framework.declarations.specs import object_of
from ....ui.viewport.shapes import (
    MAX_MARKS,
    Anchor,
    Dots,
    Floor,
    Guide,
    Lines,
    Role,
    Sphere,
    evenly_chosen,
    polylines,
)
from ..state import ShatterData


def guides(effect: ShatterData) -> Iterator[Guide]:
    settings, floor = effect.settings, effect.report.get("floor_height")
    if floor is not None and settings.obj:
        yield Floor(floor, longest_side(settings.obj), Anchor.at(effect.host))
    if impact := settings.impact:
        radius = longest_side(impact) / 2 or impact.empty_display_size * max(impact.scale)
        middle = np.mean(impact.bound_box, axis=0).tolist()
        yield Sphere(Role.LIMIT, radius + settings.reach, Anchor.at(impact), tuple(middle))
    if object_of(settings.centre):
        yield Dots(Role.MARK, np.zeros((1, 3)), Anchor.at(settings.centre))
    if paths := effect.state.get("paths"):
        yield Lines(Role.PATH, polylines(np.array(paths)))
    if events := effect.state.get("events"):
        yield Dots(Role.MARK, np.array(evenly_chosen(events, MAX_MARKS))[:, 1:4])
