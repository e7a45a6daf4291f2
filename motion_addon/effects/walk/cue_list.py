"""The setting that lists a walk's cues. It is a collection, so that the panel can edit them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import bpy
from bpy.types import Object

from ...core.errors import MotionError
from ...framework.declarations.specs import (
    MAX_DISTANCE,
    Choice,
    Frame,
    Input,
    Number,
    Plain,
    distance,
    listed,
    seconds,
)

CueEntry: TypeAlias = dict[str, Any]

MAX_CUES = 200
ACTIONS = {
    "PAUSE": ("Pause", "Stand still for some seconds"),
    "HOLD": ("Hold Until", "Stand still until a frame"),
    "RIDE": ("Ride", "Stand still until the floor has moved and come to rest, as in a lift"),
    "SPEED": ("Change Speed", "Walk on at another speed"),
    "LOOK": ("Look At", "Turn the view to an object, follow it for some seconds, and turn back"),
}
FIELDS_BY_ACTION = {
    "PAUSE": ("seconds",),
    "HOLD": ("frame",),
    "RIDE": (),
    "SPEED": ("speed",),
    "LOOK": ("target", "seconds", "turn"),
}
"""What each action has besides its distance."""

_TARGET = Input("Target", "The object to look at", optional=True, effects=True)
# Each with its default.
_PLAIN_FIELDS: dict[str, tuple[Plain, Any]] = {
    "action": (Choice("Action", "What the walker does", ACTIONS), "PAUSE"),
    "distance": (distance("Distance", "How far the walker has come when the cue begins"), 0.0),
    "seconds": (seconds("Time", "How long it stands, or looks", minimum=0, soft=(0, 10)), 2.0),
    "frame": (Frame("Frame", "The frame on which it walks on"), 1),
    "speed": (
        Number(
            "Speed",
            "The speed from here on",
            low=1e-6,
            high=MAX_DISTANCE,
            soft=(0.1, 15),
            unit="VELOCITY",
        ),
        1.0,
    ),
    "turn": (
        seconds("Turn", "How long the view takes to turn each way", minimum=0.01, soft=(0.2, 4)),
        1.2,
    ),
}
_REQUIRED = {"frame", "speed", "target"}


@dataclass(frozen=True)
class CueList(Plain):
    has_widget = False
    # The walk traces the cues itself, since their targets must count whatever their names.
    holds_names = True

    def accepted_type(self) -> str:
        return "Iterable[Mapping[str, str | FloatLike | Object | Effect | None]]"

    def stored_type(self) -> str:
        return "tuple[dict[str, str | float | Object | None], ...]"

    def clean(self, name: str, value: Any) -> tuple[CueEntry, ...]:
        items = listed(name, [value] if isinstance(value, Mapping) else value, MAX_CUES)
        return tuple(_cleaned(f"{name}[{index}]", item) for index, item in enumerate(items))

    def item_properties(self, **options: Any) -> dict[str, Any]:
        properties = {
            key: spec.property(
                name=spec.label, description=spec.description, default=default, **options
            )
            for key, (spec, default) in _PLAIN_FIELDS.items()
        }
        properties["target"] = bpy.props.PointerProperty(
            name=_TARGET.label, description=_TARGET.description, type=Object, **options
        )
        return properties

    def property(self, **options: Any) -> Any:
        return bpy.props.CollectionProperty(name=self.label, type=options["item_type"])

    def from_property(self, value: Any) -> tuple[CueEntry, ...]:
        return tuple({key: _read(entry, key) for key in _keys_of(entry.action)} for entry in value)

    def store(self, entries: Any, cues: Any) -> None:
        for entry, cue in zip(entries, cues, strict=True):
            for key, value in ({"target": None} | cue).items():
                if _read(entry, key) != value:
                    setattr(entry, key, value)


def _keys_of(action: str) -> tuple[str, ...]:
    return "action", "distance", *FIELDS_BY_ACTION.get(action, ())


def _read(entry: Any, key: str) -> Any:
    value = getattr(entry, key)
    return value if key == "target" else _PLAIN_FIELDS[key][0].from_property(value)


def _cleaned(name: str, item: Any) -> CueEntry:
    if not isinstance(item, Mapping):
        raise MotionError(
            f'{name} must be a dict such as {{"action": "PAUSE", "distance": 3}}, not {item!r}.'
        )
    action = _PLAIN_FIELDS["action"][0].clean(f'{name}["action"]', item.get("action"))
    keys = _keys_of(action)
    for key in item.keys() - set(keys):
        raise MotionError(f"{name} has the key {key!r}, but a {action} has {', '.join(keys)}.")
    for key in _REQUIRED.intersection(keys) - item.keys():
        raise MotionError(f"{name} is a {action}, and needs a {key}.")
    fields = {**_PLAIN_FIELDS, "target": (_TARGET, None)}
    return {
        key: fields[key][0].clean(f'{name}["{key}"]', item.get(key, fields[key][1])) for key in keys
    }
