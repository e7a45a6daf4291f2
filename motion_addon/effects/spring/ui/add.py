"""Add Spring, for objects and bones."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty
from bpy.types import Context, Object

from .... import api
from ....blender.body.placing import colliders_on
from ....ui.add_operator import AddOperator, require_selection, select_visible
from ....ui.adding.click import Click
from ....ui.settings_layout import use_form_layout
from ..presets import PRESETS
from .bone_choice import bones_of_part, with_chains
from .character import PARTS, require_rig, selected_bones, wants_colliders
from .presets import PRESET_ITEMS

_PART_TOOLTIPS = {
    "SKIRT": "Let a skirt or a cape swing. Select one of its bones, or none to find it by name",
    "HAIR": "Let hair swing. Select one of its bones, or none to find it by name",
    "FLESH": "Let a belly or cheeks wobble. Select their bones, or none to find them by name",
}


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
            ),
            "use_chain": BoolProperty(
                name="Whole Chain",
                description="Where only the first bone of a chain is selected, spring all of it",
                options=options,
            ),
            "part": EnumProperty(
                name="Part",
                description="The part of a character whose bones to find, and whose preset to use",
                items=[("NONE", "None", ""), *((p, p.title(), _PART_TOOLTIPS[p]) for p in PARTS)],
                options={"SKIP_SAVE", "HIDDEN"},
            ),
        }

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _PART_TOOLTIPS.get(properties.part, "")

    def draw(self, context: Context) -> None:
        layout: Any = self.redo_layout
        use_form_layout(layout)
        layout.prop(self.properties, "preset")
        properties: Any = self.properties
        if context.mode == "POSE" and properties.part not in PARTS:
            layout.prop(self.properties, "use_chain")
        super().draw(context)

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        properties: Any = self.properties
        if properties.part in PARTS and not properties.is_property_set("preset"):
            properties.preset = properties.part
        preset = {"preset": properties.preset} if properties.preset in PRESETS else {}
        if properties.part in PARTS:
            return [_part_inputs(context, properties.part) | preset]
        if context.mode != "POSE":
            return [{"obj": o, **preset} for o in require_selection(context, "an animated object")]
        if self.click(context) and not properties.is_property_set("use_chain"):
            properties.use_chain = True
        bones = list(context.selected_pose_bones or ())
        if properties.use_chain:
            bones = with_chains(bones, set(context.visible_pose_bones or ()))
        by_rig: dict[Object, list[str]] = {}
        for bone in bones:
            by_rig.setdefault(bone.id_data, []).append(bone.name)
        if not by_rig:
            raise api.MotionError("No bones are selected. Select the bones to spring first.")
        return [{"obj": rig, "bones": names, **preset} for rig, names in by_rig.items()]

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        settings = PRESETS.get(given.get("preset", ""), {}) | given
        fitted = colliders_on(context.scene, given["obj"]) if wants_colliders(settings) else []
        return {"colliders": fitted} if fitted else {}

    def clicked_name(self, given: dict[str, Any]) -> str:
        properties: Any = self.properties
        return (
            f"{given['obj'].name} {properties.part.title()} Spring"
            if properties.part in PARTS
            else ""
        )

    def announce(self, effect: api.Effect) -> None:
        if self.click(bpy.context):
            properties: Any = self.properties
            count = len(effect.settings.bones)
            sprung = f"{count:,} bones spring. " if count > 1 else ""
            advice = "Play to see it"
            if properties.part in {"SKIRT", "HAIR"} and not effect.settings.colliders:
                advice = "Click Fit Colliders to keep them out of the body"
            self.report({"INFO"}, sprung + advice)
            if properties.part in PARTS:
                # The skin may have been active, and the settings show only for the rig.
                select_visible(bpy.context, [effect.owner])


def _part_inputs(context: Any, part: str) -> dict[str, Any]:
    rig = require_rig(context)
    bones = bones_of_part(rig, part, selected_bones(context, rig))
    if not bones:
        raise api.MotionError(
            f'"{rig.name}" has no bones without a spring that are named as {part.lower()}. '
            "Select one in Pose Mode first."
        )
    return {"obj": rig, "bones": [bone.name for bone in bones]}


CLASSES = (MOTION_OT_add_spring,)
