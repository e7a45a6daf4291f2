"""A cache of what the panels show of each effect. Fingerprints are too slow for every redraw."""

from __future__ import annotations

import time
from dataclasses import dataclass

from bpy.types import Object, Scene

from ..framework import health, lifecycle
from ..framework.base import AnyEffect, AnyKind
from ..framework.protocols import is_muted
from ..framework.results import leftovers
from ..framework.storage import record

problems: dict[str, str] = {}
"""The reason why Auto Update has not baked an effect, by the effect's id."""
waiting: set[str] = set()
"""The ids among those for which the reason is that a bake would discard the user's work."""


@dataclass
class Summary:
    """One effect's state. It holds no Blender data, which an undo could free at any time."""

    id: str
    kind: AnyKind
    host_name: str
    members: set[int]
    """The `session_uid` of each object that the effect reads or has created."""
    is_newer: bool
    missing: list[str]
    problem: str
    is_stale: bool
    is_muted: bool
    notes: list[str]

    @property
    def state(self) -> tuple[str, str]:
        """The word and the icon that the scene's list shows."""
        if self.is_newer:
            return "Newer", "LOCKED"
        if self.missing or self.problem:
            return "Broken", "ERROR"
        if self.is_stale and self.id in problems:
            return ("Waiting", "PAUSE") if self.id in waiting else ("Broken", "ERROR")
        if self.is_muted:
            return "Muted", "HIDE_ON"
        return ("Stale", "TIME") if self.is_stale else ("Baked", "CHECKMARK")


_SLOW_SECONDS = 0.03

_summaries: dict[int, list[Summary]] = {}
_unknown_kinds: dict[int, list[str]] = {}
_leftovers: dict[int, list[str]] = {}
_slow_scenes: set[int] = set()


def invalidate() -> None:
    _summaries.clear()
    _slow_scenes.clear()


def invalidate_quick() -> None:
    """Invalidate only the scenes that are quick to summarise, so that drags do not stutter."""
    for key in _summaries.keys() - _slow_scenes:
        del _summaries[key]


def in_scene(scene: Scene) -> list[Summary]:
    if scene.session_uid not in _summaries:
        start = time.monotonic()
        _summaries[scene.session_uid] = [_summarise(e) for e in lifecycle.in_scene(scene)]
        _unknown_kinds[scene.session_uid] = [o.name for o in record.hosts_of_unknown_kinds(scene)]
        _leftovers[scene.session_uid] = [item.description for item in leftovers.find(scene)]
        if time.monotonic() - start > _SLOW_SECONDS:
            _slow_scenes.add(scene.session_uid)
    return _summaries[scene.session_uid]


def unknown_kinds(scene: Scene) -> list[str]:
    """The names of the hosts of effects that this version does not know, as last summarised."""
    return _unknown_kinds.get(scene.session_uid, [])


def leftover_descriptions(scene: Scene) -> list[str]:
    """What Clean Up would take out, as last summarised."""
    return _leftovers.get(scene.session_uid, [])


def last_known(scene: Scene) -> list[Summary]:
    """The cached summaries. This reads no effect, so the render thread may call it."""
    return list(_summaries.get(scene.session_uid, ()))


def involving(scene: Scene, obj: Object | None) -> list[Summary]:
    return [summary for summary in in_scene(scene) if obj and obj.session_uid in summary.members]


def _summarise(effect: AnyEffect) -> Summary:
    stored = record.of(effect.host)
    inputs = [entry.object for entry in stored.inputs if entry.object]
    status = health.status(effect)
    return Summary(
        id=effect.id,
        kind=effect.kind,
        host_name=effect.host.name,
        members={obj.session_uid for obj in [*effect.created, *inputs]},
        is_newer=record.is_newer(effect.host),
        missing=status.missing,
        problem=status.problem,
        is_stale=status.is_stale,
        is_muted=health.ask(is_muted, effect, False),
        notes=health.notes(effect),
    )
