"""How an effect declares its part of the interface, and how the shared interface finds it.

An effect's `ui` package holds one `UI = EffectUI(...)`. The package is optional: an effect without
one is added by scripts, and still gets the standard panel for its settings.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from bpy.types import Context, Object

from ..effects.registry import PACKAGES
from .live.controls import Controls


@dataclass(frozen=True)
class Button:
    """An entry of the Add Effect panel and of the Add menu."""

    operator: str
    """The operator's `bl_idname`."""
    text: str
    icon: str
    order: int = 0
    """Within a section, lower numbers come first. Equal numbers keep the registry's order."""
    separator_before: bool = False
    """Whether menus draw a line above it, as they do above each section."""

    def draw(self, layout: Any) -> None:
        layout.operator(self.operator, text=self.text, icon=self.icon)


@dataclass(frozen=True)
class EffectUI:
    """Everything that one kind of effect adds to the interface."""

    classes: Sequence[type] = ()
    """The Blender classes to register, in order."""
    buttons: Sequence[Button] = ()
    section: str = ""
    """Effects that name the same section list their buttons together, at the place of the first
    of them in the registry. By default, an effect has a section to itself."""
    draw_add_options: Callable[[Any, Context], None] | None = None
    """Draws below the buttons of the Add Effect panel."""
    draw_object_tools: Callable[[Any, Object], None] | None = None
    """Draws above the effects of the active object, whatever their kinds. It gets that object."""
    draw_tools: Callable[[Any, Object], None] | None = None
    """Draws in the panel of one effect, above its settings. It gets the effect's host."""
    widgets: Mapping[str, Callable[[Any, Any], None]] = field(default_factory=dict)
    """By setting name, functions that replace the standard widget. They get the effect's record."""
    controls: Sequence[Controls] = ()
    """The keys of its live tools that can be rebound in the add-on's preferences."""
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


def button_groups() -> list[list[Button]]:
    """All buttons in the order shown. Menus draw a line between two groups."""
    sections: dict[str, list[Button]] = {}
    for name, ui in effect_uis().items():
        sections.setdefault(ui.section or name, []).extend(ui.buttons)
    groups: list[list[Button]] = []
    for buttons in sections.values():
        for index, button in enumerate(sorted(buttons, key=lambda button: button.order)):
            if index == 0 or button.separator_before:
                groups.append([])
            groups[-1].append(button)
    return groups
