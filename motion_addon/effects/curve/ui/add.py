"""Add Curve."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ....blender.data.objects import world_matrix
from ....core.bezier import even_tangents
from ....ui.add_operator import AddOperator, selected_objects


class MOTION_OT_add_curve(AddOperator):
    bl_idname = "motion.add_curve"
    bl_label = "Add Curve"
    bl_description = (
        "Add a curve that follows the selected objects in name order. With fewer than two "
        "selected, new empties are added to control it"
    )
    effect = "CURVE"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        properties: Any = self.properties
        objects = selected_objects(context)
        if len(objects) >= 2:
            positions = np.array([world_matrix(obj)[:3, 3] for obj in objects])
            return [{"points": objects, "tangents": even_tangents(positions)}]
        shape = _default_points(properties.kind, properties.cyclic)
        click = self.click(context)
        positions = shape + (
            click.visible_cursor(context) if click else context.scene.cursor.location
        )
        tangents = even_tangents(positions)
        return [{"controls": True, "points": positions.tolist(), "tangents": tangents}]


def _default_points(kind: str, cyclic: bool) -> Any:
    if cyclic:
        angles = np.linspace(0, 2 * math.pi, 6, endpoint=False)
        return 2 * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(6)])
    if kind == "QUADRATIC":
        return np.array([[-2.0, 0.0, 0.0], [0.0, 0.0, 3.0], [2.0, 0.0, 0.0]])
    return np.array([[-3.0, 0.0, 0.0], [-1.0, 0.0, 2.0], [1.0, 0.0, 0.0], [3.0, 0.0, 2.0]])


CLASSES = (MOTION_OT_add_curve,)
