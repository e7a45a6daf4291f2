"""Offer the batch commands as `blender -c motion`."""

from __future__ import annotations

from typing import Any

import bpy

from ..batch.commands import from_blender

_handles: list[Any] = []


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("motion", from_blender))


def unregister() -> None:
    while _handles:
        bpy.utils.unregister_cli_command(_handles.pop())
