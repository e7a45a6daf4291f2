"""Explode, Assemble and Exploded View."""

from __future__ import annotations

from typing import Any

from bpy.types import Object

from .... import api
from ....blender.data.objects import SURFACE_TYPES
from ....ui.add_operator import AddOperator, require_selection, selected_objects
from ..kind import EXPLODED_VIEW


class ExplodeOperator(AddOperator):
    effect = "EXPLODE"

    def announce(self, effect: api.Effect) -> None:
        output = {"OBJECTS": "objects", "SINGLE": "a single mesh"}[effect.report["output"]]
        self.report({"INFO"}, f"{effect.report['pieces']:,} pieces, as {output}")


class MOTION_OT_explode(ExplodeOperator):
    """Break each selected mesh or text into pieces that fly apart"""

    bl_idname = "motion.explode"
    bl_label = "Explode"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        selected = require_selection(context, "a mesh")
        meshes = [obj for obj in selected if obj.type == "MESH"]
        return [{"obj": obj} for obj in meshes or _with_surfaces(selected)]


class MOTION_OT_assemble(ExplodeOperator):
    """Build up each selected text or mesh from pieces that fly in, as in a logo reveal"""

    bl_idname = "motion.assemble"
    bl_label = "Assemble"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        arrival = {"assemble": True, "sweep": "AXIS", "ease": "SPRING", "bounce": 0.3, "shrink": 1}
        return [
            {"obj": obj, "pieces": "CLUSTERS" if obj.type == "MESH" else "LOOSE", **arrival}
            for obj in _with_surfaces(require_selection(context, "a text or a mesh"))
        ]


class MOTION_OT_exploded_view(ExplodeOperator):
    bl_idname = "motion.exploded_view"
    bl_label = "Exploded View"
    bl_description = (
        "Move the selected objects apart to show how they fit together. With nothing selected, "
        "the active collection is used"
    )

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        if selected := _with_surfaces(selected_objects(context)):
            first, *others = selected
            inputs = {"obj": first, "others": others}
            # A single object is taken apart into its loose parts.
            return [inputs if others else inputs | EXPLODED_VIEW | {"pieces": "LOOSE"}]
        if context.collection == context.scene.collection:
            raise api.MotionError("Nothing is selected. Select some objects, or a collection.")
        return [{"obj": context.collection}]


def _with_surfaces(objects: list[Object]) -> list[Object]:
    """The objects that have a surface. If none has, all of them, so that the effect says why."""
    return [obj for obj in objects if obj.type in SURFACE_TYPES] or objects


CLASSES = (MOTION_OT_explode, MOTION_OT_assemble, MOTION_OT_exploded_view)
