"""The Split Text operator."""

from __future__ import annotations

from typing import Any

from .... import api
from ....ui.add_operator import AddOperator, require_selection


class MOTION_OT_split_text(AddOperator):
    """Make an object for each character, word or line of the selected texts"""

    bl_idname = "motion.split_text"
    bl_label = "Split Text"
    effect = "SPLIT_TEXT"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        selected = require_selection(context, "a text")
        return [{"obj": obj} for obj in [o for o in selected if o.type == "FONT"] or selected]

    def announce(self, effect: api.Effect) -> None:
        self.report({"INFO"}, f"Objects made: {len(effect.objects)}. Click a move to animate them")


CLASSES = (MOTION_OT_split_text,)
