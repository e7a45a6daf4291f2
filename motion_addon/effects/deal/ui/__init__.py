"""The deal's operators and panel tools."""

from ....ui.effect_ui import Button, EffectUI
from . import add, deck, tools
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=(*add.CLASSES, *deck.CLASSES, *tools.CLASSES),
    buttons=[
        Button("motion.add_deck", "Deck", "ASSET_MANAGER", order=-2),
        Button("motion.deal", "Deal", "RENDERLAYERS", order=-1),
        Button("motion.gather", "Gather", "ALIGN_BOTTOM", order=1),
    ],
    family="Cards",
    draw_tools=tools.draw_tools,
    presets=PRESETS,
    guides=guides,
)
