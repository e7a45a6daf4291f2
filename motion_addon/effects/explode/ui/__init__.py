"""The explosion's operators."""

from ....ui.effect_ui import Button, EffectUI
from . import add

UI = EffectUI(
    classes=add.CLASSES,
    buttons=[
        Button("motion.explode", "Explode", "MOD_EXPLODE"),
        Button("motion.assemble", "Assemble", "FULLSCREEN_EXIT"),
        Button("motion.exploded_view", "Exploded View", "FULLSCREEN_ENTER"),
    ],
    family="Explosions",
)
