"""What the panels show of each effect. Fingerprints take too long to work out on every redraw."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from bpy.types import Object, Scene

from ..framework import lifecycle, record, staleness
from ..framework.base import EffectData, Kind

problems: dict[str, str] = {}
"""By effect id, why Auto Update gave up."""


@dataclass
class Summary:
    """Holds no Blender data, which an undo could free before the next redraw."""

    id: str
    kind: Kind[Any]
    host_name: str
    members: set[int]
    """The session ids of what it reads and what it made."""
    is_newer: bool
    missing: list[str]
    is_stale: bool
    is_muted: bool
    notes: list[str]

    @property
    def state(self) -> tuple[str, str]:
        """A word for it, and its icon."""
        if self.is_newer:
            return "Newer", "LOCKED"
        if self.missing or (self.is_stale and self.id in problems):
            return "Broken", "ERROR"
        if self.is_muted:
            return "Muted", "HIDE_ON"
        return ("Stale", "TIME") if self.is_stale else ("Baked", "CHECKMARK")


_SLOW_SECONDS = 0.03

_summaries: dict[int, list[Summary]] = {}
_unknown_kinds: dict[int, list[str]] = {}
_slow_scenes: set[int] = set()


def invalidate() -> None:
    _summaries.clear()
    _slow_scenes.clear()


def invalidate_quick() -> None:
    """Those that are slow to work out wait for `invalidate`, or a drag would stutter."""
    for key in _summaries.keys() - _slow_scenes:
        del _summaries[key]


def summaries(scene: Scene) -> list[Summary]:
    if scene.session_uid not in _summaries:
        start = time.monotonic()
        _summaries[scene.session_uid] = [_summarise(e) for e in lifecycle.in_scene(scene)]
        _unknown_kinds[scene.session_uid] = [o.name for o in record.hosts_of_unknown_kinds(scene)]
        if time.monotonic() - start > _SLOW_SECONDS:
            _slow_scenes.add(scene.session_uid)
    return _summaries[scene.session_uid]


def unknown_kinds(scene: Scene) -> list[str]:
    """The names of their hosts, as of the last summaries."""
    return _unknown_kinds.get(scene.session_uid, [])


def last_known(scene: Scene) -> list[Summary]:
    return list(_summaries.get(scene.session_uid, ()))


def involving(scene: Scene, obj: Object | None) -> list[Summary]:
    return [summary for summary in summaries(scene) if obj and obj.session_uid in summary.members]


def _summarise(effect: EffectData[Any]) -> Summary:
    stored = record.of(effect.host)
    inputs = [entry.object for entry in stored.inputs if entry.object]
    return Summary(
        effect.id,
        effect.kind,
        effect.host.name,
        {obj.session_uid for obj in [*effect.created, *inputs]},
        record.is_newer(effect.host),
        staleness.missing_inputs(effect),
        staleness.is_stale(effect),
        effect.kind.is_muted(effect),
        effect.kind.notes(effect),
    )
