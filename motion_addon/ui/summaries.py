"""A cache of what the panels show of each effect. Fingerprints are too slow for every redraw."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from bpy.types import Object, Scene

from ..core.jobs import Job, finish
from ..framework import health, lifecycle
from ..framework.base import AnyEffect, AnyKind
from ..framework.libraries import inheriting, notices
from ..framework.protocols import is_muted, is_unchosen_take
from ..framework.results import leftovers
from ..framework.storage import record

problems: dict[str, str] = {}
"""The reason why Auto Update has not baked an effect, by the effect's id."""
waiting: set[str] = set()
"""The ids among those for which the reason is that a bake would discard the user's work."""
progress: dict[str, float] = {}
"""The fraction done, by the id of the effect that Auto Update is baking."""


@dataclass
class _Activity:
    is_updating: bool = False
    """Whether Auto Update is baking, or about to."""


activity = _Activity()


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
    updates_itself: bool
    library: str
    """The name of the file that it comes from, if any."""
    local_labels: list[str]
    """Those of its settings that do not follow that file."""

    @property
    def awaits_update(self) -> bool:
        """Whether it is for Auto Update to bake, and nothing is known to stand in the way."""
        is_held_up = self.missing or self.problem or self.id in problems
        return self.is_stale and self.updates_itself and not is_held_up

    @property
    def is_updating(self) -> bool:
        return activity.is_updating and self.awaits_update

    @property
    def state(self) -> tuple[str, str]:
        """The word and the icon that the scene's list shows."""
        if self.is_newer:
            return "Newer", "LOCKED"
        if self.missing or self.problem:
            return "Broken", "ERROR"
        if self.is_stale and self.id in problems:
            return ("Waiting", "PAUSE") if self.id in waiting else ("Broken", "ERROR")
        if self.is_updating:
            return "Updating", "TIME"
        if self.is_muted:
            return "Muted", "HIDE_ON"
        return ("Stale", "TIME") if self.is_stale else ("Baked", "CHECKMARK")


_summaries: dict[int, list[Summary]] = {}
_unknown_kinds: dict[int, list[str]] = {}
_leftovers: dict[int, list[str]] = {}
_library_notices: dict[int, list[str]] = {}
_removed_in_shot: dict[int, list[str]] = {}


def invalidate() -> None:
    _summaries.clear()


def keep_only(scenes: Iterable[Scene]) -> None:
    for key in _summaries.keys() - {scene.session_uid for scene in scenes}:
        del _summaries[key]


def in_scene(scene: Scene) -> list[Summary]:
    """After an edit these are the old ones, until Auto Update has surveyed the scene again."""
    if scene.session_uid not in _summaries:
        finish(survey(scene))
    return _summaries[scene.session_uid]


def survey(scene: Scene) -> Job[list[AnyEffect]]:
    """Summarise the scene's effects anew, and return them."""
    effects, found = lifecycle.in_scene(scene), []
    for index, effect in enumerate(effects):
        yield index / len(effects)
        found.append(_summarise(effect, health.status(effect)))
    _summaries[scene.session_uid] = found
    yield 1.0
    _unknown_kinds[scene.session_uid] = [o.name for o in record.hosts_of_unknown_kinds(scene)]
    _leftovers[scene.session_uid] = [item.description for item in leftovers.find(scene)]
    _library_notices[scene.session_uid] = notices.not_inherited(scene)
    removed = inheriting.removed_in_shot(scene)
    _removed_in_shot[scene.session_uid] = sorted({e.subject.name for e in removed if e.subject})
    return effects


def refresh(effect: AnyEffect, status: health.Status) -> Summary:
    """Summarise one effect anew."""
    summary = _summarise(effect, status)
    for known in _summaries.values():
        known[:] = [summary if old.id == effect.id else old for old in known]
    return summary


def presume_stale(host: Object) -> None:
    """Show a changed setting at once, without the cost of a fingerprint."""
    stored = record.of(host)
    effect_id = stored.id
    for summary in (s for known in _summaries.values() for s in known if s.id == effect_id):
        # The Auto Update switch is reported as a setting too, but makes nothing stale.
        summary.is_stale |= summary.updates_itself == stored.auto_update


def shown_state(scenes: Iterable[Scene]) -> object:
    """A value that changes whenever the panels would."""
    percents = [round(100 * fraction) for fraction in progress.values()]
    return percents, [
        (
            [(vars(summary).copy(), summary.state) for summary in last_known(scene)],
            unknown_kinds(scene),
            leftover_descriptions(scene),
            library_notices(scene),
            removed_in_shot(scene),
        )
        for scene in scenes
    ]


def unknown_kinds(scene: Scene) -> list[str]:
    """The names of the hosts of effects that this version does not know, as last summarised."""
    return _unknown_kinds.get(scene.session_uid, [])


def leftover_descriptions(scene: Scene) -> list[str]:
    """What Clean Up would take out, as last summarised."""
    return _leftovers.get(scene.session_uid, [])


def library_notices(scene: Scene) -> list[str]:
    """Why some linked effects are not baked for this scene, as last summarised."""
    return _library_notices.get(scene.session_uid, [])


def removed_in_shot(scene: Scene) -> list[str]:
    """The names of the overrides that go without one of their library's effects."""
    return _removed_in_shot.get(scene.session_uid, [])


def last_known(scene: Scene) -> list[Summary]:
    """The cached summaries. This reads no effect, so the render thread may call it."""
    return list(_summaries.get(scene.session_uid, ()))


def involving(scene: Scene, obj: Object | None) -> list[Summary]:
    return [summary for summary in in_scene(scene) if obj and obj.session_uid in summary.members]


def members_of(effect: AnyEffect) -> set[int]:
    """The session ids of the objects that the effect made, reads or moves."""
    inputs = [entry.object for entry in record.of(effect.host).inputs if entry.object]
    subjects = [part.subject for part in effect.parts if part.subject]
    return {obj.session_uid for obj in [*effect.created, *inputs, *subjects]}


def _summarise(effect: AnyEffect, status: health.Status) -> Summary:
    stored = record.of(effect.host)
    local: list[str] = health.ask(inheriting.changed_in_shot, effect, [])
    return Summary(
        id=effect.id,
        kind=effect.kind,
        host_name=effect.host.name,
        members=members_of(effect),
        is_newer=record.is_newer(effect.host),
        missing=status.missing,
        problem=status.problem,
        is_stale=status.is_stale,
        is_muted=health.ask(is_muted, effect, False),
        notes=health.notes(effect),
        updates_itself=stored.auto_update and not health.ask(is_unchosen_take, effect, False),
        library=health.ask(notices.library_of, effect, ""),
        local_labels=[effect.settings.specs()[name].label for name in local],
    )
