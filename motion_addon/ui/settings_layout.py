"""Draw an effect's settings, for the redo panel and the sidebar alike."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy

from ..framework.base import AnyKind
from ..framework.declarations.specs import Input, Plain, Spec
from .effect_ui import effect_uis

_MAX_OPEN_LIST_LENGTH = 6
_MAX_LIST_LENGTH = 100
_LABEL_FRACTION = 0.4
_HIDDEN = {"HIDDEN", "SKIP_SAVE"}


class MOTION_OT_explain(bpy.types.Operator):
    """Say what this setting is for"""

    bl_idname = "motion.explain"
    bl_label = "Explain"
    bl_options = {"INTERNAL"}

    if TYPE_CHECKING:
        text: str
    else:
        text: bpy.props.StringProperty(options=_HIDDEN)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return str(properties.text)

    def execute(self, context: Any) -> set[Any]:
        self.report({"INFO"}, self.text)
        return {"FINISHED"}


def use_form_layout(layout: Any) -> None:
    """Put labels to the left of their fields, without keyframe buttons."""
    layout.use_property_split = True
    layout.use_property_decorate = False


def draw_settings(layout: Any, kind: AnyKind, values: Any, stored: Any = None) -> None:
    """Inputs and custom widgets are drawn only if `stored`, the effect's record, is given."""
    widgets = effect_uis()[kind.name].widgets
    sections: dict[str, dict[str, Spec]] = {}
    for name, spec in kind.settings_type.specs().items():
        needs_record = isinstance(spec, Input) or name in widgets
        drawn = stored is not None if needs_record else isinstance(spec, Plain) and spec.has_widget
        if drawn and (spec.shown is None or spec.shown(values)):
            sections.setdefault(spec.section, {})[name] = spec
    for title, specs in sections.items():
        body = layout
        if title:
            header, body = layout.panel(f"motion_{kind.name}_{title}", default_closed=True)
            header.label(text=title)
        if body:
            _draw_section(body, kind, specs, values, stored)


def _draw_section(
    layout: Any, kind: AnyKind, specs: dict[str, Spec], values: Any, stored: Any
) -> None:
    widgets = effect_uis()[kind.name].widgets
    column = None
    for name, spec in specs.items():
        if isinstance(spec, Input):
            entries = [entry for entry in stored.inputs if entry.setting == name]
            _draw_input(layout, f"motion_{kind.name}_{name}", spec, entries)
            column = None
        elif name in widgets:
            widgets[name](layout, stored)
            column = None
        elif isinstance(spec, Plain):
            column = column or _form_column(layout)
            row = column.row(align=True)
            # The host's custom property is shown in place of the setting, since it can be keyed.
            if stored and name in kind.sliders and name in stored.id_data:
                row.prop(stored.id_data, f'["{name}"]', text=spec.label)
                row.prop_decorator(stored.id_data, f'["{name}"]')
                continue
            row.prop(values, name)
            if spec.keyable and stored:
                row.prop_decorator(values, name)


def _draw_input(layout: Any, key: str, spec: Input, entries: list[Any]) -> None:
    if spec.optional or not spec.max_count:
        column = _form_column(layout)
        shown = entries
        if len(entries) > _MAX_LIST_LENGTH:
            # The last entry is the blank field in which the user adds another object.
            shown = [*entries[:_MAX_LIST_LENGTH], entries[-1]]
        for index, entry in enumerate(shown):
            _draw_link(column, spec, entry, " " if index else spec.label)
        return
    closed = len(entries) > _MAX_OPEN_LIST_LENGTH
    header, body = layout.panel(f"{key}_{closed}", default_closed=closed)
    header.label(text=f"{spec.label} ({len(entries)})")
    if body:
        column = _form_column(body)
        for index, entry in enumerate(entries[:_MAX_LIST_LENGTH]):
            _draw_link(column, spec, entry, str(index + 1))
        if len(entries) > _MAX_LIST_LENGTH:
            column.label(text=f"and {len(entries) - _MAX_LIST_LENGTH} more")


def _form_column(layout: Any) -> Any:
    column = layout.column()
    use_form_layout(column)
    return column


def _labelled_row(layout: Any, spec: Input, label: str) -> Any:
    """All inputs share one Blender property and its tooltip, so the label gets the right one."""
    split = layout.split(factor=_LABEL_FRACTION)
    left = split.row()
    left.alignment = "RIGHT"
    tooltip = spec.description
    if spec.fixed:
        tooltip += ". To change it, remove the effect and add a new one"
    left.operator(MOTION_OT_explain.bl_idname, text=label, emboss=False).text = tooltip
    return split.row(align=True)


def _draw_link(layout: Any, spec: Input, entry: Any, label: str) -> None:
    row = layout.row(align=True) if entry.is_position else _labelled_row(layout, spec, label)
    row.enabled = not spec.fixed
    row.use_property_split = False
    if entry.is_position:
        row.prop(entry, "position", text="")
    elif spec.among:
        row.prop_search(entry, "data", bpy.data, spec.among, text="")
    else:
        row.prop(entry, "data" if entry.data else "object", text="")
    if spec.bones and entry.object and entry.object.type == "ARMATURE":
        layout.prop_search(entry, "bone", entry.object.data, "bones")


CLASSES = (MOTION_OT_explain,)
