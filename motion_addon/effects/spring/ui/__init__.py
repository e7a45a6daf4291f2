"""The spring's operators, panel tools, presets and right-click menu entry."""

from ....ui.effect_ui import Button, EffectUI
from . import add, pluck, preset_menu, tools


def _register() -> None:
    preset_menu.register()
    tools.register()


def _unregister() -> None:
    tools.unregister()
    preset_menu.unregister()


UI = EffectUI(
    classes=(*add.CLASSES, *preset_menu.CLASSES, *tools.CLASSES, *pluck.CLASSES),
    buttons=[
        Button("motion.add_spring", "Spring", "FORCE_HARMONIC"),
        Button("motion.pluck", "Pluck", "VIEW_PAN"),
    ],
    family="Springs",
    draw_tools=tools.draw_tools,
    register=_register,
    unregister=_unregister,
)
