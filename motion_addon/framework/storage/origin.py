"""What an effect in a shot remembers of the library's effect that it comes from."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from bpy.types import Object

from . import record


@dataclass
class Origin:
    id: str
    """That of the library's effect."""
    values: dict[str, Any] = field(default_factory=dict)
    """The plain settings that the library last gave, in the form that JSON gives back."""
    kept: dict[str, Any] = field(default_factory=dict)
    """The values that the shot has chosen instead. The library may since have chosen the same."""
    left_out: list[str] = field(default_factory=list)
    """The names of the library's inputs that the shot does not have."""
    inputs: dict[str, Any] = field(default_factory=dict)
    """The inputs that the library last gave, as data of the shot."""


def is_inherited(host: Object) -> bool:
    return bool(record.of(host).origin)


def load(host: Object) -> Origin:
    stored = record.of(host)
    known = json.loads(stored.origin)
    inputs = record.read_inputs(host, stored.origin_inputs)
    return Origin(known["id"], known["values"], known["kept"], known["left_out"], inputs)


def save(host: Object, origin: Origin) -> None:
    stored, specs = record.of(host), record.kind_of(host).settings_type.input_specs()
    stored.origin = json.dumps({k: v for k, v in vars(origin).items() if k != "inputs"})
    links = [
        (name, link)
        for name, value in origin.inputs.items()
        for link in (value if specs[name].max_count else [value])
        if link is not None
    ]
    record.write_inputs(stored.origin_inputs, links)


def erase(host: Object) -> None:
    stored = record.of(host)
    stored.origin = ""
    stored.origin_inputs.clear()
