"""Draw an effect's settings, for the redo panel and the sidebar alike."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy

from ..framework.base import Kind
from ..framework.specs import Input, Plain, Spec
from .effect_ui import effect_uis

_LONGEST_OPEN_LIST = 6
_LONGEST_LIST = 100
_LABEL_SHARE = 0.4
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


def draw_settings(layout: Any, kind: Kind[Any], values: Any, stored: Any = None) -> None:
    """The inputs are drawn too, if the effect's record is given."""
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
    layout: Any, kind: Kind[Any], specs: dict[str, Spec], values: Any, stored: Any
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
            column = column or _form(layout)
            row = column.row(align=True)
            # A slider of the host stands in for its setting, so that it can be keyed.
            if stored and name in kind.sliders and name in stored.id_data:
                row.prop(stored.id_data, f'["{name}"]', text=spec.label)
                row.prop_decorator(stored.id_data, f'["{name}"]')
                continue
            row.prop(values, name)
            if spec.keyable and stored:
                row.prop_decorator(values, name)


def _draw_input(layout: Any, key: str, spec: Input, entries: list[Any]) -> None:
    if spec.optional or not spec.max_count:
        column = _form(layout)
        # The last entry is the blank one that takes more.
        shown = (
            entries if len(entries) <= _LONGEST_LIST else [*entries[:_LONGEST_LIST], entries[-1]]
        )
        for index, entry in enumerate(shown):
            _draw_link(column, spec, entry, " " if index else spec.label)
        return
    closed = len(entries) > _LONGEST_OPEN_LIST
    header, body = layout.panel(f"{key}_{closed}", default_closed=closed)
    header.label(text=f"{spec.label} ({len(entries)})")
    if body:
        column = _form(body)
        for index, entry in enumerate(entries[:_LONGEST_LIST]):
            _draw_link(column, spec, entry, str(index + 1))
        if len(entries) > _LONGEST_LIST:
            column.label(text=f"and {len(entries) - _LONGEST_LIST} more")


def _form(layout: Any) -> Any:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    return column


def _labelled(layout: Any, spec: Input, label: str) -> Any:
    """All inputs share one Blender property, so it is the label that has the tooltip."""
    split = layout.split(factor=_LABEL_SHARE)
    left = split.row()
    left.alignment = "RIGHT"
    fixed = ". To change it, remove the effect and add a new one" * spec.fixed
    left.operator(MOTION_OT_explain.bl_idname, text=label, emboss=False).text = (
        spec.description + fixed
    )
    return split.row(align=True)


def _draw_link(layout: Any, spec: Input, entry: Any, label: str) -> None:
    row = layout.row(align=True) if entry.is_position else _labelled(layout, spec, label)
    row.enabled, row.use_property_split = not spec.fixed, False
    if entry.is_position:
        row.prop(entry, "position", text="")
    elif spec.among:
        row.prop_search(entry, "data", bpy.data, spec.among, text="")
    else:
        row.prop(entry, "data" if entry.data else "object", text="")
    if spec.bones and entry.object and entry.object.type == "ARMATURE":
        layout.prop_search(entry, "bone", entry.object.data, "bones")


CLASSES = (MOTION_OT_explain,)
