"""The state of each of a scene's effects, for a check or a warning."""

from __future__ import annotations

from typing import NamedTuple

from bpy.types import Scene

from ..core.errors import MotionError
from . import lifecycle, staleness
from .base import AnyEffect
from .protocols import is_unchosen_take
from .storage import record

_NEWER = "was made by a newer Motion Toolkit. It is left as it is."


class Finding(NamedTuple):
    scene: str
    name: str
    kind: str
    id: str
    state: str
    """OK, STALE, BROKEN or NEWER."""
    message: str


def findings(scene: Scene) -> list[Finding]:
    effects = lifecycle.in_scene(scene)
    found = [Finding(scene.name, e.host.name, e.kind.name, e.id, *_state(e)) for e in effects]
    for host in record.hosts_of_unknown_kinds(scene):
        stored = record.of(host)
        found.append(Finding(scene.name, host.name, stored.kind, stored.id, "NEWER", _NEWER))
    try:
        lifecycle.in_dependency_order(effects)
    except MotionError as cycle:
        found.append(Finding(scene.name, scene.name, "", "", "BROKEN", f"is broken. {cycle}"))
    return found


def _state(effect: AnyEffect) -> tuple[str, str]:
    if record.is_newer(effect.host):
        return "NEWER", _NEWER
    if missing := staleness.missing_inputs(effect):
        return "BROKEN", f"is missing its input {', '.join(missing[:5])}."
    if not is_unchosen_take(effect) and staleness.is_stale(effect):
        return "STALE", "is stale."
    return "OK", ""
