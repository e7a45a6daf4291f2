"""Add Deck, which makes cards to deal."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Context

from ....core.jobs import Job
from ....ui.add_operator import select_visible
from ....ui.adding.click import ClickOperator, click_properties
from ....ui.settings_layout import use_form_layout
from .. import deck

# In metres. From there, a whole deck of life-sized cards that has been dealt fills the view.
_SUITED_DISTANCE = 1.8


class MOTION_OT_add_deck(ClickOperator):
    """Add a stack of rounded cards at the 3D cursor, plain or from a folder of images"""

    bl_idname = "motion.add_deck"
    bl_label = "Add Deck"

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        use_form_layout(layout)
        for name in deck.DeckSettings.plain_specs():
            if name == deck.SIZES[0]:
                layout.prop(self.properties, "scale")
            layout.prop(self.properties, name)

    def job(self, context: Any) -> Job[None]:
        names = deck.DeckSettings.plain_specs()
        given = {
            name: getattr(self, name) for name in names if self.properties.is_property_set(name)
        }
        properties: Any = self.properties
        scene, click = context.scene, self.click(context)
        if click and not (properties.is_property_set("scale") or given.keys() & deck.SIZES):
            distance = _SUITED_DISTANCE / scene.unit_settings.scale_length
            properties.scale = max(click.scale_for(distance), 1.0)
        # Only what the user has set is passed on. The card's other sides then follow the images.
        given["location"] = click.visible_cursor(context) if click else scene.cursor.location[:]
        cards = yield from deck.add_deck(scene, given, properties.scale)
        select_visible(bpy.context, cards)
        size = "life size" if properties.scale == 1 else f"a Scale of {properties.scale:g}"
        self.report({"INFO"}, f"{len(cards)} cards, at {size}. Click Deal next")


MOTION_OT_add_deck.__annotations__ = {
    **deck.DeckSettings.properties(options={"SKIP_SAVE"}),
    "scale": bpy.props.FloatProperty(
        name="Scale",
        description="Multiplies the sizes below. A click suits it to the view. 1 is life size",
        default=1.0,
        min=1e-3,
        max=1e4,
        soft_min=1,
        soft_max=50,
        options={"SKIP_SAVE"},
    ),
    **click_properties(),
}

CLASSES = (MOTION_OT_add_deck,)
