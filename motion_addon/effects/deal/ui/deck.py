"""Add Deck, which makes cards to deal."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Context

from ....core.jobs import Job
from ....ui.add_operator import select_visible
from ....ui.job_operator import JobOperator
from ....ui.settings_layout import use_form_layout
from .. import deck


class MOTION_OT_add_deck(JobOperator):
    """Add a stack of rounded cards at the 3D cursor, plain or from a folder of images"""

    bl_idname = "motion.add_deck"
    bl_label = "Add Deck"

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        use_form_layout(layout)
        for name in deck.DeckSettings.plain_specs():
            layout.prop(self.properties, name)

    def job(self, context: Any) -> Job[None]:
        names = deck.DeckSettings.plain_specs()
        given = {
            name: getattr(self, name) for name in names if self.properties.is_property_set(name)
        }
        # Only what the user has set is passed on. The card's other sides then follow the images.
        location = context.scene.cursor.location[:]
        cards = yield from deck.add_deck(context.scene, given | {"location": location})
        select_visible(bpy.context, cards)
        self.report({"INFO"}, f"{len(cards)} cards. View > Frame Selected shows them up close")


MOTION_OT_add_deck.__annotations__ = deck.DeckSettings.properties(options={"SKIP_SAVE"})

CLASSES = (MOTION_OT_add_deck,)
