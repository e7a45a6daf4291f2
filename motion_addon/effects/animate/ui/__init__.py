"""The operators, presets and guides of Animate In and Animate Out."""

from ....ui.effect_ui import Button, EffectUI
from ....ui.move_operator import draw_retime
from . import add
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=add.CLASSES,
    buttons=[
        Button("motion.animate_in", "Animate In", "IMPORT"),
        Button("motion.animate_out", "Animate Out", "EXPORT"),
    ],
    family="Titles",
    draw_tools=draw_retime,
    presets=PRESETS,
    guides=guides,
)
