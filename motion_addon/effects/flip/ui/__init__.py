"""The flip's operator and panel tools."""

from ....ui.effect_ui import Button, EffectUI
from ....ui.move_operator import draw_retime
from . import add
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=add.CLASSES,
    buttons=[
        Button("motion.flip", "Flip", "FILE_REFRESH"),
    ],
    family="Cards",
    draw_tools=draw_retime,
    presets=PRESETS,
    guides=guides,
)
