"""The Motion tab of the 3D view's sidebar."""

from __future__ import annotations

import textwrap
from typing import Any

import bpy

from ..framework.protocols import FollowsClips, HasTakes, Mutable
from ..framework.storage import record
from . import summaries
from .clips.action_list import active_rig
from .edit_operators import active_object
from .effect_ui import effect_uis
from .help import dialog as help_dialog
from .presets import menu as preset_menu
from .settings_layout import draw_settings
from .summaries import Summary
from .updating.status import status_line

_PIXELS_PER_LETTER = 7
_MARGIN_PIXELS = 60
_MIN_LETTERS_PER_LINE = 16
_MAX_MISSING_LETTERS = 120
_MAX_LEFTOVERS = 6
# How much of a row in the scene's list the effect's name takes.
_NAME_FRACTION = 0.64


class MotionPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Motion"
    bl_order = 1


class MOTION_PT_edit(MotionPanel):
    bl_label = "On Active Object"
    # Before the other panels, so that the settings need no scrolling.
    bl_order = 0

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        active = active_object(context)
        involved = summaries.involving(context.scene, active)
        if not involved:
            layout.label(text="No effect is selected")
            return
        for ui in effect_uis().values():
            if ui.draw_object_tools:
                ui.draw_object_tools(layout, active)
        for summary in involved:
            if isinstance(summary.kind, HasTakes) and summary.is_muted:
                continue
            # A rename may not have reached the summary yet.
            host = bpy.data.objects.get((summary.host_name, None))
            if host is None or not record.is_host(host):
                continue
            header, body = layout.panel(f"motion_effect_{summary.id}")
            header.label(text=summary.host_name, icon=summary.kind.icon)
            if isinstance(summary.kind, Mutable) and not isinstance(summary.kind, HasTakes):
                eye = "HIDE_ON" if summary.is_muted else "HIDE_OFF"
                _button(header, "motion.mute", summary, text="", icon=eye, emboss=False)
            if body:
                _draw_effect(body, context, summary, host)
        if len(involved) > 1:
            layout.operator("motion.all_to_keyframes", icon="KEYFRAME_HLT")


class MOTION_PT_scene(MotionPanel):
    bl_label = "In This Scene"
    bl_order = 2

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        in_scene = summaries.in_scene(context.scene)
        column = layout.column(align=True)
        for summary in in_scene:
            row = column.row(align=True)
            word, icon = summary.state
            split = row.split(factor=_NAME_FRACTION, align=True)
            split.alert = word == "Broken"
            _button(split, "motion.select", summary, text=summary.host_name, icon=summary.kind.icon)
            split.label(text=word, icon=icon)
            _button(row, "motion.remove", summary, text="", icon="X")
            # If its object was deleted, an effect may have nothing to select and so no panel.
            if summary.missing:
                _draw_missing(column, context, summary)
            elif summary.problem:
                _paragraph(column, context, summary.problem, alert=True)
        for name in summaries.unknown_kinds(context.scene):
            _paragraph(column, context, f'"{name}" needs a newer Motion Toolkit to be edited.')
        for notice in summaries.library_notices(context.scene)[:_MAX_LEFTOVERS]:
            _paragraph(layout, context, notice)
        for name in summaries.removed_in_shot(context.scene)[:_MAX_LEFTOVERS]:
            _paragraph(layout, context, f'"{name}" goes without an effect of its library.')
            layout.operator("motion.restore_library_effects", icon="LOOP_BACK").owner = name
        if leftovers := summaries.leftover_descriptions(context.scene):
            box = layout.box()
            for description in leftovers[:_MAX_LEFTOVERS]:
                _paragraph(box, context, description)
            box.operator("motion.clean_up", icon="TRASH")
        row = layout.row(align=True)
        baking = row.row(align=True)
        baking.enabled = any(summary.is_stale for summary in in_scene)
        baking.operator("motion.bake_all")
        row.operator("motion.export_clip", icon="EXPORT")


class MOTION_PT_clips(MotionPanel):
    bl_label = "Game Clips"
    bl_order = 3

    @classmethod
    def poll(cls, context: Any) -> bool:
        involved = summaries.involving(context.scene, active_rig(context))
        return any(isinstance(summary.kind, FollowsClips) for summary in involved)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        row = layout.row(align=True)
        row.operator("motion.bake_actions")
        row.operator("motion.export_clip", icon="EXPORT").use_actions = True
        _paragraph(
            layout,
            context,
            "Use Export Clip for engines. Blender's own FBX exporter adds helper skeletons, and "
            "plays one action's springs in all.",
        )


def _draw_effect(layout: Any, context: Any, summary: Summary, host: Any) -> None:
    if summary.is_newer:
        _paragraph(layout, context, "Made by a newer Motion Toolkit. Update it to edit this.")
        return
    kind = summary.kind
    stored = record.of(host)
    _draw_state(layout, context, summary)
    if summary.library:
        _draw_origin(layout, context, summary)
    for name in kind.sliders:
        if name in host and name not in kind.settings_type.specs():
            layout.prop(host, f'["{name}"]', text=name.title(), slider=True)
    if draw_tools := effect_uis()[kind.name].draw_tools:
        draw_tools(layout, host)
    row = layout.row(align=True)
    preset_menu.draw_button(row, host)
    help_dialog.draw_button(row, kind.name)
    draw_settings(layout, kind, record.settings_group(host), stored)
    grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    grid.prop(stored, "auto_update", toggle=True)
    _button(grid, "motion.bake", summary)
    _button(grid, "motion.to_keyframes", summary, text="To Keyframes", icon="KEYFRAME_HLT")
    _button(grid, "motion.remove", summary, icon="X")
    if (line := status_line(summary)).reason:
        _paragraph(layout, context, line.reason, alert=line.is_error)
    for note in summary.notes:
        _paragraph(layout, context, note)


def _draw_state(layout: Any, context: Any, summary: Summary) -> None:
    line = status_line(summary)
    layout.label(text=line.text, icon=line.icon)
    if summary.missing:
        _draw_missing(layout, context, summary)
        if any(spec.max_count for spec in summary.kind.settings_type.input_specs().values()):
            _button(layout, "motion.forget_missing", summary)
    elif summary.problem:
        _paragraph(layout, context, summary.problem, alert=True)


def _draw_origin(layout: Any, context: Any, summary: Summary) -> None:
    layout.label(text=f"From {summary.library}", icon="LIBRARY_DATA_OVERRIDE")
    if summary.local_labels:
        _paragraph(layout, context, f"Changed here: {', '.join(summary.local_labels)}")
        _button(layout, "motion.reset_to_library", summary, icon="LOOP_BACK")


def _draw_missing(layout: Any, context: Any, summary: Summary) -> None:
    names = textwrap.shorten(", ".join(summary.missing), _MAX_MISSING_LETTERS, placeholder=" …")
    _paragraph(layout, context, f"Missing: {names}", alert=True)


def _button(layout: Any, operator: str, summary: Summary, **options: Any) -> None:
    layout.operator(operator, **options).effect_id = summary.id


def _paragraph(layout: Any, context: Any, text: str, *, alert: bool = False) -> None:
    """Blender's labels do not wrap, so the text is broken into lines here."""
    scale = context.preferences.system.ui_scale or 1.0
    pixels = context.region.width / scale - _MARGIN_PIXELS
    letters = max(_MIN_LETTERS_PER_LINE, int(pixels / _PIXELS_PER_LETTER))
    column = layout.column(align=True)
    column.alert = alert
    column.scale_y = 0.8
    for line in textwrap.wrap(text, letters):
        column.label(text=line)


CLASSES = (MOTION_PT_edit, MOTION_PT_scene, MOTION_PT_clips)
