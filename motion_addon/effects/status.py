"""Questions about an effect that change nothing: is an input missing, is the bake stale?"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ..blender.objects import objects_in_scenes
from ..core.errors import MotionError
from . import record
from .base import Instance
from .specs import object_of


def missing_inputs(effect: Instance[Any], *, replaced: Collection[str] = ()) -> list[str]:
    """The names of the stored inputs that are deleted, or in no scene."""
    present = objects_in_scenes()
    names = []
    for entry in record.of(effect.host).inputs:
        obj = entry.object
        if entry.is_position or entry.setting in replaced:
            continue
        if obj not in present:
            names.append(obj.name if obj else entry.last_name)
        elif entry.bone and obj.type == "ARMATURE" and entry.bone not in obj.data.bones:
            names.append(f"{obj.name}: {entry.bone}")
    return names


def require_inputs(effect: Instance[Any], *, replaced: Collection[str] = ()) -> None:
    if names := missing_inputs(effect, replaced=replaced):
        listed = ", ".join(f'"{name}"' for name in names[:5])
        raise MotionError(
            f'"{effect.host.name}" is missing its input {listed}. '
            "Choose another, or remove the effect."
        )


def fingerprint(effect: Instance[Any]) -> str:
    settings = effect.settings.resolved(effect.scene)
    trace = effect.kind.trace(replace(effect, settings=settings))
    # Defaults are left out, so that a release with a new setting leaves old bakes up to date.
    plain = {name: settings[name] for name in sorted(settings.plain_specs())}
    trace.add([item for item in plain.items() if item[1] != getattr(type(settings), item[0])])
    trace.add([(name, None if object_of(link) else link) for name, link in settings.links()])
    return trace.fingerprint


def is_stale(effect: Instance[Any]) -> bool:
    if record.is_newer(effect.host):
        return False
    return (
        bool(missing_inputs(effect))
        or not effect.kind.is_intact(effect)
        or fingerprint(effect) != effect.fingerprint
    )
