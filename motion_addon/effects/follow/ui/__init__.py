"""The operator and panel tools of Follow Path."""

from ....ui.effect_ui import Button, EffectUI
from ....ui.move_operator import draw_retime
from . import add
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=add.CLASSES,
    buttons=[
        Button("motion.follow_path", "Follow Path", "CON_FOLLOWPATH"),
    ],
    family="Curves and Paths",
    draw_tools=draw_retime,
    presets=PRESETS,
    guides=guides,
)
