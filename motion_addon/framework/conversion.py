"""Convert to Keyframes: end effects, and leave their motion as plain keys."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from bpy.types import Object, Scene

from ..blender.animation import keys, object_layers
from ..blender.data.objects import evaluate
from ..blender.transaction import Transaction
from ..core.errors import MotionError, contained
from ..core.jobs import Job, nth_of, subrange
from ..core.remarks import collecting, remark
from . import health, lifecycle, ordering, protocols, staleness
from .base import AnyEffect
from .notes import listed_names
from .protocols import ReadsEvents
from .results import helper_collections, marks, sealing
from .storage import record

MAX_KEYED_OBJECTS = 10_000


def to_keyframes(effect: AnyEffect) -> Job[list[str]]:
    """Returns notes on the keys, since no effect is left to hold them."""
    record.require_known_format(effect.host)
    if protocols.is_muted(effect):
        raise MotionError(f'"{effect.host.name}" is muted. Switch it on first, or remove it.')
    return (yield from _convert(effect.scene, [effect]))


def all_to_keyframes(scene: Scene, obj: Object) -> Job[list[str]]:
    """Convert every effect that the object owns or is moved by, except muted ones. All, or none."""
    if not isinstance(obj, Object):
        raise MotionError(f"obj must be an object, not {obj!r}.")
    effects = [effect for effect in lifecycle.in_scene(scene) if obj in _objects_of(effect)]
    for effect in effects:
        record.require_known_format(effect.host)
    if not effects:
        raise MotionError(f'"{obj.name}" has no effects to convert. Choose an object that has.')
    muted = [effect for effect in effects if health.ask(protocols.is_muted, effect, False)]
    playing = [effect for effect in effects if effect not in muted]
    if not playing:
        raise MotionError(f'The effects of "{obj.name}" are all muted. Switch one on first.')
    notes = [f'"{effect.host.name}" is muted, so it stays an effect.' for effect in muted]
    for effect in playing:
        moved = _moved_by(effect)
        if obj in moved and (others := [other.name for other in moved if other != obj]):
            notes.append(f'The keys of "{effect.host.name}" also went to {listed_names(others)}.')
    playing.sort(key=functools.partial(_turn_of, obj))
    return notes + (yield from _convert(scene, playing))


def _moved_by(effect: AnyEffect) -> list[Object]:
    return [part.subject for part in effect.parts if part.subject]


def _objects_of(effect: AnyEffect) -> set[Object]:
    return {effect.owner, *_moved_by(effect)}


def _turn_of(obj: Object, effect: AnyEffect) -> tuple[bool, int]:
    """Effects on numbers and bones, then the object's layers in order, then the one that made it.

    Each then finds what lies beneath it as keys already.
    """
    helpers = {part.data for part in effect.parts}
    layers = [layer for layer in object_layers.layers_on(obj) if layer.target in helpers]
    return effect.host == obj, obj.constraints[:].index(layers[0]) if layers else -1


def _convert(scene: Scene, effects: Sequence[AnyEffect]) -> Job[list[str]]:
    for effect in effects:
        _require_few_objects(effect)
    ending = {effect.id for effect in effects}
    everything = lifecycle.in_scene(scene)
    others = [e for e in everything if e.id not in ending and not record.is_newer(e.host)]
    # A muted effect was baked over other keys than it would now play over.
    unmuted = [other for other in others if not health.ask(protocols.is_muted, other, True)]
    fresh = [other for other in unmuted if not health.status(other).is_stale]
    keyed = set().union(*map(_objects_of, effects))
    makers = [other for other in fresh if keyed.intersection(other.created)]
    _, notes = yield from collecting(_replace_with_keys(effects, others))
    for other in fresh:
        if other in makers and health.ask(sealing.is_damaged, other, True):
            notes.append(
                f'The keys replace some of the result of "{other.host.name}", and its next bake '
                "would undo that. Convert it too."
            )
        else:
            # The motion is the same, so whatever was baked from it still holds.
            lifecycle.accept_as_baked(other)
    for effect_id in ending:
        marks.erase_all(effect_id)
    helper_collections.remove_empty()
    evaluate(scene)
    return notes


def _require_few_objects(effect: AnyEffect) -> None:
    if (count := protocols.separate_objects(effect)) > MAX_KEYED_OBJECTS:
        raise MotionError(
            f'Keys for "{effect.host.name}" would take {count:,} objects, and the limit is '
            f"{MAX_KEYED_OBJECTS:,}. Keep the effect, which plays without the extension as it is."
        )


def _replace_with_keys(effects: Sequence[AnyEffect], others: Sequence[AnyEffect]) -> Job[None]:
    in_order, cycles = ordering.in_dependency_order(effects)
    if cycles:
        raise MotionError(next(iter(cycles.values())))
    with contained(effects[0].host.name), Transaction() as tx:
        for index, effect in enumerate(in_order):
            baking = nth_of(_bring_up_to_date(tx, effect), index, len(effects))
            yield from subrange(baking, 0.0, 0.3)
        for effect in effects:
            yield from subrange(_release_readers(tx, effect, others), 0.3, 0.3)
        for index, effect in enumerate(effects):
            with contained(effect.host.name):
                keying = nth_of(effect.kind.to_keyframes(tx, effect), index, len(effects))
                yield from subrange(keying, 0.3, 1.0)


def _bring_up_to_date(tx: Transaction, effect: AnyEffect) -> Job[None]:
    with contained(effect.host.name):
        changes = {"output": "OBJECTS"} if protocols.separate_objects(effect) else {}
        if changes or (staleness.is_stale(effect) and not _is_only_edited(effect)):
            yield from lifecycle.rebake(tx, effect, changes)
            for sentence in effect.remarks:
                remark(sentence)


def _is_only_edited(effect: AnyEffect) -> bool:
    """Whether it is stale just for the user's work on its keys, which a conversion should keep."""
    if staleness.missing_inputs(effect) or staleness.fingerprint(effect) != effect.fingerprint:
        return False
    if any(keys.pushed_down_bakes(obj) for obj in effect.created):
        return True
    seal = sealing.seal_so_far(effect)
    is_edited = any(marks.has_edited_keys(obj, seal) for obj in seal.keyed)
    return is_edited and effect.kind.is_intact(effect)


def _release_readers(tx: Transaction, ending: AnyEffect, others: Sequence[AnyEffect]) -> Job[None]:
    """Let the effects that read its events keep them."""
    for other in others:
        if isinstance(other.kind, ReadsEvents):
            asking = functools.partial(other.kind.changes_when_source_ends, ending=ending)
            changes: dict[str, Any] = health.ask(asking, other, {})
            if changes:
                yield from lifecycle.rebake(tx, other, changes)
