"""Add Spring, for objects and bones."""

from __future__ import annotations

from typing import Any

from bpy.props import EnumProperty
from bpy.types import Context, Object

from .... import api
from ....ui.add_operator import AddOperator, require_selection
from ....ui.settings_layout import use_form_layout
from ..presets import PRESETS
from .preset_menu import PRESET_ITEMS


def _apply_preset(properties: Any, _context: object) -> None:
    for name, value in PRESETS.get(properties.preset, {}).items():
        setattr(properties, name, value)


class MOTION_OT_add_spring(AddOperator):
    """Let the selected objects or bones lag behind their own motion and overshoot it"""

    bl_idname = "motion.add_spring"
    bl_label = "Add Spring"
    effect = "SPRING"

    @classmethod
    def own_properties(cls) -> dict[str, Any]:
        options: Any = {"SKIP_SAVE"}
        return {
            "preset": EnumProperty(
                name="Preset",
                description="Start from a set of ready-made settings",
                items=PRESET_ITEMS,
                update=_apply_preset,
                options=options,
            )
        }

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        use_form_layout(layout)
        layout.prop(self.properties, "preset")
        super().draw(context)

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        properties: Any = self.properties
        preset = {"preset": properties.preset} if properties.preset in PRESETS else {}
        if context.mode != "POSE":
            return [{"obj": o, **preset} for o in require_selection(context, "an animated object")]
        by_rig: dict[Object, list[str]] = {}
        for bone in context.selected_pose_bones or ():
            by_rig.setdefault(bone.id_data, []).append(bone.name)
        if not by_rig:
            raise api.MotionError("No bones are selected. Select the bones to spring first.")
        return [{"obj": rig, "bones": names, **preset} for rig, names in by_rig.items()]


CLASSES = (MOTION_OT_add_spring,)
