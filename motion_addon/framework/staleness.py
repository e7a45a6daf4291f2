"""Questions about an effect that change nothing: is an input missing, is the bake stale?"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bpy.types import ID

from ..blender.data.membership import still_in_scenes
from ..blender.data.objects import objects_in_scenes
from ..blender.evaluation.dependencies import Trace
from ..blender.evaluation.tracing.digest import is_from_this_version
from ..core.errors import MotionError, contained
from .base import AnyEffect
from .declarations.specs import object_of
from .protocols import DropsInputs, ReadsNames, public_settings
from .results import sealing
from .storage import record


def missing_inputs(effect: AnyEffect, *, replaced: Collection[str] = ()) -> list[str]:
    """The names of the stored inputs that are deleted, or in no scene."""
    if record.is_newer(effect.host):
        return []
    entries = record.of(effect.host).inputs
    present = still_in_scenes(entry.object for entry in entries)
    names, specs = [], effect.settings.input_specs()
    for entry in entries:
        obj: Any = entry.object
        spec = specs.get(entry.setting)
        if spec is None or entry.is_position or entry.data or entry.setting in replaced:
            continue
        if spec.optional and record.is_cleared(entry):
            continue
        if obj not in present:
            names.append(obj.name if obj else entry.last_name or spec.label)
        elif entry.bone and obj.type == "ARMATURE" and record.bone_of(entry) not in obj.data.bones:
            names.append(f"{obj.name}: {entry.bone}")
    if names or not isinstance(effect.kind, ReadsNames):
        return names
    within = effect.kind.missing_names(effect)
    return [name for setting, gone in within.items() if setting not in replaced for name in gone]


def without_missing(effect: AnyEffect) -> dict[str, Any]:
    """The changes that leave out every missing input that the effect can do without."""
    settings, present = public_settings(effect), objects_in_scenes()

    def is_there(link: Any) -> bool:
        obj = object_of(link)
        if obj and isinstance(link, tuple):
            return obj in present and link[1] in getattr(obj.data, "bones", ())
        return obj in present if obj else link is not None

    specs = settings.input_specs()
    lists = [name for name, spec in specs.items() if spec.max_count and not spec.optional]
    # Required lists run in step, as points and their tangents do.
    rows = [
        r for r in zip(*(settings[name] for name in lists), strict=True) if all(map(is_there, r))
    ]
    changes: dict[str, Any] = {name: [row[i] for row in rows] for i, name in enumerate(lists)}
    for name, spec in specs.items():
        if spec.optional and spec.max_count:
            changes[name] = list(filter(is_there, settings[name]))
        elif spec.optional and not is_there(settings[name]):
            changes[name] = None
    if isinstance(effect.kind, DropsInputs):
        changes |= effect.kind.without_missing(effect)
    return changes


def require_inputs(effect: AnyEffect, *, replaced: Collection[str] = ()) -> None:
    if names := missing_inputs(effect, replaced=replaced):
        listed = ", ".join(f'"{name}"' for name in names[:5])
        raise MotionError(
            f'"{effect.host.name}" is missing its input {listed}. '
            "Choose another, or remove the effect."
        )


def fingerprint(effect: AnyEffect) -> str:
    """The settings and inputs as they are now, in the form that a record stores."""
    return _trace(effect).stamp


def restamp(effect: AnyEffect) -> None:
    """Replace a fingerprint from another version of Blender, if it still holds.

    Across versions only what both know can be compared. From now on, everything is.
    """
    host = effect.host
    if is_from_this_version(effect.fingerprint) or record.is_newer(host) or host.library:
        return
    # A broken effect is left for its status to explain.
    with suppress(MotionError), contained(host.name, is_expected=True):
        if not (effect.damage or missing_inputs(effect)):
            trace = _trace(effect)
            if trace.matches(effect.fingerprint):
                effect.fingerprint = record.of(host).fingerprint = trace.stamp


def _trace(effect: AnyEffect) -> Trace:
    settings = effect.settings.resolved(effect.scene)
    trace = effect.kind.trace(replace(effect, settings=settings))
    # Defaults are left out, so that a release with a new setting leaves old bakes up to date.
    # Names and keyed values change without changing the result. The kind traces those itself.
    specs = sorted(settings.plain_specs().items())
    keyed = {
        name
        for name, spec in specs
        if spec.keyable and (not spec.is_plain_until_keyed or record.is_keyed(effect.host, name))
    }
    plain = {n: settings[n] for n, spec in specs if not (spec.holds_names or n in keyed)}
    trace.add([item for item in plain.items() if item[1] != getattr(type(settings), item[0])])
    links = [(name, link) for name, link in settings.links() if link is not None]
    trace.add(
        [(name, None if object_of(link) or isinstance(link, ID) else link) for name, link in links]
    )
    return trace


def is_stale(effect: AnyEffect) -> bool:
    if record.is_newer(effect.host):
        return False
    return (
        bool(missing_inputs(effect))
        or not effect.kind.is_intact(effect)
        or not _trace(effect).matches(effect.fingerprint)
        or sealing.is_damaged(effect)
    )
