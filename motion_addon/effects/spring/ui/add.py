"""Add Spring, for objects and bones."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty
from bpy.types import Context, Object

from .... import api
from ....blender.animation import object_layers
from ....blender.data.bones import solved_bones
from ....ui.add_operator import AddOperator, require_selection
from ....ui.settings_layout import use_form_layout
from ..presets import PRESETS
from .presets import PRESET_ITEMS

# A bone continues its parent if it starts within this fraction of that one's length of its tail.
_JOINT_REACH = 0.1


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
        }

    def draw(self, context: Context) -> None:
        layout: Any = self.redo_layout
        use_form_layout(layout)
        layout.prop(self.properties, "preset")
        if context.mode == "POSE":
            layout.prop(self.properties, "use_chain")
        super().draw(context)

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        properties: Any = self.properties
        preset = {"preset": properties.preset} if properties.preset in PRESETS else {}
        if context.mode != "POSE":
            return [{"obj": o, **preset} for o in require_selection(context, "an animated object")]
        if self.click(context) and not properties.is_property_set("use_chain"):
            properties.use_chain = True
        bones = list(context.selected_pose_bones or ())
        if properties.use_chain:
            bones = _with_chains(bones, set(context.visible_pose_bones or ()))
        by_rig: dict[Object, list[str]] = {}
        for bone in bones:
            by_rig.setdefault(bone.id_data, []).append(bone.name)
        if not by_rig:
            raise api.MotionError("No bones are selected. Select the bones to spring first.")
        return [{"obj": rig, "bones": names, **preset} for rig, names in by_rig.items()]

    def announce(self, effect: api.Effect) -> None:
        if self.click(bpy.context):
            count = len(effect.settings.bones)
            sprung = f"{count:,} bones spring. " if count > 1 else ""
            self.report({"INFO"}, f"{sprung}Play to see it")


def _with_chains(selected: list[Any], visible: set[Any]) -> list[Any]:
    """Each bone that is selected without a bone below or just above it brings its chain along."""
    chosen = set(selected)
    above_chosen = {parent for bone in selected for parent in bone.parent_recursive}
    # Hidden bones are a rig's mechanism, so the chain passes through them.
    parents = {b: next((p for p in b.parent_recursive if p in visible), None) for b in visible}
    children: dict[Any, list[Any]] = {}
    for bone, parent in parents.items():
        children.setdefault(parent, []).append(bone)
    solved = {bone for rig in {b.id_data for b in selected} for bone in solved_bones(rig)}
    bones = []
    for bone in selected:
        bones.append(bone)
        if bone in above_chosen or parents.get(bone) in chosen:
            continue
        while (following := _next_in_chain(bones[-1], children)) is not None:
            if following in solved or object_layers.layers_on(following):
                break
            bones.append(following)
    return bones


def _next_in_chain(bone: Any, children: dict[Any, list[Any]]) -> Any:
    """None at a tip or a fork."""
    reach = _JOINT_REACH * bone.bone.length
    following = [
        child
        for child in children.get(bone, ())
        if (child.bone.head_local - bone.bone.tail_local).length <= reach
    ]
    if len(following) > 1:
        # Such as a tweak bone, which starts at the same joint as the next control.
        following = [child for child in following if child in children]
    return following[0] if len(following) == 1 else None


CLASSES = (MOTION_OT_add_spring,)
