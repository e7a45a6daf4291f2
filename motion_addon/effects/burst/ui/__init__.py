"""The burst's operators and panel tools."""

from ....ui.effect_ui import Button, EffectUI
from . import add, record_bursts, tools

UI = EffectUI(
    classes=(*add.CLASSES, *tools.CLASSES, *record_bursts.CLASSES),
    buttons=[
        Button("motion.add_burst", "Burst", "PARTICLES", order=-2),
        Button("motion.record_bursts", "Record Bursts", "REC", order=-1),
    ],
    section="debris",
    draw_tools=tools.draw_tools,
)
