"""Keep undo safe after changes that made no undo step.

Blender's fast undo reuses data that is equal in both steps, including any unrecorded change to it,
but frees data that was created since. An object could then point at a freed action, and crash
Blender. With Global Undo off, Blender reloads the whole step, so it is switched off for one undo.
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


def before_undo(*_: object) -> None:
    preferences: Any = bpy.context.preferences
    if _guard.unrecorded_change and preferences.edit.use_global_undo:
        _guard.switched_off = True
        _set_global_undo(False)


def after_undo(*_: object) -> None:
    if _guard.switched_off:
        _guard.switched_off = False
        _set_global_undo(True)
        # In other modes an undo does not reload the data, so the change is still there.
        _guard.unrecorded_change = bpy.context.mode not in {"OBJECT", "POSE"}


def _set_global_undo(enabled: bool) -> None:
    preferences: Any = bpy.context.preferences
    was_dirty = preferences.is_dirty
    preferences.edit.use_global_undo = enabled
    preferences.is_dirty = was_dirty
