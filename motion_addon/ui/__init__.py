"""Operators, panels and the handlers behind Auto Update. Thin: the work is done by the API."""

from __future__ import annotations

import bpy

from . import (
    add_operators,
    auto_update,
    burst_tools,
    command,
    draw_curve,
    edit_operators,
    export_operator,
    menus,
    move_operators,
    move_tools,
    panels,
    pluck,
    puppet,
    record_bursts,
    record_walk,
    render_warning,
    settings_layout,
    spring_presets,
    spring_tools,
    walk_tools,
)

_MODULES = (
    add_operators,
    move_operators,
    move_tools,
    burst_tools,
    draw_curve,
    record_bursts,
    record_walk,
    walk_tools,
    edit_operators,
    export_operator,
    auto_update,
    spring_presets,
    spring_tools,
    pluck,
    puppet,
    settings_layout,
    panels,
    menus,
)
_CLASSES = [cls for module in _MODULES for cls in module.CLASSES]
_HOOKS = (auto_update, spring_presets, spring_tools, menus, render_warning, command)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for module in _HOOKS:
        module.register()


def unregister() -> None:
    for module in reversed(_HOOKS):
        module.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
