"""Operators, panels and the handlers behind Auto Update. Thin: the work is done by the API."""

from __future__ import annotations

import bpy

from ..effects.burst.ui import record_bursts, tools
from ..effects.curve.ui import draw_curve
from ..effects.hose.ui import puppet
from ..effects.spring.ui import pluck, preset_menu
from ..effects.spring.ui import tools as spring_tools
from ..effects.walk.ui import record_walk
from ..effects.walk.ui import tools as walk_tools
from . import (
    add_operators,
    auto_update,
    cli_command,
    edit_operators,
    export_operator,
    menus,
    move_operators,
    move_tools,
    panels,
    render_warning,
    settings_layout,
)

_MODULES = (
    add_operators,
    move_operators,
    move_tools,
    tools,
    draw_curve,
    record_bursts,
    record_walk,
    walk_tools,
    edit_operators,
    export_operator,
    auto_update,
    preset_menu,
    spring_tools,
    pluck,
    puppet,
    settings_layout,
    panels,
    menus,
)
_CLASSES = [cls for module in _MODULES for cls in module.CLASSES]
_HOOKS = (auto_update, preset_menu, spring_tools, menus, render_warning, cli_command)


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
