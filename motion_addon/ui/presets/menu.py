"""The Presets menu of an effect's panel, and its operators."""

from __future__ import annotations

import functools
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bl_operators.presets import AddPresetBase
from bpy.props import EnumProperty, StringProperty
from bpy.types import Object

from ...api import Effect, MotionError
from ...core.jobs import Job
from ...effects.registry import KINDS
from ...framework.storage import record
from ..edit_operators import EffectOperator, chosen_effect, effect_id_property
from . import files
from .declaration import label_of
from .files import presets_by_kind


class MOTION_PT_presets(bpy.types.Panel):
    bl_label = "Presets"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        host = getattr(context, "motion_host", None)
        if not (host and record.is_host(host)):
            return
        kind, effect_id = record.of(host).kind, record.of(host).id
        settings = record.settings_group(host)
        layout.emboss = "PULLDOWN_MENU"
        column = layout.column(align=True)
        for name, preset in presets_by_kind()[kind].built_in.items():
            if all(getattr(settings, key) == value for key, value in preset.only_with.items()):
                button = column.operator(MOTION_OT_apply_preset.bl_idname, text=label_of(name))
                button.preset, button.effect_id = name, effect_id
        layout.separator()
        if folders := bpy.utils.preset_paths(files.folder_of(kind)):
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


def draw_button(layout: Any, host: Object) -> None:
    if record.of(host).kind in presets_by_kind():
        layout.context_pointer_set("motion_host", host)
        layout.popover(MOTION_PT_presets.__name__, text="Presets", icon="PRESET")


@functools.cache
def _built_in_items() -> list[tuple[str, str, str]]:
    """Cached, since Blender keeps no reference to the strings."""
    return [("NONE", "None", "Leave the settings as they are")] + [
        (name, label_of(name), preset.description)
        for presets in presets_by_kind().values()
        for name, preset in presets.built_in.items()
    ]


def _preset_items(_operator: object, _context: object) -> list[tuple[str, str, str]]:
    return _built_in_items()


def _default_kind() -> str:
    return next(kind for kind, presets in presets_by_kind().items() if presets.is_default)


def _effect_for(context: Any, effect_id: str, kinds: Collection[str] = ()) -> Effect:
    """The effect that a preset for one of these kinds, or for any kind, goes to or comes from."""
    if not (kinds or effect_id):
        with suppress(MotionError):
            return chosen_effect(context, "", _default_kind())
    effect = chosen_effect(context, effect_id, *(() if effect_id else kinds))
    if effect.kind not in (kinds or presets_by_kind()):
        raise MotionError(
            f"This preset is not for {KINDS[effect.kind].label} effects. Choose another."
        )
    return effect


class MOTION_OT_apply_preset(EffectOperator):
    """Give the effect the settings of this preset"""

    bl_idname = "motion.apply_preset"
    bl_label = "Apply Preset"

    if TYPE_CHECKING:
        preset: str
        filepath: str
    else:
        preset: EnumProperty(
            name="Preset",
            description="The built-in preset to apply",
            items=_preset_items,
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
        descriptions = {name: text for name, _, text in _built_in_items()[1:]}
        return descriptions.get(properties.preset, cls.__doc__ or "")

    def job(self, context: Any) -> Job[None]:
        is_built_in = self.preset != "NONE"
        if is_built_in:
            kinds = [kind for kind, own in presets_by_kind().items() if self.preset in own.built_in]
        else:
            kinds = files.kinds_named_in(self.filepath)
        effect = _effect_for(context, self.effect_id, kinds)
        presets, settings, scene = presets_by_kind()[effect.kind], effect.settings, context.scene
        if is_built_in:
            values = presets.built_in[self.preset].values
        else:
            values = files.read(self.filepath, effect.kind, presets.values_of(settings, scene))
        yield from effect.update_in_steps(**presets.changes(values, settings, scene))
        for note in effect.notes:
            self.report({"WARNING"}, note)


class MOTION_OT_save_preset(AddPresetBase, bpy.types.Operator):  # type: ignore[misc]
    """Save the effect's settings as a preset of your own, or delete one"""

    bl_idname = "motion.save_preset"
    bl_label = "Save Preset"
    preset_menu = MOTION_PT_presets.__name__

    if TYPE_CHECKING:
        effect_id: str
        name: str
        remove_name: bool
        remove_active: bool
    else:
        effect_id: effect_id_property()

    def check(self, context: Any) -> bool:  # type: ignore[override]
        """Blender's own would empty a name such as "???" in the dialog, with no reason given."""
        return False

    def execute(self, context: Any) -> Any:
        is_deleting = self.remove_name or self.remove_active
        try:
            return self._delete(context) if is_deleting else self._save(context)
        except MotionError as error:
            self.report({"ERROR"}, str(error))
        except OSError as error:
            self.report(
                {"ERROR"}, f"The preset cannot be {'deleted' if is_deleting else 'saved'}: {error}"
            )
        return {"CANCELLED"}

    def remove(self, _context: Any, filepath: str) -> None:
        """Blender calls this, and would print a traceback for an error in it."""
        self._doomed = Path(filepath)

    def _delete(self, context: Any) -> Any:
        kind = _default_kind()
        with suppress(MotionError):
            kind = chosen_effect(context, self.effect_id).kind if self.effect_id else kind
        self.preset_subdir = files.folder_of(kind)
        outcome: Any = super().execute(context)
        if "FINISHED" in outcome:
            self._doomed.unlink()
        return outcome

    def _save(self, context: Any) -> Any:
        effect = _effect_for(context, self.effect_id)
        if not self.name.strip():
            self.report({"WARNING"}, "Give the preset a name")
            return {"CANCELLED"}
        filename: Any = self.as_filename(self.name)
        files.require_storable(self.name, filename)
        values = presets_by_kind()[effect.kind].values_of(effect.settings, context.scene)
        self.preset_values = files.stage(effect.kind, values)
        self.preset_subdir = files.folder_of(effect.kind)
        # Blender would make the folder too, but prints a traceback if it cannot.
        folder = bpy.utils.user_resource("SCRIPTS", path=f"presets/{self.preset_subdir}")
        Path(folder).mkdir(parents=True, exist_ok=True)
        return super().execute(context)


CLASSES = (MOTION_PT_presets, MOTION_OT_apply_preset, MOTION_OT_save_preset)
