"""A spring's presets: the built-in ones, and the user's own through Blender's preset system."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy
from bl_operators.presets import AddPresetBase
from bpy.props import EnumProperty, PointerProperty, StringProperty
from bpy.types import WindowManager

from ....api import MotionError
from ....core.jobs import Job
from ....framework.storage import record
from ....ui.edit_operators import EffectOperator, chosen_effect, effect_id_property
from ..presets import DESCRIPTIONS, SAVED
from ..settings import SpringSettings

_BUILT_IN = [(name, name.replace("_", " ").title(), text) for name, text in DESCRIPTIONS.items()]
PRESET_ITEMS = [("NONE", "None", "Leave the settings as they are"), *_BUILT_IN]

_FOLDER = "motion_addon/spring"
# A preset file is a script that sets properties by a fixed path. It sets them on this property
# group of the window manager, and they are copied to the effect. Users' files hold this name.
_SCRATCH = "motion_spring_preset"


class MotionSpringPreset(bpy.types.PropertyGroup):
    __annotations__ = {
        name: prop
        for name, prop in SpringSettings.properties(options=set()).items()
        if name in SAVED
    }


class MOTION_PT_spring_presets(bpy.types.Panel):
    bl_label = "Presets"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    preset_subdir = _FOLDER

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        host = getattr(context, "motion_host", None)
        effect_id = record.of(host).id if host else ""
        layout.emboss = "PULLDOWN_MENU"
        column = layout.column(align=True)
        for name, label, _ in _BUILT_IN:
            button = column.operator(MOTION_OT_apply_preset.bl_idname, text=label)
            button.preset = name
            button.effect_id = effect_id
        layout.separator()
        if folders := bpy.utils.preset_paths(_FOLDER):
            layout.operator_context = "EXEC_DEFAULT"
            menu: Any = bpy.types.Menu
            menu.path_menu(
                self,
                folders,
                MOTION_OT_apply_preset.bl_idname,
                props_default={"effect_id": effect_id},
                filter_ext=lambda extension: extension == ".py",
                add_operator=MOTION_OT_save_preset.bl_idname,
                add_operator_props={"effect_id": effect_id},
            )
        else:
            layout.operator(MOTION_OT_save_preset.bl_idname, icon="ADD").effect_id = effect_id


class MOTION_OT_apply_preset(EffectOperator):
    """Give the spring the settings of this preset"""

    bl_idname = "motion.apply_preset"
    bl_label = "Apply Preset"

    if TYPE_CHECKING:
        preset: str
        filepath: str
    else:
        preset: EnumProperty(
            name="Preset",
            description="The built-in preset to apply",
            items=PRESET_ITEMS,
            options={"SKIP_SAVE"},
        )
        filepath: StringProperty(
            name="File",
            description="The file of a preset that you saved",
            subtype="FILE_PATH",
            options={"SKIP_SAVE"},
        )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return DESCRIPTIONS.get(properties.preset, cls.__doc__ or "")

    def job(self, context: Any) -> Job[None]:
        effect = chosen_effect(context, self.effect_id, "SPRING")
        if self.preset != "NONE":
            yield from effect.update_in_steps(preset=self.preset)
            return
        scratch = _copy_to_scratch(context, effect.settings)
        try:
            bpy.utils.execfile(self.filepath)
        except (OSError, SyntaxError, AttributeError, NameError, TypeError, ValueError) as error:
            raise MotionError(f"The preset cannot be read: {error}. Save it again.") from None
        yield from effect.update_in_steps(**{name: getattr(scratch, name) for name in SAVED})


class MOTION_OT_save_preset(AddPresetBase, bpy.types.Operator):  # type: ignore[misc]
    """Save the spring's settings as a preset of your own, or delete one"""

    bl_idname = "motion.save_preset"
    bl_label = "Save Preset"
    preset_menu = "MOTION_PT_spring_presets"
    preset_subdir = _FOLDER
    # Whole paths, since `preset_defines` fails in Blender 4.3 built with Python 3.13.
    preset_values = [f"bpy.context.window_manager.{_SCRATCH}.{name}" for name in SAVED]

    if TYPE_CHECKING:
        effect_id: str
        remove_name: bool
    else:
        effect_id: effect_id_property()

    def execute(self, context: Any) -> Any:
        try:
            if not self.remove_name:
                _copy_to_scratch(context, chosen_effect(context, self.effect_id, "SPRING").settings)
        except MotionError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return super().execute(context)


def _copy_to_scratch(context: Any, settings: SpringSettings) -> Any:
    scratch = getattr(context.window_manager, _SCRATCH)
    for name in SAVED:
        setattr(scratch, name, settings[name])
    return scratch


def register() -> None:
    setattr(WindowManager, _SCRATCH, PointerProperty(type=MotionSpringPreset))


def unregister() -> None:
    delattr(WindowManager, _SCRATCH)


CLASSES = (
    MotionSpringPreset,
    MOTION_PT_spring_presets,
    MOTION_OT_apply_preset,
    MOTION_OT_save_preset,
)
