"""The curve's operators."""

from ....ui.effect_ui import Button, EffectUI
from . import add, draw_curve
from .presets import PRESETS

UI = EffectUI(
    classes=(*add.CLASSES, *draw_curve.CLASSES),
    buttons=[
        Button("motion.add_curve", "Curve", "CURVE_BEZCURVE"),
        Button("motion.draw_curve", "Draw Curve", "GREASEPENCIL"),
    ],
    family="Curves and Paths",
    presets=PRESETS,
)
