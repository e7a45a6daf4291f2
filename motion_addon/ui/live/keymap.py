"""Look events up in the user's keymap.

`KeyMapItems.match_event` cannot tell what a press will become (a click or a drag), and takes only
real events, so items are matched here by the same rules.

Emulate 3 Button Mouse and Emulate Numpad need nothing: Blender has changed the event already.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import bpy

MODIFIERS = ("shift", "ctrl", "alt", "oskey", "hyper")

# In the order in which a 3D view asks them.
_MODE_KEYMAPS = {"OBJECT": "Object Mode", "POSE": "Pose"}
_KEYMAPS = ("Object Non-modal", "Frames", "3D View Generic", "3D View", "Window", "Screen")

# The other operators of `view3d` select, edit, or add an undo step, as Local View does.
_NAVIGATION_FAMILIES = ("view3d.view_", "view3d.ndof_", "view3d.zoom")
_NAVIGATION = {f"view3d.{name}" for name in ("rotate", "move", "dolly", "navigate", "walk", "fly")}
_VIEW_MENUS = {"VIEW3D_MT_view_pie", "VIEW3D_MT_view_viewpoint", "VIEW3D_MT_view_navigation"}


@dataclass(frozen=True)
class Chord:
    """A press, a turn of the wheel, or a motion on a trackpad or a 3D mouse."""

    type: str
    modifiers: Collection[str] = ()
    held_keys: Collection[str] = ()
    """The other keys that are down, since any key can be a keymap item's modifier."""


def navigation_item(chord: Chord) -> Any:
    """The item with which the chord moves the view. None if it does nothing, or anything else."""
    winners: dict[tuple[str, str], Any] = {}
    for item in _matches(chord):
        if _navigates(item) or _can_run(item):
            value = "PRESS" if item.value == "ANY" else item.value
            winners.setdefault((value, item.direction if value == "CLICK_DRAG" else ""), item)
    # A press that an item takes never becomes a click or a drag.
    items = [winners["PRESS", ""]] if ("PRESS", "") in winners else list(winners.values())
    return items[0] if items and all(map(_navigates, items)) else None


def is_undo(chord: Chord) -> bool:
    return any(item.idname == "ed.undo" for item in _matches(chord))


def _matches(chord: Chord) -> Iterator[Any]:
    context: Any = bpy.context
    types = {chord.type}
    if chord.type in {"WHEELUPMOUSE", "WHEELDOWNMOUSE"}:
        zooms_in = (chord.type == "WHEELUPMOUSE") != context.preferences.inputs.invert_zoom_wheel
        types.add("WHEELINMOUSE" if zooms_in else "WHEELOUTMOUSE")
    # The user's configuration is the chosen preset, with their edits and the add-ons' items.
    keymaps = context.window_manager.keyconfigs.user.keymaps
    for name in (_MODE_KEYMAPS.get(context.mode, ""), *_KEYMAPS):
        for item in keymaps[name].keymap_items if name in keymaps else ():
            if item.type in types and item.active and _has_modifiers(item, chord):
                yield item


def _has_modifiers(item: Any, chord: Chord) -> bool:
    if item.key_modifier != "NONE" and item.key_modifier not in chord.held_keys:
        return False
    # An item has -1 for a modifier that may be up or down. Older versions have no Hyper key.
    return all(getattr(item, name, -1) in {-1, name in chord.modifiers} for name in MODIFIERS)


def _navigates(item: Any) -> bool:
    if item.idname in {"wm.call_menu", "wm.call_menu_pie"}:
        return item.properties.name in _VIEW_MENUS
    return item.idname in _NAVIGATION or bool(item.idname.startswith(_NAVIGATION_FAMILIES))


def _can_run(item: Any) -> bool:
    """Blender goes on to the next item if an operator is not registered, or its poll fails."""
    category, _, name = item.idname.partition(".")
    try:
        return bool(getattr(getattr(bpy.ops, category), name).poll())
    except AttributeError:
        return False
