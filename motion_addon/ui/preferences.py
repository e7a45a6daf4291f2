"""The add-on's preferences, in which the live tools' keys are rebound.

An add-on cannot have a modal keymap, so each key is a property. Installed with pip, the package
has no preferences, and the tools keep their default keys.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from .effect_ui import effect_uis
from .live import keymap
from .live.controls import NO_KEY, Action, Bindings, Controls, event_types, is_bindable

_ADDON = __name__.rsplit(".", 2)[0]
_KEYS_PER_ACTION = 2


class MotionPreferences(bpy.types.AddonPreferences):
    bl_idname = _ADDON

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.label(text="Click a field, and press a key or a mouse button. Esc clears the field.")
        for controls in _rebindable():
            _draw_controls(layout.box(), self, controls)


class MOTION_OT_restore_keys(bpy.types.Operator):
    """Give this tool its default keys again"""

    bl_idname = "motion.restore_keys"
    bl_label = "Restore Defaults"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Only the installed extension has preferences")
        return _stored() is not None

    def execute(self, context: Any) -> set[Any]:
        properties: Any = self.properties
        for controls in _rebindable():
            if properties.tool in {"", controls.name}:
                for action in controls.actions:
                    for name in _property_names(controls, action):
                        _stored().property_unset(name)
        context.preferences.is_dirty = True
        return {"FINISHED"}


MOTION_OT_restore_keys.__annotations__ = {
    "tool": StringProperty(
        name="Tool",
        description="The tool whose keys are restored. If empty, all are",
        options={"HIDDEN", "SKIP_SAVE"},
    )
}


def bindings_of(controls: Controls) -> Bindings:
    stored = _stored()
    if stored is None or controls not in _rebindable():
        return Bindings(controls)
    # A key that only a later Blender knows is read as an empty text.
    keys = {
        action.name: [getattr(stored, name) or NO_KEY for name in _property_names(controls, action)]
        for action in controls.actions
    }
    return Bindings(controls, keys)


def conflicts(bindings: Bindings) -> Iterator[str]:
    """What does not work with these keys: in the tool, or of the user's keymap while it runs."""
    controls = bindings.controls
    for key, (first, *others) in bindings.claims.items():
        name, chord = event_types()[key].name, keymap.Chord(key)
        for other in others:
            yield f"{name} is set for both {first.label} and {other.label}. {first.label} gets it."
        item = None if controls.captures_mouse else keymap.navigation_item(chord)
        if item:
            yield f"{name} is {first.label} in this tool, and not {item.name} as in your keymap."
        elif keymap.is_undo(chord):
            yield f"{name} is {first.label} in this tool, and not Undo as in your keymap."
        elif key == "RIGHTMOUSE" and controls.right_click_cancels:
            yield f"{name} is {first.label}, so only Esc cancels."
    bound = {action for actions in bindings.claims.values() for action in actions}
    yield from (f"{action.label} has no key." for action in controls.actions if action not in bound)


def register() -> None:
    # A key field stores the number of the event, so the items must have Blender's own numbers.
    items = [(item.identifier, item.name, "", item.value) for item in event_types()]
    MotionPreferences.__annotations__ = {
        name: _key_property(name, action, (*action.keys, NO_KEY)[slot], items)
        for controls in _rebindable()
        for action in controls.actions
        for slot, name in enumerate(_property_names(controls, action))
    }
    bpy.utils.register_class(MotionPreferences)
    bpy.utils.register_class(MOTION_OT_restore_keys)


def unregister() -> None:
    bpy.utils.unregister_class(MOTION_OT_restore_keys)
    bpy.utils.unregister_class(MotionPreferences)


def _stored() -> Any:
    preferences: Any = bpy.context.preferences
    addon = preferences.addons.get(_ADDON)
    return addon.preferences if addon else None


def _rebindable() -> list[Controls]:
    return [controls for ui in effect_uis().values() for controls in ui.controls]


def _property_names(controls: Controls, action: Action) -> list[str]:
    return [f"{controls.name}_{action.name.lower()}_{n + 1}" for n in range(_KEYS_PER_ACTION)]


def _key_property(name: str, action: Action, default: str, items: Any) -> Any:
    def clear_if_unusable(stored: Any, context: Any) -> None:
        if not is_bindable(getattr(stored, name)):
            setattr(stored, name, NO_KEY)

    return EnumProperty(
        name=action.label,
        description="A key or a mouse button. Esc, Enter and the wheel clear the field",
        items=items,
        default=default,
        update=clear_if_unusable,
    )


def _draw_controls(layout: Any, stored: Any, controls: Controls) -> None:
    header = layout.row()
    header.label(text=controls.label)
    header.operator(MOTION_OT_restore_keys.bl_idname, icon="LOOP_BACK").tool = controls.name
    bindings = bindings_of(controls)
    column = layout.column(align=True)
    for action in controls.actions:
        row = column.row(align=True)
        row.label(text=action.label)
        for name in _property_names(controls, action):
            field = row.row(align=True)
            field.alert = len(bindings.claims.get(getattr(stored, name), ())) > 1
            field.prop(stored, name, text="", event=True)
    for conflict in conflicts(bindings):
        layout.label(text=conflict, icon="ERROR")
