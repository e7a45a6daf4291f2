"""What Auto Update does, as jobs that yield after each effect that they look at."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from bpy.types import Object, Scene

from ...blender.transaction import exists
from ...core.errors import MotionError, WouldLoseWork
from ...core.jobs import Job, nth_of, subrange
from ...framework import health, lifecycle, ordering, staleness
from ...framework.base import AnyEffect
from ...framework.results import sealing
from ...framework.storage import home_scene, record
from .. import summaries, undo_guard
from ..summaries import Summary
from . import scratch

# A bake can make an earlier effect stale again, as staggered moves that interleave do.
_MAX_ROUNDS = 4

# By effect id, the state in which a bake failed. It is not tried again in that state.
_failed_attempts: dict[str, str] = {}


@dataclass
class _Tally:
    bakes: int = 0
    """How many have been finished."""


tally = _Tally()


def forget_failures() -> None:
    _failed_attempts.clear()
    summaries.problems.clear()
    summaries.waiting.clear()


def prepare(scene: Scene) -> None:
    lifecycle.prepare(scene)
    for host in record.hosts():
        if not record.is_newer(host):
            record.follow_renamed_bones(host)


def update_scene(scene: Scene, *, may_bake: bool = True) -> Job[None]:
    """Summarise every effect, and bake those that need it."""
    for round_index in range(_MAX_ROUNDS + 1):
        effects = yield from subrange(summaries.survey(scene), 0.0, 0.0)
        stale = {s.id: s for s in summaries.last_known(scene) if s.is_stale}
        for effect in effects:
            if effect.id not in stale:
                _forget_failure(effect)
        if not (stale and may_bake and round_index < _MAX_ROUNDS):
            return
        if not (yield from _bake_in_order(effects, stale)):
            return


def retune(host: Object, scene: Scene, is_outdated: Callable[[], bool]) -> Job[None]:
    """Bake one effect whose settings have changed, without looking at any other.

    `is_outdated` says whether there has been a newer edit since this began. The result is then
    shown all the same, but it is not recorded as up to date.
    """
    effect = record.load(host, home_scene.to_check(host, scene))
    is_in_a_cycle = effect.id in summaries.problems and effect.id not in _failed_attempts
    if is_in_a_cycle or not record.of(host).auto_update:
        return
    if not _needs_bake(effect, None):
        return
    yield 0.0
    has_baked = yield from _try_to_bake(effect)
    if is_outdated():
        _forget_failure(effect)
        if has_baked:
            record.of(host).fingerprint = ""
    if has_baked:
        summaries.refresh(effect, health.Status(is_outdated(), [], ""))


def _bake_in_order(effects: list[AnyEffect], stale: dict[str, Summary]) -> Job[bool]:
    ordered, cycles = yield from subrange(ordering.sorting(effects), 0.0, 0.0)
    for effect_id, message in cycles.items():
        _failed_attempts.pop(effect_id, None)
        summaries.waiting.discard(effect_id)
        summaries.problems[effect_id] = message
    has_baked = False
    for index, listed in enumerate(ordered):
        # An earlier bake may have removed it, along with the object that it was on.
        if exists(listed.host) and (has_baked or listed.id in stale):
            effect = lifecycle.reloaded(listed) if has_baked else listed
            is_needed = _needs_bake(effect, None if has_baked else stale[effect.id])
            yield index / len(ordered)
            if is_needed and (yield from nth_of(_try_to_bake(effect), index, len(ordered))):
                summaries.refresh(effect, health.Status(False, [], ""))
                has_baked = True
    return has_baked


def _needs_bake(effect: AnyEffect, known: Summary | None) -> bool:
    summary = known or summaries.refresh(effect, health.status(effect))
    if effect.id in _failed_attempts and _failed_attempts[effect.id] == _attempt(effect):
        return False
    _forget_failure(effect)
    return summary.awaits_update


def _try_to_bake(effect: AnyEffect) -> Job[bool]:
    undo_guard.note_unrecorded_change()
    try:
        with scratch.tracked(), closing(lifecycle.update(effect, {}, keeps_work=True)) as baking:
            for fraction in baking:
                summaries.progress[effect.id] = fraction
                yield fraction
    except MotionError as error:
        # A bake that fails may have changed its own copy of the effect.
        _failed_attempts[effect.id] = _attempt(lifecycle.reloaded(effect))
        summaries.problems[effect.id] = str(error)
        if isinstance(error, WouldLoseWork):
            summaries.waiting.add(effect.id)
        return False
    finally:
        summaries.progress.pop(effect.id, None)
    tally.bakes += 1
    return True


def _forget_failure(effect: AnyEffect) -> None:
    _failed_attempts.pop(effect.id, None)
    summaries.problems.pop(effect.id, None)
    summaries.waiting.discard(effect.id)


def _attempt(effect: AnyEffect) -> str:
    """All that the outcome of a bake depends on: the inputs, and the state of the result."""
    return health.ask(staleness.fingerprint, effect, "") + sealing.seal_so_far(effect).digest
