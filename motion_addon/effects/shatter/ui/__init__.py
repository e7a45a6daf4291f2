"""The shatter's operator."""

from ....ui.effect_ui import Button, EffectUI
from . import add
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=add.CLASSES,
    buttons=[Button("motion.shatter", "Shatter", "RIGID_BODY")],
    family="Explosions",
    presets=PRESETS,
    guides=guides,
)
