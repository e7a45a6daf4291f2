"""How an effect declares its presets.

A preset holds the feel of an effect. It holds no input, no frame, and no size that was fitted to
the scene, so that it suits any effect of its kind.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bpy.types import Scene

from ...framework.declarations.settings import Settings


@dataclass(frozen=True)
class Preset:
    description: str
    values: Mapping[str, Any]
    only_with: Mapping[str, Any] = field(default_factory=dict)
    """The menu offers it only to an effect that has these settings."""


@dataclass(frozen=True)
class Presets:
    built_in: Mapping[str, Preset]
    """By a name in capitals, which no other kind uses."""
    saved: Sequence[str]
    """The settings that a user's own preset stores."""
    relative: Sequence[str] = ()
    """The settings that presets hold as multiples of `unit`."""
    unit: Callable[[Any, Scene], float] = lambda settings, scene: 1.0
    """It gets the settings of the effect."""
    kept: Sequence[str] = ()
    """The settings that stay as they are, although giving the others would imply a change."""
    is_default: bool = False
    """Whether a script that names no effect means one of this kind, if there is one."""

    def values_of(self, settings: Settings, scene: Scene) -> dict[str, Any]:
        """What a preset that is saved from these settings holds."""
        unit = self.unit(settings, scene)
        values = {name: settings[name] for name in self.saved}
        return values | {name: _times(values[name], 1 / unit) for name in self.relative}

    def changes(
        self, values: Mapping[str, Any], settings: Settings, scene: Scene
    ) -> dict[str, Any]:
        """What applying a preset's values to these settings changes."""
        unit = self.unit(settings, scene)
        scaled = {name: _times(values[name], unit) for name in self.relative if name in values}
        return {**values, **scaled, **{name: settings[name] for name in self.kept}}


def _times(value: Any, factor: float) -> Any:
    return tuple(item * factor for item in value) if hasattr(value, "__len__") else value * factor


def over_defaults(settings_type: type[Settings], **presets: Preset) -> dict[str, Preset]:
    """Each gets the default of what only the others set, so that one fully replaces another."""
    names = dict.fromkeys(name for preset in presets.values() for name in preset.values)
    defaults = {name: getattr(settings_type, name) for name in names}
    return {
        key: Preset(preset.description, {**defaults, **preset.values}, preset.only_with)
        for key, preset in presets.items()
    }


def label_of(name: str) -> str:
    return name.replace("_", " ").title()
