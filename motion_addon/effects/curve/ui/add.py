"""Add Curve."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ....blender.data.objects import world_matrix
from ....core.bezier import even_tangents
from ....ui.add_operator import AddOperator, selected_objects


class MOTION_OT_add_curve(AddOperator):
    """Add a curve that follows the selected objects in name order, or one with new empties"""

    bl_idname = "motion.add_curve"
    bl_label = "Add Curve"
    effect = "CURVE"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        settings: Any = self.properties
        points: list[Any] = selected_objects(context)
        inputs: dict[str, Any] = {}
        if len(points) < 2:
            positions = (
                _starter_points(settings.kind, settings.cyclic) + context.scene.cursor.location
            )
            points, inputs = positions.tolist(), {"controls": True}
        else:
            positions = np.array([world_matrix(obj)[:3, 3] for obj in points])
        return [{**inputs, "points": points, "tangents": even_tangents(positions)}]


def _starter_points(kind: str, cyclic: bool) -> Any:
    if cyclic:
        angles = np.linspace(0, 2 * math.pi, 6, endpoint=False)
        return 2 * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(6)])
    if kind == "QUADRATIC":
        return np.array([[-2.0, 0.0, 0.0], [0.0, 0.0, 3.0], [2.0, 0.0, 0.0]])
    return np.array([[-3.0, 0.0, 0.0], [-1.0, 0.0, 2.0], [1.0, 0.0, 0.0], [3.0, 0.0, 2.0]])


CLASSES = (MOTION_OT_add_curve,)
