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
    bl_idname = "motion.flip"
    bl_label = "Flip"
    bl_description = (
        "Turn the selected objects over, one after another in name order. This starts at the "
        "current frame, or once they have been dealt"
    )
    effect = "FLIP"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        properties: Any = self.properties
        objects = self.objects_to_move(context, "the objects to flip")
        children = children_by_parent()
        if properties.style != "SWAP" or all(len(held_by(obj, children)) == 2 for obj in objects):
            return [self.timed_inputs(context, objects)]
        backs, fronts = zip(*_pairs(objects), strict=True)
        start = next_free_frame(objects, context.scene.frame_current)
        return [{"objects": backs, "fronts": fronts, "frame_start": start}]


def _pairs(objects: list[Object]) -> list[list[Object]]:
    """Pair each object with the nearest one that is left, as [back, front]."""
    if len(objects) % 2:
        raise api.MotionError("A swap needs pairs. Select a back and a front for each card.")
    positions = {obj: world_matrix(obj)[:3, 3].tolist() for obj in objects}
    unpaired = list(objects)
    pairs = []
    while unpaired:
        first = unpaired.pop(0)
        distances = [math.dist(positions[first], positions[other]) for other in unpaired]
        nearest = unpaired.pop(distances.index(min(distances)))
        pairs.append(back_first([first, nearest]))
    return pairs


CLASSES = (MOTION_OT_flip,)
