"""How a live tool declares its keys, and the keys as they are bound."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import bpy

NO_KEY = "NONE"
KEEP_KEYS = frozenset({"RET", "NUMPAD_ENTER"})
CANCEL_KEY = "ESC"

_DIGITS = ("ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")
# With Emulate Numpad, Blender renames these keys before any operator sees them.
_EMULATED_NUMPAD = {name: f"NUMPAD_{digit}" for digit, name in enumerate(_DIGITS)} | {
    "MINUS": "NUMPAD_MINUS",
    "EQUAL": "NUMPAD_PLUS",
    "BACK_SLASH": "NUMPAD_SLASH",
}


@dataclass(frozen=True)
class Action:
    name: str
    label: str
    keys: tuple[str, ...]
    """The default keys or mouse buttons, as Blender's event types."""
    repeats: bool = False
    """Whether a key that is held down sets it off again and again."""


MOVEMENT = (
    Action("FORWARD", "Forward", ("W", "UP_ARROW")),
    Action("LEFT", "Left", ("A", "LEFT_ARROW")),
    Action("BACK", "Back", ("S", "DOWN_ARROW")),
    Action("RIGHT", "Right", ("D", "RIGHT_ARROW")),
)


@dataclass(frozen=True)
class Controls:
    """The keys of one tool. If an `EffectUI` lists them, they can be rebound in the preferences."""

    name: str
    """Saved preferences go by this name and those of the actions, so neither may change."""
    label: str
    actions: Sequence[Action]
    captures_mouse: bool = False
    """Whether the mouse turns the view instead of pointing, so that there is no navigation."""

    @property
    def right_click_cancels(self) -> bool:
        return not any("RIGHTMOUSE" in action.keys for action in self.actions)


class Bindings:
    """The keys of each action. A key that several actions have goes to the first of them."""

    def __init__(self, controls: Controls, keys: Mapping[str, Sequence[str]] | None = None) -> None:
        """`keys` replaces the defaults of the actions that it names."""
        preferences: Any = bpy.context.preferences
        renamed = _EMULATED_NUMPAD if preferences.inputs.use_emulate_numpad else {}
        self.controls = controls
        self.claims: dict[str, list[Action]] = {}
        """For each key, the actions that it is bound to."""
        for action in controls.actions:
            chosen = (keys or {}).get(action.name, action.keys)
            for key in dict.fromkeys(renamed.get(key, key) for key in chosen if key != NO_KEY):
                self.claims.setdefault(key, []).append(action)

    def action_of(self, key: str) -> Action | None:
        return self.claims[key][0] if key in self.claims else None

    def keys_of(self, name: str) -> list[str]:
        return [key for key, actions in self.claims.items() if actions[0].name == name]

    def hint(self, *names: str) -> str:
        """For the status bar: the first key of each of these actions, and then the second."""
        sets = zip_longest(*map(self.keys_of, names))
        texts = [" ".join(_short_name(key) if key else "-" for key in keys) for keys in sets]
        return ", ".join(texts) or "No key"


def event_types() -> Any:
    properties: Any = bpy.types.Event.bl_rna.properties
    return properties["type"].enum_items


def is_bindable(key: str) -> bool:
    """Whether it can be held down, and does not end the tool."""
    return key != CANCEL_KEY and key not in KEEP_KEYS and not key.startswith("WHEEL")


def _short_name(key: str) -> str:
    item = event_types()[key]
    return str(item.description or item.name)
