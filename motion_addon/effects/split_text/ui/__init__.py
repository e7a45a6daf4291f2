"""The operators and panel tools of Split Text."""

from ....ui.effect_ui import Button, EffectUI
from . import add, tools
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=(*add.CLASSES, *tools.CLASSES),
    buttons=[Button("motion.split_text", "Split Text", "OUTLINER_OB_FONT", order=1)],
    family="Titles",
    draw_tools=tools.draw_tools,
    presets=PRESETS,
    guides=guides,
)
