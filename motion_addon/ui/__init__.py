"""Operators, panels and the handlers behind Auto Update. Thin: the work is done by the API."""

from __future__ import annotations

import bpy

from . import add_operators, auto_update, edit_operators, panels

_CLASSES = (*add_operators.CLASSES, *edit_operators.CLASSES, *auto_update.CLASSES, *panels.CLASSES)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    auto_update.register()


def unregister() -> None:
    auto_update.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
