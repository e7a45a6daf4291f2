"""Retyping a split text, and selecting its letters."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Object

from ....api import MotionError
from ....blender.data.objects import evaluate, select_only
from ....core.jobs import Job
from ....framework.storage import record
from ....ui import summaries
from ....ui.add_operator import select_visible
from ....ui.edit_operators import EffectOperator, FinishEditingOperator, chosen_effect

_KIND = "SPLIT_TEXT"
_STYLES = "material_index", "kerning", "use_bold", "use_italic", "use_underline", "use_small_caps"


class MOTION_OT_edit_text(EffectOperator):
    """Show the text in place of its letters, and type in the viewport"""

    bl_idname = "motion.edit_text"
    bl_label = "Edit Text"

    def job(self, context: Any) -> Job[None]:
        split = chosen_effect(context, self.effect_id, _KIND)
        text = split.settings.obj
        if text not in context.view_layer.objects[:]:
            raise MotionError(
                f'The text of "{split.owner.name}" is deleted, or not in this view layer. '
                "Include its collection."
            )
        split.muted = True
        text.hide_set(False)
        evaluate(context.scene)
        if text.visible_get():
            select_only(context, [text])
            bpy.ops.object.mode_set(mode="EDIT")
        yield 1.0


class MOTION_OT_finish_text(FinishEditingOperator):
    """Hide the text again, and update its letters and the moves and springs on them"""

    bl_idname = "motion.finish_text"
    bl_label = "Back to Letters"

    def job(self, context: Any) -> Job[None]:
        split = chosen_effect(context, self.effect_id, _KIND)
        yield from self.bake_edits(context, split)
        split.muted = False
        select_visible(bpy.context, [split.owner])


class MOTION_OT_select_letters(EffectOperator):
    """Select all the objects that the text was split into, as for a spring on each"""

    bl_idname = "motion.select_letters"
    bl_label = "Select Letters"

    def job(self, context: Any) -> Job[None]:
        select_visible(context, chosen_effect(context, self.effect_id, _KIND).objects)
        yield 1.0


def draw_tools(layout: Any, host: Object) -> None:
    stored = record.of(host)
    text: Any = next((entry.object for entry in stored.inputs), None)
    if not text:
        return
    scene: Any = bpy.context.scene
    if any(s.is_muted and s.id == stored.id for s in summaries.in_scene(scene)):
        button = layout.operator(MOTION_OT_finish_text.bl_idname, icon="LOOP_BACK", depress=True)
        button.effect_id = stored.id
        return
    # A field holds one line, and setting it clears the style of each character.
    if "\n" not in text.data.body and not _has_styles(text.data):
        layout.prop(text.data, "body", text="Text")
    row = layout.row(align=True)
    row.operator(MOTION_OT_edit_text.bl_idname, icon="EDITMODE_HLT").effect_id = stored.id
    row.operator(MOTION_OT_select_letters.bl_idname).effect_id = stored.id


def _has_styles(text: Any) -> bool:
    return any(getattr(character, name) for character in text.body_format for name in _STYLES)


CLASSES = (MOTION_OT_edit_text, MOTION_OT_finish_text, MOTION_OT_select_letters)
