"""Create, bake, convert and remove: the same for every kind of effect."""

from __future__ import annotations

import graphlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bpy.types import Object, Scene

from ..blender.data.objects import evaluate, objects_in_scenes, require_not_in_edit_mode
from ..blender.transaction import Transaction
from ..core.errors import MotionError
from ..core.jobs import Job, nth_of, subrange
from ..core.remarks import collecting
from . import protocols, staleness
from .base import INPUT, AnyEffect, AnyKind, EffectData
from .declarations.specs import object_of
from .duplicates import separate_duplicates
from .protocols import Mutable, ReadsEvents, Sequenced
from .storage import record

# Staggered moves can interleave, each coming first on some objects, and then settle in rounds.
_MAX_ROUNDS = 4
MAX_KEYED_OBJECTS = 10_000


def prepare(scene: Scene) -> None:
    """Bring the records up to date with what has happened to the file. No motion changes."""
    for host in filter(record.is_older, record.hosts()):
        record.save(record.load(host, scene))
    separate_duplicates(scene)


def in_scene(scene: Scene) -> list[AnyEffect]:
    members = set(scene.objects)
    effects = [record.load(host, scene) for host in record.hosts()]
    return [e for e in effects if e.host in members or e.owner in members]


def create(kind: AnyKind, scene: Scene, given: Mapping[str, Any]) -> Job[AnyEffect]:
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
    with Transaction() as tx:
        host = kind.new_host(tx, scene, settings)
        state = kind.initial_state(settings, given)
        effect = EffectData(kind, record.new_id(), scene, host, settings, state)
        yield from _bake(tx, effect)
    evaluate(scene)
    return effect


def update(effect: AnyEffect, changes: Mapping[str, Any]) -> Job[None]:
    with Transaction() as tx:
        yield from rebake(tx, effect, changes)
    evaluate(effect.scene)


def bake_stale(scene: Scene) -> Job[list[AnyEffect]]:
    """Bake what is stale, and what becomes stale through that. All succeed, or none."""
    effects = in_dependency_order(in_scene(scene))
    baked: dict[str, AnyEffect] = {}
    with Transaction() as tx:
        for round_index in range(_MAX_ROUNDS):
            has_moved = False
            for index, effect in enumerate(effects):
                if staleness.is_stale(effect):
                    baking = nth_of(rebake(tx, effect, {}), index, len(effects))
                    yield from subrange(baking, float(round_index > 0), 1.0)
                    baked[effect.id] = effect
                    has_moved |= isinstance(effect.kind, Sequenced)
            if not has_moved:
                break
    evaluate(scene)
    return list(baked.values())


def in_dependency_order(effects: Sequence[AnyEffect]) -> list[AnyEffect]:
    makers = {output: e.id for e in effects for output in e.kind.outputs(e)}
    needs = {}
    for effect in effects:
        is_readable = not (record.is_newer(effect.host) or staleness.missing_inputs(effect))
        reads = effect.kind.trace(effect).reads if is_readable else ()
        needs[effect.id] = {makers[read] for read in reads if read in makers} - {effect.id}
    by_id = {effect.id: effect for effect in effects}
    _untangle_moves(effects, needs)
    try:
        return [by_id[key] for key in graphlib.TopologicalSorter(needs).static_order()]
    except graphlib.CycleError as cycle:
        names = " -> ".join(f'"{by_id[key].host.name}"' for key in cycle.args[1])
        raise MotionError(
            f"These effects depend on each other in a cycle: {names}. "
            "Clear one of the parents or constraints between them."
        ) from None


def _untangle_moves(effects: Sequence[AnyEffect], needs: dict[str, set[str]]) -> None:
    """Of two moves on the same objects, the one that starts first goes first."""
    starts = {e.id: e.kind.start_frame(e) for e in effects if isinstance(e.kind, Sequenced)}
    moves = sorted((e for e in effects if e.id in starts), key=lambda move: starts[move.id])
    subjects = {move.id: {part.subject for part in move.parts} for move in moves}
    for index, move in enumerate(moves):
        needs[move.id] -= {m.id for m in moves[index + 1 :] if subjects[m.id] & subjects[move.id]}


def to_keyframes(effect: AnyEffect) -> Job[list[str]]:
    """Returns notes on the keys, since no effect is left to hold them."""
    record.require_known_format(effect.host)
    others = [other for other in in_scene(effect.scene) if other.id != effect.id]
    fresh = [other for other in others if not staleness.is_stale(other)]
    if protocols.is_muted(effect):
        raise MotionError(f'"{effect.host.name}" is muted. Switch it on first, or remove it.')
    if (count := protocols.separate_objects(effect)) > MAX_KEYED_OBJECTS:
        raise MotionError(
            f'Keys for "{effect.host.name}" would take {count:,} objects, and the limit is '
            f"{MAX_KEYED_OBJECTS:,}. Keep the effect, which plays without the extension as it is."
        )
    with Transaction() as tx:
        if count or staleness.is_stale(effect):
            yield from nth_of(rebake(tx, effect, {"output": "OBJECTS"} if count else {}), 0, 3)
        for other in others:
            if record.is_newer(other.host) or not isinstance(other.kind, ReadsEvents):
                continue
            if changes := other.kind.changes_when_source_ends(other, effect):
                yield from nth_of(rebake(tx, other, changes), 1, 3)
        _, notes = yield from collecting(nth_of(effect.kind.to_keyframes(tx, effect), 2, 3))
    # The motion is the same, so whatever was baked from it still holds.
    for other in (other for other in fresh if not record.is_newer(other.host)):
        record.of(other.host).fingerprint = staleness.fingerprint(other)
    evaluate(effect.scene)
    return notes


def set_muted(effect: AnyEffect, muted: bool) -> None:
    record.require_known_format(effect.host)
    if not isinstance(effect.kind, Mutable):
        raise MotionError(f"{effect.kind.label} effects cannot be muted.")
    if muted != effect.kind.is_muted(effect):
        effect.kind.set_muted(effect, muted)
        evaluate(effect.scene)


def remove(effect: AnyEffect) -> None:
    record.require_known_format(effect.host)
    for obj in effect.created:
        require_not_in_edit_mode(obj)
    evaluate(effect.scene)
    others = [record.of(host) for host in record.hosts() if host != effect.host]
    still_read = {entry.object for other in others for entry in other.inputs}
    keep: set[Object] = {obj for obj in effect.made(INPUT) if obj in still_read}
    effect.kind.remove(effect, keep)
    evaluate(effect.scene)


def rebake(tx: Transaction, effect: AnyEffect, changes: Mapping[str, Any]) -> Job[None]:
    record.require_known_format(effect.host)
    settings = effect.settings
    values = settings.clean(changes)
    for name, spec in settings.input_specs().items():
        if spec.fixed and values.get(name, settings[name]) != settings[name]:
            raise MotionError(f"{name} cannot be changed. Remove the effect and add a new one.")
    staleness.require_inputs(effect, replaced=values)
    require_not_in_edit_mode(effect.host)
    evaluate(effect.scene)
    settings = replace(settings, **protocols.stored_changes(effect, values))
    # The panel writes to the record directly, so stored values are checked too.
    effect.settings = replace(settings, **settings.clean(settings)).resolved(effect.scene)
    effect.settings.check()
    _require_in_a_scene(effect.settings)
    before = record.load(effect.host, effect.scene)
    tx.on_rollback(lambda: record.save(before))
    yield from _bake(tx, effect)
    record.forget_cleared(effect.host, values)


def _bake(tx: Transaction, effect: AnyEffect) -> Job[None]:
    _, effect.remarks = yield from collecting(effect.kind.bake(tx, effect))
    effect.fingerprint = staleness.fingerprint(effect)
    record.save(effect)


def _require_in_a_scene(settings: Any) -> None:
    present = objects_in_scenes()
    for _, link in settings.links():
        if (obj := object_of(link)) and obj not in present:
            raise MotionError(f'"{obj.name}" is in no scene. Link it to one of its collections.')
