"""Register the shared interface, and that of each effect."""

from __future__ import annotations

import bpy

from ..blender.evaluation import motion_cache
from . import (
    auto_update,
    cli_command,
    convert_operator,
    edit_operators,
    export_operator,
    menus,
    move_operator,
    panels,
    preferences,
    render_warning,
    settings_layout,
)
from .adding import panel as add_panel
from .clips import action_list, bake_operator
from .effect_ui import effect_uis
from .help import dialog as help_dialog
from .presets import files as preset_files
from .presets import menu as preset_menu
from .viewport import guides

_MODULES_WITH_CLASSES = (
    move_operator,
    edit_operators,
    preset_menu,
    help_dialog,
    convert_operator,
    action_list,
    bake_operator,
    export_operator,
    auto_update,
    settings_layout,
    add_panel,
    panels,
    menus,
    guides,
)
_MODULES_WITH_HOOKS = (
    preset_files,
    auto_update,
    menus,
    render_warning,
    cli_command,
    preferences,
    motion_cache,
    guides,
)


def register() -> None:
    for cls in _classes():
        bpy.utils.register_class(cls)
    for ui in effect_uis().values():
        if ui.register:
            ui.register()
    for module in _MODULES_WITH_HOOKS:
        module.register()


def unregister() -> None:
    for module in reversed(_MODULES_WITH_HOOKS):
        module.unregister()
    for ui in reversed(effect_uis().values()):
        if ui.unregister:
            ui.unregister()
    for cls in reversed(_classes()):
        bpy.utils.unregister_class(cls)


def _classes() -> list[type]:
    of_effects = [cls for ui in effect_uis().values() for cls in ui.classes]
    shared = [cls for module in _MODULES_WITH_CLASSES for cls in module.CLASSES]
    return of_effects + shared
