"""The hose's operators and panel tools."""

from ....ui.effect_ui import Button, EffectUI
from . import add, puppet
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=(*add.CLASSES, *puppet.CLASSES),
    buttons=[
        Button("motion.add_hose", "Hose", "LINK_BLEND"),
        Button("motion.add_rope", "Rope", "SPHERECURVE"),
        Button("motion.add_snake", "Snake", "FORCE_CURVE"),
    ],
    controls=[puppet.CONTROLS],
    family="Hoses",
    draw_tools=puppet.draw_tools,
    presets=PRESETS,
    guides=guides,
)
