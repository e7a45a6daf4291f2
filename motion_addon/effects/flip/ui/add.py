"""The Flip operator."""

from __future__ import annotations

import math
from typing import Any

from bpy.types import Object

from .... import api
from ....blender.data.objects import children_by_parent, world_matrix
from ....framework.moves.kind import next_free_frame
from ....ui.move_operator import MoveOperator
from ..sides import back_first, held_by


class MOTION_OT_flip(MoveOperator):
    """Turn the selected objects over in name order, from the current frame or after their deal"""

    bl_idname = "motion.flip"
    bl_label = "Flip"
    effect = "FLIP"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        chosen: Any = self.properties
        objects, children = self.objects(context, "the objects to flip"), children_by_parent()
        if chosen.style != "SWAP" or all(len(held_by(obj, children)) == 2 for obj in objects):
            return [self.timed(context, objects)]
        backs, fronts = zip(*_pairs(objects), strict=True)
        start = next_free_frame(objects, context.scene.frame_current)
        return [{"objects": backs, "fronts": fronts, "frame_start": start}]


def _pairs(objects: list[Object]) -> list[list[Object]]:
    """Each with the one that lies nearest, the back first."""
    if len(objects) % 2:
        raise api.MotionError("A swap needs pairs. Select a back and a front for each card.")
    places, pairs = {obj: world_matrix(obj)[:3, 3].tolist() for obj in objects}, []
    while places:
        place = places.pop(first := next(iter(places)))
        nearest = min((math.dist(place, other), i) for i, other in enumerate(places.values()))[1]
        del places[second := list(places)[nearest]]
        pairs.append(back_first([first, second]))
    return pairs


CLASSES = (MOTION_OT_flip,)
