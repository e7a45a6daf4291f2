"""A user's own presets, in the form of Blender's preset system.

A preset file is a script that sets properties by a fixed path. It sets them on a property group of
the window manager, and they are copied from there to the effect.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy
from bpy.types import WindowManager

from ...core.errors import MotionError
from ...effects.registry import KINDS
from ..effect_ui import effect_uis
from .declaration import Presets

_NOT_ON_WINDOWS = re.compile(r"[|\x00-\x1f]|^(CON|PRN|AUX|NUL|(COM|LPT)[0-9¹²³])$", re.IGNORECASE)

_groups: dict[str, Any] = {}


def presets_by_kind() -> dict[str, Presets]:
    return {kind: ui.presets for kind, ui in effect_uis().items() if ui.presets}


def folder_of(kind: str) -> str:
    return f"motion_addon/{kind.lower()}"


def _attribute(kind: str) -> str:
    """Users' files hold this name."""
    return f"motion_{kind.lower()}_preset"


def stage(kind: str, values: Mapping[str, Any]) -> list[str]:
    """Put the values where a preset file has them, and return their paths."""
    group = getattr(bpy.context.window_manager, _attribute(kind))
    for name, value in values.items():
        setattr(group, name, value)
    # Whole paths, since `preset_defines` fails in Blender 4.3 built with Python 3.13.
    return [f"bpy.context.window_manager.{_attribute(kind)}.{name}" for name in values]


def kinds_named_in(filepath: str) -> list[str]:
    try:
        text = Path(filepath).read_text(encoding="utf-8", errors="replace")
    except (OSError, ValueError) as error:
        raise _unreadable(error) from None
    return [kind for kind in presets_by_kind() if _attribute(kind) in text]


def read(filepath: str, kind: str, present: Mapping[str, Any]) -> dict[str, Any]:
    """What the file does not set keeps its present value."""
    stage(kind, present)
    try:
        bpy.utils.execfile(filepath)
    except (OSError, SyntaxError, AttributeError, NameError, TypeError, ValueError) as error:
        raise _unreadable(error) from None
    group = getattr(bpy.context.window_manager, _attribute(kind))
    return {name: getattr(group, name) for name in present}


def _unreadable(error: Exception) -> MotionError:
    return MotionError(f"The preset cannot be read: {error}. Save it again.")


def require_storable(name: str, filename: str) -> None:
    """On every system, since presets are shared between machines."""
    if not filename or _NOT_ON_WINDOWS.search(filename):
        raise MotionError(
            f'A preset cannot be named "{name}", since Windows cannot store such a file. '
            "Choose another name."
        )


def register() -> None:
    for kind, presets in presets_by_kind().items():
        properties = KINDS[kind].settings_type.properties(options=set())
        saved = {name: properties[name] for name in presets.saved}
        bases, name = (bpy.types.PropertyGroup,), f"Motion{kind.title()}Preset"
        group = _groups[kind] = type(name, bases, {"__annotations__": saved})
        bpy.utils.register_class(group)
        setattr(WindowManager, _attribute(kind), bpy.props.PointerProperty(type=group))


def unregister() -> None:
    while _groups:
        kind, group = _groups.popitem()
        delattr(WindowManager, _attribute(kind))
        bpy.utils.unregister_class(group)
