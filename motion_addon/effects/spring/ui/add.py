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


class _SpringOperator(AddOperator):
    effect = "SPRING"

    @classmethod
    def own_properties(cls) -> dict[str, Any]:
        return {
            "preset": EnumProperty(
                name="Preset",
                description="Start from a set of ready-made settings",
                items=PRESET_ITEMS,
                update=_apply_preset,
                options={"SKIP_SAVE"},
            )
        }

    def draw(self, context: Context) -> None:
        layout: Any = self.redo_layout
        use_form_layout(layout)
        layout.prop(self.properties, "preset")
        if context.mode == "POSE" and "use_chain" in self.own_properties():
            layout.prop(self.properties, "use_chain")
        super().draw(context)

    def preset_keyword(self) -> dict[str, Any]:
        properties: Any = self.properties
        return {"preset": properties.preset} if properties.preset in PRESETS else {}

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        settings = PRESETS.get(given.get("preset", ""), {}) | given
        fitted = colliders_on(context.scene, given["obj"]) if wants_colliders(settings) else []
        return {"colliders": fitted} if fitted else {}

    def advice(self, effect: api.Effect) -> str:
        return "Play to see it"

    def announce(self, effect: api.Effect) -> None:
        if self.click(bpy.context):
            count = len(effect.settings.bones)
            sprung = f"{count:,} bones spring. " if count > 1 else ""
            self.report({"INFO"}, sprung + self.advice(effect))


class MOTION_OT_add_spring(_SpringOperator):
    """Let the selected objects or bones lag behind their own motion and overshoot it"""

    bl_idname = "motion.add_spring"
    bl_label = "Add Spring"

    @classmethod
    def own_properties(cls) -> dict[str, Any]:
        return super().own_properties() | {
            "use_chain": BoolProperty(
                name="Whole Chain",
                description="Where only the first bone of a chain is selected, spring all of it",
                options={"SKIP_SAVE"},
            )
        }

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        properties: Any = self.properties
        preset = self.preset_keyword()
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


class MOTION_OT_spring_part(_SpringOperator):
    """Find the bones of a character's skirt, hair or flesh, and spring them"""

    bl_idname = "motion.spring_part"
    bl_label = "Spring Part"

    @classmethod
    def own_properties(cls) -> dict[str, Any]:
        return super().own_properties() | {
            "part": EnumProperty(
                name="Part",
                description="The part of a character whose bones to find, and whose preset to use",
                items=[(part, part.title(), _PART_TOOLTIPS[part]) for part in PARTS],
                options={"SKIP_SAVE", "HIDDEN"},
            )
        }

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return _PART_TOOLTIPS[properties.part]

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        properties: Any = self.properties
        if not properties.is_property_set("preset"):
            properties.preset = properties.part
        rig = require_rig(context)
        bones = bones_of_part(rig, properties.part, selected_bones(context, rig))
        if not bones:
            raise api.MotionError(
                f'"{rig.name}" has no bones without a spring that are named as '
                f"{properties.part.lower()}. Select one in Pose Mode first."
            )
        return [{"obj": rig, "bones": [bone.name for bone in bones], **self.preset_keyword()}]

    def clicked_name(self, given: dict[str, Any]) -> str:
        properties: Any = self.properties
        return f"{given['obj'].name} {properties.part.title()} Spring"

    def advice(self, effect: api.Effect) -> str:
        if effect.settings.colliders or effect.settings.use_flesh:
            return super().advice(effect)
        return "Click Fit Colliders to keep them out of the body"

    def announce(self, effect: api.Effect) -> None:
        super().announce(effect)
        # The skin may have been active, and the settings show only for the rig.
        select_visible(bpy.context, [effect.owner])


CLASSES = (MOTION_OT_add_spring, MOTION_OT_spring_part)
