"""The hose's operators and panel tools."""

from ....ui.effect_ui import Button, EffectUI
from . import add, add_ropes, puppet, tools
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=(*add.CLASSES, *add_ropes.CLASSES, *puppet.CLASSES, *tools.CLASSES),
    buttons=[
        Button("motion.add_hose", "Hose", "LINK_BLEND"),
        Button("motion.add_rope", "Rope", "SPHERECURVE"),
        Button("motion.add_snake", "Snake", "FORCE_CURVE"),
        Button("motion.add_coil", "Coil", "FORCE_VORTEX"),
        Button("motion.hang_load", "Hang", "CON_CHILDOF"),
    ],
    controls=[puppet.CONTROLS],
    family="Hoses",
    draw_tools=tools.draw_tools,
    presets=PRESETS,
    guides=guides,
)
