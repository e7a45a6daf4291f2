"""Draw an effect's settings, for the redo panel and the sidebar alike."""

from __future__ import annotations

from typing import Any

from ..effects.base import Kind
from ..effects.specs import Input, Spec

_LONGEST_OPEN_LIST = 6
_LONGEST_LIST = 100


def draw_settings(layout: Any, kind: Kind[Any], values: Any) -> None:
    column = _form(layout)
    for name, spec in kind.settings_type.plain_specs().items():
        if _is_shown(spec, values):
            column.prop(values, name)


def draw_inputs(layout: Any, kind: Kind[Any], stored: Any, values: Any) -> None:
    for name, spec in kind.settings_type.input_specs().items():
        entries = [entry for entry in stored.inputs if entry.setting == name]
        if not _is_shown(spec, values):
            continue
        if not spec.most:
            _draw_link(_form(layout), spec, entries[0], spec.label)
            continue
        closed = len(entries) > _LONGEST_OPEN_LIST
        header, body = layout.panel(f"motion_{kind.name}_{name}_{closed}", default_closed=closed)
        header.label(text=f"{spec.label} ({len(entries)})")
        if body:
            column = _form(body)
            for index, entry in enumerate(entries[:_LONGEST_LIST]):
                _draw_link(column, spec, entry, str(index + 1))
            if len(entries) > _LONGEST_LIST:
                column.label(text=f"and {len(entries) - _LONGEST_LIST} more")


def _is_shown(spec: Spec, values: Any) -> bool:
    return spec.shown is None or spec.shown(values)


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
        return
    row.prop(entry, "object", text=label)
    if spec.bones and entry.object and entry.object.type == "ARMATURE":
        layout.prop_search(entry, "bone", entry.object.data, "bones")
