"""A hose's guides: its radius at its ends and clips, its reach, and the floor."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....blender.data.objects import world_matrix
from ....framework.declarations.specs import object_of
from ....ui.viewport.shapes import MAX_PATHS, Anchor, Floor, Guide, Role, Sphere, evenly_chosen
from ..ends import route
from ..state import HoseData


def guides(effect: HoseData) -> Iterator[Guide]:
    settings = effect.settings.in_use()
    scale = float(np.cbrt(abs(np.linalg.det(world_matrix(effect.host)))))
    length = settings.length * scale
    anchors = [Anchor.at(place) for place in route(settings) if object_of(place)]
    for anchor in evenly_chosen(anchors, MAX_PATHS):
        yield Sphere(Role.MARK, settings.radius * scale, anchor)
    # A trail leaves its anchor behind, and touches nothing.
    if anchors and settings.mode != "TRAIL":
        yield Sphere(Role.LIMIT, length, anchors[0])
        if settings.use_floor:
            yield Floor(settings.floor_height, length, anchors[0])
