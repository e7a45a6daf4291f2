"""The order in which effects are baked: each after those that it reads."""

from __future__ import annotations

import graphlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from bpy.types import ID

from ..blender.evaluation.dependencies import Aspect
from ..core.errors import MotionError, contained
from ..core.jobs import Job, finish
from . import staleness
from .base import AnyEffect
from .protocols import Sequenced
from .storage import record


class BakeOrder(NamedTuple):
    effects: list[AnyEffect]
    """Those that can be put in order."""
    cycles: dict[str, str]
    """By the id of each effect that is part of a cycle, the message that names the cycle."""


def in_dependency_order(effects: Sequence[AnyEffect]) -> BakeOrder:
    return finish(sorting(effects))


def sorting(effects: Sequence[AnyEffect]) -> Job[BakeOrder]:
    return sorted_by(effects, (yield from dependencies(effects)))


def sorted_by(effects: Sequence[AnyEffect], reads: Mapping[str, set[str]]) -> BakeOrder:
    """`reads` is the result of `dependencies`."""
    by_id = {effect.id: effect for effect in effects}
    needs = {key: set(read) for key, read in reads.items()}
    _untangle_moves(effects, needs)
    cycles: dict[str, str] = {}
    while True:
        graph = {key: wanted - cycles.keys() for key, wanted in needs.items() if key not in cycles}
        try:
            order = graphlib.TopologicalSorter(graph).static_order()
            return BakeOrder([by_id[key] for key in order], cycles)
        except graphlib.CycleError as error:
            members = error.args[1]
            names = " -> ".join(f'"{by_id[key].host.name}"' for key in members)
            message = (
                f"These effects depend on each other in a cycle: {names}. "
                "Clear one of the parents or constraints between them."
            )
            cycles |= dict.fromkeys(members, message)


def dependencies(effects: Sequence[AnyEffect]) -> Job[dict[str, set[str]]]:
    """By id, the effects that each one reads. A broken one reads none."""
    makers: dict[tuple[ID, Aspect], str] = {}
    reads: dict[str, set[tuple[ID, Aspect]]] = {effect.id: set() for effect in effects}
    for index, effect in enumerate(effects):
        yield index / len(effects)
        with suppress(MotionError), contained(effect.host.name):
            makers |= dict.fromkeys(effect.kind.outputs(effect), effect.id)
            if not (record.is_newer(effect.host) or staleness.missing_inputs(effect)):
                reads[effect.id] = effect.kind.trace(effect).reads
    return {key: {makers[r] for r in read if r in makers} - {key} for key, read in reads.items()}


def _untangle_moves(effects: Sequence[AnyEffect], needs: dict[str, set[str]]) -> None:
    """Of two moves on the same objects, the one that starts first goes first."""
    starts = {e.id: e.kind.start_frame(e) for e in effects if isinstance(e.kind, Sequenced)}
    moves = sorted((e for e in effects if e.id in starts), key=lambda move: starts[move.id])
    subjects = {move.id: {part.subject for part in move.parts} for move in moves}
    places = {move.id: index for index, move in enumerate(moves)}
    for key, place in places.items():
        later = {other for other in needs[key] if places.get(other, -1) > place}
        needs[key] -= {other for other in later if subjects[other] & subjects[key]}
