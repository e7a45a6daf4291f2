"""Create, bake and mute: the same for every kind of effect."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
from bpy.types import Object, Scene

from ..blender.data.membership import still_in_scenes
from ..blender.data.objects import evaluate, require_not_in_edit_mode
from ..blender.evaluation.tracing.digest import is_from_this_version
from ..blender.transaction import Transaction, exists
from ..core.errors import MotionError, contained
from ..core.jobs import Job, finish, nth_of, subrange
from ..core.remarks import collecting
from . import ordering, protocols, staleness
from .base import AnyEffect, AnyKind, EffectData
from .declarations.specs import object_of
from .libraries import inheriting
from .protocols import Mutable, Sequenced, SolvedTogether
from .results import duplicates, helper_collections, muting, sealing
from .storage import home_scene, origin, record

# Staggered moves can interleave, each coming first on some objects, and then settle in rounds.
_MAX_ROUNDS = 4


def prepare(scene: Scene) -> bool:
    """Bring the records up to date with what has happened to the file and to its libraries.

    Only a library's changes can alter any motion. Returns whether there were such changes.
    """
    hosts = record.hosts()
    for host in filter(record.is_older, hosts):
        if not (effect := record.load(host, scene)).damage:
            record.save(effect)
    if duplicates.separate_duplicates(scene, hosts):
        hosts = record.hosts()
    if has_followed := inheriting.follow_libraries(scene, hosts):
        duplicates.notify_listeners()
        hosts = record.hosts()
    for host in hosts:
        stored = record.of(host)
        # A record without a seal is of format 1, whose fingerprints never match.
        if stored.seal and stored.fingerprint and not is_from_this_version(stored.fingerprint):
            staleness.restamp(record.load(host, home_scene.to_check(host, scene)))
    return has_followed


def in_scene(
    scene: Scene, home: Callable[[Object, Scene], Scene] = home_scene.to_check
) -> list[AnyEffect]:
    """`home` chooses the scene for an effect that is in several."""
    members = set(scene.objects)
    effects = [record.load(host, home(host, scene)) for host in record.hosts()]
    return [e for e in effects if e.host in members or e.owner in members]


def create(
    kind: AnyKind, scene: Scene, given: Mapping[str, Any], host_name: str = ""
) -> Job[AnyEffect]:
    """`host_name` replaces the name that the kind gives. Its other objects are named after it."""
    with Transaction() as tx:
        effect = yield from add(tx, kind, scene, given, host_name)
    evaluate(scene)
    return effect


def add(
    tx: Transaction, kind: AnyKind, scene: Scene, given: Mapping[str, Any], host_name: str = ""
) -> Job[AnyEffect]:
    """`create`, as a part of a larger change."""
    values = kind.settings_type.clean(given)
    for name, spec in kind.settings_type.input_specs().items():
        if name not in values and not (spec.max_count or spec.optional):
            raise MotionError(f"A {kind.label.lower()} needs {name}.")
    _require_in_a_scene(kind.settings_type(**values))
    kind = protocols.variant_for(kind, kind.settings_type(**values))
    evaluate(scene)
    values = kind.settings_type.clean({**kind.defaults(scene, values), **values})
    settings = kind.settings_type(**values).resolved(scene)
    settings.check()
    inheriting.make_way(tx, kind, scene, settings)
    host = kind.new_host(tx, scene, settings)
    for named in filter(None, (host, host.data)) if host_name else ():
        named.name = host_name
    state = kind.initial_state(settings, given)
    effect = EffectData(kind, record.new_id(), scene, host, settings, state)
    yield from _bake(tx, effect, is_first=True)
    record.save(effect)
    return effect


def update(effect: AnyEffect, changes: Mapping[str, Any], *, keeps_work: bool = False) -> Job[None]:
    """If it keeps work, it raises `WouldLoseWork` rather than discard anything of the user's."""
    with Transaction(keeps_work=keeps_work) as tx:
        yield from rebake(tx, effect, changes)
        # Auto Update, which keeps work, comes to each partner by itself if it may.
        if isinstance(effect.kind, SolvedTogether) and not keeps_work:
            for partner in filter(staleness.is_stale, effect.kind.partners(effect)):
                yield from subrange(rebake(tx, partner, {}), 1.0, 1.0)
    evaluate(effect.scene)


class BakeOutcome(NamedTuple):
    baked: list[AnyEffect]
    failures: list[str]
    """A message for each effect, or cycle of effects, that could not be baked."""


class _SceneUpdates:
    """Evaluates a scene between two bakes only if the second can see what has changed.

    After a bake, an evaluation rebuilds the dependency graph, in time linear in the whole scene.
    """

    def __init__(self, reads: Mapping[str, set[str]]) -> None:
        self._reads = reads
        self._scene: Scene | None = None
        """The scene that is up to date, apart from the effects in `_baked`."""
        self._baked: set[str] = set()

    @contextmanager
    def around(self, effect: AnyEffect) -> Iterator[Callable[[Scene], None]]:
        """Around a bake. Yields what it must call in place of `evaluate`."""
        is_current = self._scene == effect.scene and self._baked.isdisjoint(
            {effect.id, *self._reads[effect.id]}
        )
        made, self._scene = effect.created, None

        def evaluating(scene: Scene) -> None:
            if not is_current:
                evaluate(scene)
                self._baked.clear()

        yield evaluating
        self._baked.add(effect.id)
        # Who reads new objects is not known.
        if effect.created == made:
            self._scene = effect.scene


def bake_stale(scene: Scene) -> Job[BakeOutcome]:
    """Bake what is stale, and what becomes stale through that. One failure stops no other."""
    objects = {obj.session_uid for obj in bpy.data.objects}
    outcome = yield from _bake_in_order(scene)
    if objects == {obj.session_uid for obj in bpy.data.objects}:
        return outcome
    # Objects have come or gone, which an effect that reads the whole scene could not foresee.
    # The first bakes are committed, so this cannot be cancelled.
    again = finish(_bake_in_order(scene))
    baked = {e.id: e for e in [*outcome.baked, *again.baked] if exists(e.host)}
    return BakeOutcome(list(baked.values()), again.failures)


def _bake_in_order(scene: Scene) -> Job[BakeOutcome]:
    effects = in_scene(scene, home_scene.to_bake)
    reads = yield from subrange(ordering.dependencies(effects), 0.0, 0.0)
    effects, failures = ordering.sorted_by(effects, reads)
    baked: dict[str, AnyEffect] = {}
    updates = _SceneUpdates(reads)
    with Transaction() as tx:
        for round_index in range(_MAX_ROUNDS):
            has_moved = False
            for index, listed in enumerate(effects):
                if listed.id in failures:
                    continue
                effect = reloaded(listed)
                baking = nth_of(_bake_if_stale(tx, effect, updates), index, len(effects))
                try:
                    # Later rounds are rare, and report no further progress.
                    was_stale = yield from subrange(baking, 1.0 if round_index else 0.0, 1.0)
                except MotionError as error:
                    failures[effect.id] = _naming(effect, error)
                    continue
                if was_stale:
                    baked[effect.id] = effect
                    has_moved |= isinstance(effect.kind, Sequenced)
            if not has_moved:
                break
        else:
            failures |= _unsettled([e for e in baked.values() if e.id not in failures])
    evaluate(scene)
    # One bake may have removed other effects, along with the objects that they were on.
    living = [effect for effect in baked.values() if exists(effect.host)]
    return BakeOutcome(living, list(dict.fromkeys(failures.values())))


def _unsettled(baked: list[AnyEffect]) -> dict[str, str]:
    """By id, a message for each effect that the last round of bakes has made stale again."""
    return {
        effect.id: (
            f'"{effect.host.name}" and another move keep changing each other. '
            "If they start on the same frame, let one of them start later."
        )
        for effect in map(reloaded, baked)
        if staleness.is_stale(effect)
    }


def reloaded(effect: AnyEffect) -> AnyEffect:
    """As it is stored now. Another effect's bake may have moved its inputs to new parts."""
    return record.load(effect.host, effect.scene)


def _bake_if_stale(tx: Transaction, effect: AnyEffect, updates: _SceneUpdates) -> Job[bool]:
    if effect.damage:
        raise MotionError(effect.damage)
    with tx.savepoint(), contained(effect.host.name):
        if not staleness.is_stale(effect):
            return False
        with updates.around(effect) as evaluating:
            yield from _rebake(tx, effect, {}, evaluating)
        return True


def _naming(effect: AnyEffect, error: MotionError) -> str:
    name = f'"{effect.host.name}"'
    return str(error) if name in str(error) else f"{name}: {error}"


def set_muted(effect: AnyEffect, muted: bool) -> None:
    record.require_known_format(effect.host)
    if not isinstance(effect.kind, Mutable):
        raise MotionError(f"{effect.kind.label} effects cannot be muted.")
    with contained(effect.host.name):
        if muted == effect.kind.is_muted(effect):
            return
        was_sealed = False
        # A broken effect can still be switched off.
        with suppress(MotionError):
            was_sealed = effect.kind.is_intact(effect) and not sealing.is_damaged(effect)
        effect.kind.set_muted(effect, muted)
        if was_sealed and effect.seal:
            record.of(effect.host).seal = sealing.seal_of(effect).digest
    evaluate(effect.scene)


def accept_as_baked(effect: AnyEffect) -> None:
    """Keep an effect up to date through a change that is known not to alter its motion."""
    stored = record.of(effect.host)
    stored.fingerprint = staleness.fingerprint(effect)
    if effect.seal:
        stored.seal = sealing.seal_of(effect).digest


def rebake(tx: Transaction, effect: AnyEffect, changes: Mapping[str, Any]) -> Job[None]:
    with contained(effect.host.name):
        yield from _rebake(tx, effect, changes, evaluate)


def _rebake(
    tx: Transaction,
    effect: AnyEffect,
    changes: Mapping[str, Any],
    evaluating: Callable[[Scene], object],
) -> Job[None]:
    record.require_known_format(effect.host)
    with muting.unmuted_for_bake(tx, effect):
        yield from _change_and_bake(tx, effect, changes, evaluating)


def _change_and_bake(
    tx: Transaction,
    effect: AnyEffect,
    changes: Mapping[str, Any],
    evaluating: Callable[[Scene], object],
) -> Job[None]:
    settings = effect.settings
    values = settings.clean(changes)
    for name, spec in settings.input_specs().items():
        if spec.fixed and values.get(name, settings[name]) != settings[name]:
            raise MotionError(f"{name} cannot be changed. Remove the effect and add a new one.")
    staleness.require_inputs(effect, replaced=values)
    require_not_in_edit_mode(effect.host)
    evaluating(effect.scene)
    settings = replace(settings, **protocols.stored_changes(effect, values))
    # The panel writes to the record directly, so stored values are checked too.
    effect.settings = replace(settings, **settings.clean(settings)).resolved(effect.scene)
    effect.settings.check()
    _require_in_a_scene(effect.settings)
    stored = reloaded(effect).settings
    if not origin.is_inherited(effect.host):
        inheriting.make_way(tx, effect.kind, effect.scene, effect.settings)
    yield from _bake(tx, effect)
    _save_over(tx, effect, stored)
    record.forget_cleared(effect.host, values)


def _bake(tx: Transaction, effect: AnyEffect, *, is_first: bool = False) -> Job[None]:
    def sealed_bake() -> Job[None]:
        before = None if is_first else sealing.before_bake(tx, effect)
        yield from effect.kind.bake(tx, effect)
        helper_collections.after_bake(tx, effect)
        sealing.after_bake(tx, effect, before)

    _, effect.remarks = yield from collecting(sealed_bake())
    effect.fingerprint = staleness.fingerprint(effect)
    effect.baked_for, effect.damage = effect.scene.name, ""


def _save_over(tx: Transaction, effect: AnyEffect, stored_at_start: Any) -> None:
    """Auto Update pauses its bakes. A setting that the user has changed meanwhile is kept."""
    before = reloaded(effect)
    tx.on_rollback(lambda: record.save(before))
    edited = before.settings.items() if tx.keeps_work else ()
    newer = {name: value for name, value in edited if value != stored_at_start[name]}
    record.save(replace(effect, settings=replace(effect.settings, **newer)))


def _require_in_a_scene(settings: Any) -> None:
    objects = [object_of(link) for _, link in settings.links()]
    present = still_in_scenes(objects)
    for obj in objects:
        if obj and obj not in present:
            raise MotionError(f'"{obj.name}" is in no scene. Link it to one of its collections.')
