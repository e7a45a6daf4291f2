"""The explosion's operators."""

from ....ui.effect_ui import Button, EffectUI
from . import add, edit_source
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=(*add.CLASSES, *edit_source.CLASSES),
    buttons=[
        Button("motion.explode", "Explode", "MOD_EXPLODE"),
        Button("motion.assemble", "Assemble", "FULLSCREEN_EXIT"),
        Button("motion.exploded_view", "Exploded View", "FULLSCREEN_ENTER"),
    ],
    family="Explosions",
    draw_tools=edit_source.draw_tools,
    presets=PRESETS,
    guides=guides,
)
