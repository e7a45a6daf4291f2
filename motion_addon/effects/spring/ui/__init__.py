"""The spring's operators, panel tools, presets and right-click menu entry."""

from ....ui.effect_ui import Button, EffectUI
from . import add, character, pluck, setups, tools
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=(*add.CLASSES, *character.CLASSES, *tools.CLASSES, *pluck.CLASSES, *setups.CLASSES),
    buttons=[
        Button("motion.add_spring", "Spring", "FORCE_HARMONIC"),
        Button("motion.pluck", "Pluck", "VIEW_PAN"),
    ],
    family="Springs",
    draw_object_tools=setups.draw_buttons,
    draw_tools=tools.draw_tools,
    register=tools.register,
    unregister=tools.unregister,
    presets=PRESETS,
    guides=guides,
)
