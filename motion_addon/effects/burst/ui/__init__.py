"""The burst's operators and panel tools."""

from ....ui.effect_ui import Button, EffectUI
from . import add, record_bursts, tools
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=(*add.CLASSES, *tools.CLASSES, *record_bursts.CLASSES),
    buttons=[
        Button("motion.add_burst", "Burst", "PARTICLES"),
        Button("motion.record_bursts", "Record Bursts", "REC"),
    ],
    family="Bursts",
    draw_tools=tools.draw_tools,
    presets=PRESETS,
    guides=guides,
)
