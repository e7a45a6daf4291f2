"""How an effect declares its part of the interface, and how the shared interface finds it.

An effect's `ui` package holds one `UI = EffectUI(...)`. The package is optional: an effect without
one is added by scripts, and still gets the standard panel for its settings.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from bpy.types import Context, Object

from ..effects.registry import PACKAGES
from .live.controls import Controls
from .presets.declaration import Presets
from .viewport.shapes import Guide


@dataclass(frozen=True)
class Button:
    """An entry of the Add Effect panel and of the Add menu."""

    operator: str
    """The operator's `bl_idname`."""
    text: str
    icon: str
    order: int = 0
    """Within a family, lower numbers come first. Equal numbers keep the registry's order."""

    def draw(self, layout: Any) -> None:
        layout.operator(self.operator, text=self.text, icon=self.icon)


@dataclass(frozen=True)
class EffectUI:
    """Everything that one kind of effect adds to the interface."""

    classes: Sequence[type] = ()
    """The Blender classes to register, in order."""
    buttons: Sequence[Button] = ()
    family: str = ""
    """The title above its buttons. Effects that give the same title list their buttons together,
    at the place of the first of them in the registry. By default, it is the effect's name."""
    draw_add_options: Callable[[Any, Context], None] | None = None
    """Draws below its family's buttons in the Add Effect panel."""
    draw_object_tools: Callable[[Any, Object], None] | None = None
    """Draws above the effects of the active object, whatever their kinds. It gets that object."""
    draw_tools: Callable[[Any, Object], None] | None = None
    """Draws in the panel of one effect, above its settings. It gets the effect's host."""
    widgets: Mapping[str, Callable[[Any, Any], None]] = field(default_factory=dict)
    """By setting name, functions that replace the standard widget. They get the effect's record."""
    controls: Sequence[Controls] = ()
    """The keys of its live tools that can be rebound in the add-on's preferences."""
    presets: Presets | None = None
    guides: Callable[[Any], Iterable[Guide]] | None = None
    """Gives what the 3D view shows of one effect. It gets the effect, and must change nothing."""
    register: Callable[[], None] | None = None
    """Adds menu entries or properties, after the classes have been registered."""
    unregister: Callable[[], None] | None = None


@functools.cache
def effect_uis() -> dict[str, EffectUI]:
    """The UI of each kind by its name, in the registry's order.

    The effects' `ui` packages import the shared interface, so this must not be called while a
    module is being imported.
    """
    return {
        name: import_module(f"{package}.ui").UI if find_spec(f"{package}.ui") else EffectUI()
        for name, package in PACKAGES.items()
    }


class Family(NamedTuple):
    title: str
    members: dict[str, EffectUI]
    """By the name of each one's kind."""
    buttons: list[Button]


@functools.cache
def families() -> list[Family]:
    """Those that have buttons, in the order shown."""
    by_title: dict[str, dict[str, EffectUI]] = {}
    for name, ui in effect_uis().items():
        by_title.setdefault(ui.family or name.title(), {})[name] = ui
    found = []
    for title, members in by_title.items():
        if buttons := [button for ui in members.values() for button in ui.buttons]:
            found.append(Family(title, members, sorted(buttons, key=lambda button: button.order)))
    return found
