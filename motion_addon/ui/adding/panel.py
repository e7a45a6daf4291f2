"""The Add Effect panel."""

from __future__ import annotations

from typing import Any

from .. import summaries
from ..effect_ui import Family, families
from ..menus import MOTION_MT_add
from ..panels import MotionPanel

_TITLE_HEIGHT = 0.7


class MOTION_PT_add(MotionPanel):
    bl_label = "Add Effect"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if family := active_family(context):
            _draw_family(layout.column(align=True), context, family, is_alone=True)
            return
        for family in families():
            column = layout.column(align=True)
            title = column.row()
            title.active, title.scale_y = False, _TITLE_HEIGHT
            title.label(text=family.title)
            _draw_family(column, context, family, is_alone=False)


def active_family(context: Any) -> Family | None:
    """That of the selected effect. The panel then shows no other, to leave room for settings."""
    active = context.active_object
    involved = summaries.involving(context.scene, active) if active and active.select_get() else []
    kinds = [summary.kind.name for summary in reversed(involved)]
    return next((f for kind in kinds for f in families() if kind in f.members), None)


def _draw_family(column: Any, context: Any, family: Family, *, is_alone: bool) -> None:
    for first in range(0, len(family.buttons), 2):
        row = column.row(align=True)
        for button in family.buttons[first : first + 2]:
            button.draw(row)
    if is_alone:
        column.menu(MOTION_MT_add.__name__, text="All Effects", icon="ADD")
    for ui in family.members.values():
        if ui.draw_add_options:
            ui.draw_add_options(column, context)


CLASSES = (MOTION_PT_add,)
