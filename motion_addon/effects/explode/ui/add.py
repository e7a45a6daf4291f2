"""Explode, Assemble and Exploded View."""

from __future__ import annotations

from typing import Any

from bpy.types import Object

from .... import api
from ....blender.data.objects import SURFACE_TYPES
from ....ui.add_operator import AddOperator, selected_objects, some_selected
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
        selected = some_selected(context, "a mesh")
        meshes = [obj for obj in selected if obj.type == "MESH"]
        return [{"obj": obj} for obj in meshes or _solid(selected)]


class MOTION_OT_assemble(ExplodeOperator):
    """Let each selected text or mesh fly together from its parts, as a logo does"""

    bl_idname = "motion.assemble"
    bl_label = "Assemble"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        arrival = {"assemble": True, "sweep": "AXIS", "ease": "SPRING", "bounce": 0.3, "shrink": 1}
        return [
            {"obj": obj, "pieces": "CLUSTERS" if obj.type == "MESH" else "LOOSE", **arrival}
            for obj in _solid(some_selected(context, "a text or a mesh"))
        ]


class MOTION_OT_exploded_view(ExplodeOperator):
    """Take the selected objects apart as one assembly, or else the active collection"""

    bl_idname = "motion.exploded_view"
    bl_label = "Exploded View"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        if selected := _solid(selected_objects(context)):
            alone = {} if selected[1:] else EXPLODED_VIEW | {"pieces": "LOOSE"}
            return [{"obj": selected[0], "others": selected[1:], **alone}]
        if context.collection == context.scene.collection:
            raise api.MotionError("Nothing is selected. Select some objects, or a collection.")
        return [{"obj": context.collection}]


def _solid(objects: list[Object]) -> list[Object]:
    """If there is none, the effect will say what is wrong with the others."""
    return [obj for obj in objects if obj.type in SURFACE_TYPES] or objects


CLASSES = (MOTION_OT_explode, MOTION_OT_assemble, MOTION_OT_exploded_view)
