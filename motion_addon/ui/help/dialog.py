"""The dialog that the Help button opens. It needs no browser and no network."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

import bpy

from ...effects.registry import KINDS
from .pages import PAGES

_WIDTH_PIXELS = 560
_LETTERS_PER_LINE = 88
_NUMBER_FRACTION = 0.05
_FOOTER = "Rest the mouse on any setting to read what it does."
_KINDS_WITH_HELP = [(name, kind.label, "") for name, kind in KINDS.items() if kind.label in PAGES]


class MOTION_OT_help(bpy.types.Operator):
    """Show what this effect does, and how to use it step by step"""

    bl_idname = "motion.help"
    bl_label = "Help"
    bl_options = {"INTERNAL"}

    if TYPE_CHECKING:
        kind: str
    else:
        kind: bpy.props.EnumProperty(
            name="Effect",
            description="The kind of effect to explain",
            items=_KINDS_WITH_HELP,
        )

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_popup(self, width=_WIDTH_PIXELS)

    def execute(self, context: Any) -> set[Any]:
        """Without a window, the text goes to the console."""
        page = PAGES[KINDS[self.kind].label]
        steps = [f"{number}. {step}" for number, step in enumerate(page.steps, 1)]
        self.report({"INFO"}, "\n".join([*page.about, page.task, *steps, *page.tips]))
        return {"FINISHED"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        kind = KINDS[self.kind]
        page = PAGES[kind.label]
        layout.label(text=kind.label, icon=kind.icon)
        for paragraph in page.about:
            _draw_lines(layout, paragraph)
        box = layout.box()
        box.label(text=page.task, icon="PLAY")
        for number, step in enumerate(page.steps, 1):
            split = box.split(factor=_NUMBER_FRACTION)
            _draw_lines(split, f"{number}.")
            _draw_lines(split, step)
        for paragraph in page.tips:
            _draw_lines(layout, paragraph)
        layout.label(text=_FOOTER, icon="INFO")


def draw_button(layout: Any, kind: str) -> None:
    if KINDS[kind].label in PAGES:
        layout.operator(MOTION_OT_help.bl_idname, text="", icon="QUESTION").kind = kind


def _draw_lines(layout: Any, text: str) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.85
    for line in textwrap.wrap(text, _LETTERS_PER_LINE):
        column.label(text=line)


CLASSES = (MOTION_OT_help,)
