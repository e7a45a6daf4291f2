"""Draw an effect's settings, for the redo panel and the sidebar alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy

from ..effects.base import Kind
from ..effects.specs import Input, Plain, Spec

_LONGEST_OPEN_LIST = 6
_LONGEST_LIST = 100

custom_widgets: dict[str, Callable[[Any, Any], None]] = {}
"""By a setting's name, what draws it from the effect's record."""


def draw_settings(layout: Any, kind: Kind[Any], values: Any, stored: Any = None) -> None:
    """The inputs are drawn too, if the effect's record is given."""
    sections: dict[str, dict[str, Spec]] = {}
    for name, spec in kind.settings_type.specs().items():
        needs_record = isinstance(spec, Input) or name in custom_widgets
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
    column = None
    for name, spec in specs.items():
        if isinstance(spec, Input):
            entries = [entry for entry in stored.inputs if entry.setting == name]
            _draw_input(layout, f"motion_{kind.name}_{name}", spec, entries)
            column = None
        elif name in custom_widgets:
            custom_widgets[name](layout, stored)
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
    if spec.optional or not spec.most:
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


def _draw_link(layout: Any, spec: Input, entry: Any, label: str) -> None:
    row = layout.row(align=True)
    row.enabled = not spec.fixed
    if entry.is_position:
        row.use_property_split = False
        row.prop(entry, "position", text="")
    elif spec.among:
        row.prop_search(entry, "data", bpy.data, spec.among, text=label)
    elif entry.data:
        row.prop(entry, "data")
    else:
        row.prop(entry, "object", text=label)
    if spec.bones and entry.object and entry.object.type == "ARMATURE":
        layout.prop_search(entry, "bone", entry.object.data, "bones")
