"""Keep undo safe after changes that made no undo step.

Blender's fast undo keeps the data that is equal in both steps, along with any later change to it,
yet frees data made since. An object would keep pointing at its freed action, and crash. With
Global Undo off, Blender reads the whole step instead, so it is switched off for that one undo.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import bpy


@dataclass
class _Guard:
    unrecorded_change: bool = False
    switched_off: bool = False


_guard = _Guard()


def note_unrecorded_change() -> None:
    _guard.unrecorded_change = True


def before(*_: object) -> None:
    preferences: Any = bpy.context.preferences
    if _guard.unrecorded_change and preferences.edit.use_global_undo:
        _guard.switched_off = True
        _set_global_undo(False)


def after(*_: object) -> None:
    if _guard.switched_off:
        _guard.switched_off = False
        _set_global_undo(True)
        # The steps of other modes do not read the file.
        _guard.unrecorded_change = bpy.context.mode not in {"OBJECT", "POSE"}


def _set_global_undo(enabled: bool) -> None:
    preferences: Any = bpy.context.preferences
    was_dirty = preferences.is_dirty
    preferences.edit.use_global_undo = enabled
    preferences.is_dirty = was_dirty
