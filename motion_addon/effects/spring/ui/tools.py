"""A spring's own buttons, and its entry in a number's right-click menu."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import ID, Object

from .... import api
from ....blender.animation import object_layers
from ....blender.data import data_paths
from ....blender.data.objects import select_only
from ....core.jobs import Job
from ....framework.results import helper_collections
from ....framework.storage import record
from ....ui.edit_operators import EffectOperator, chosen_effect
from ....ui.job_operator import JobOperator
from ..settings import SpringSettings


class MOTION_OT_spring_number(JobOperator):
    bl_idname = "motion.spring_number"
    bl_label = "Add Spring"
    bl_description = (
        "Let this value lag behind its keyframes and overshoot them. The settings appear in the "
        "sidebar's Motion tab"
    )
    bl_options = {"UNDO", "INTERNAL"}

    def job(self, context: Any) -> Job[None]:
        if not context.property:
            raise api.MotionError("Right-click a keyed number, and choose Add Spring there.")
        data, path, index = context.property
        if index >= 0 and hasattr(data.path_resolve(path), "__len__"):
            path += f"[{index}]"
        root, data_path = relative_to_object(context.active_object, data, path)
        adding = api.add_in_steps("SPRING", scene=context.scene, obj=root, data_path=data_path)
        effect = yield from adding
        helper_collections.gather(effect.created)
        if effect.owner in effect.created and bpy.context.mode == "OBJECT":
            select_only(bpy.context, [effect.owner])


class MOTION_OT_spring_selected_bones(EffectOperator):
    """Move the spring from its present bones to the selected bones"""

    bl_idname = "motion.spring_selected_bones"
    bl_label = "Use Selected"

    def job(self, context: Any) -> Job[None]:
        effect = chosen_effect(context, self.effect_id, "SPRING")
        bones = [b for b in context.selected_pose_bones or () if b.id_data == effect.owner]
        if not bones:
            raise api.MotionError(f'Select some bones of "{effect.owner.name}" in Pose Mode first.')
        yield from effect.update_in_steps(bones=bones)


class MOTION_OT_clear_pluck(EffectOperator):
    """Delete the motion that was recorded with Pluck"""

    bl_idname = "motion.clear_pluck"
    bl_label = "Clear Pluck"

    def job(self, context: Any) -> Job[None]:
        yield from chosen_effect(context, self.effect_id, "SPRING").update_in_steps(pull=())


def relative_to_object(active: Object | None, data: ID, path: str) -> tuple[ID, str]:
    """The data-block and the data path by which a spring refers to a property.

    The path starts at the active object if that uses the data, so that the spring's panel appears
    when the object is selected.
    """
    data, embedded_path = data_paths.embedding(data)
    path = data_paths.joined(embedded_path, path)
    for prefix, used in _data_used_by(active) if active else ():
        if used == data:
            return active or data, data_paths.joined(prefix, path)
    return data, path


def _data_used_by(obj: Any) -> Iterator[tuple[str, ID | None]]:
    yield "data", obj.data
    yield "data.shape_keys", getattr(obj.data, "shape_keys", None)
    for index, slot in enumerate(obj.material_slots):
        yield f"material_slots[{index}].material", slot.material


def draw_tools(layout: Any, host: Object) -> None:
    stored, values = record.of(host), record.settings_group(host)
    if values.bones:
        names = SpringSettings.plain_specs()["bones"].from_property(values.bones)
        row = layout.row()
        row.label(text=f"{len(names):,} bones" if len(names) > 1 else names[0], icon="BONE_DATA")
        row.operator(MOTION_OT_spring_selected_bones.bl_idname).effect_id = stored.id
        _draw_posing_hint(layout, host)
    elif values.pull:
        layout.operator(MOTION_OT_clear_pluck.bl_idname, icon="X").effect_id = stored.id


def _draw_posing_hint(layout: Any, host: Object) -> None:
    bone = bpy.context.active_pose_bone
    layer = object_layers.layer_from(bone, host) if bone else None
    if layer and layer.enabled and layer.mix_mode == "REPLACE":
        column = layout.column(align=True)
        column.label(text="This bone shows only baked poses.", icon="INFO")
        column.label(text="Mute the spring to pose it.", icon="BLANK1")


def _draw_menu_entry(menu: Any, context: Any) -> None:
    prop = getattr(context, "button_prop", None)
    if prop and prop.type in {"FLOAT", "INT"} and prop.is_animatable and context.property:
        menu.layout.separator()
        menu.layout.operator(MOTION_OT_spring_number.bl_idname, icon="FORCE_HARMONIC")


def _button_menu() -> Any:
    return bpy.types.UI_MT_button_context_menu


def register() -> None:
    _button_menu().append(_draw_menu_entry)


def unregister() -> None:
    _button_menu().remove(_draw_menu_entry)


CLASSES = (MOTION_OT_spring_number, MOTION_OT_spring_selected_bones, MOTION_OT_clear_pluck)
