"""Keep the moves and the springs on the letters in step with the text.

A new letter takes part in whatever all the other letters of its word, of its line or of the whole
text have. An effect that is left with nothing to move is removed.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from bpy.types import Object

from ...blender.data.objects import delete_objects
from ...blender.transaction import Transaction
from ...core.errors import MotionError
from ...core.jobs import Job, nth_of
from ...core.remarks import remark
from ...framework import lifecycle, protocols, staleness
from ...framework.base import AnyEffect
from ...framework.layered import LayeredKind
from ...framework.moves.kind import MoveKind
from ...framework.results import helper_collections, removal
from ...framework.storage import record
from .letters import Retyping
from .state import SplitTextData


def update(tx: Transaction, split: SplitTextData, retyping: Retyping) -> Job[None]:
    """This also deletes the dropped letters, once the transaction has succeeded."""
    moves, singles = _on(split, {*retyping.letters, *retyping.dropped})
    ending = [single for single in singles if single.owner in retyping.dropped]
    staying = [move for move in moves if _relist(tx, move, retyping)]
    ending += [move for move in moves if move not in staying]
    staying += [single for single in singles if single not in ending]

    def delete() -> None:
        for effect in ending:
            removal.remove(lifecycle.reloaded(effect))
        delete_objects(retyping.dropped)

    # Queued as the commit begins, it comes after all that later bakes do to these letters.
    tx.on_commit(lambda: tx.on_commit(delete))
    yield from nth_of(_bake(tx, staying), 0, 2)
    yield from nth_of(_copy(tx, singles, retyping), 1, 2)


def _on(split: SplitTextData, letters: set[Object]) -> tuple[list[AnyEffect], list[AnyEffect]]:
    """The moves that have any of the letters in order of time, and the effects on just one."""
    hosts = [host for host in record.hosts() if host != split.host and not record.is_newer(host)]
    others = [record.load(host, split.scene) for host in hosts]
    others = [other for other in others if not other.damage]
    moves = [e for e in others if isinstance(e.kind, MoveKind) and letters & {*e.settings.objects}]
    moves.sort(key=lambda move: move.settings.frame_start)
    return moves, [other for other in others if other.owner in letters]


def _joiners(retyping: Retyping, members: Collection[Object]) -> Iterator[tuple[Object, Object]]:
    """Each new letter that takes part, with the nearest letter that already does."""
    groups: dict[tuple[str, int], list[int]] = {}
    keys = [(("word", unit.word), ("line", unit.line), ("text", 0)) for unit in retyping.units]
    letters = retyping.letters
    for index, letter in enumerate(letters):
        for key in () if letter in retyping.added else keys[index]:
            groups.setdefault(key, []).append(index)
    whole = {key: old for key, old in groups.items() if all(letters[i] in members for i in old)}
    for index, letter in enumerate(letters):
        if letter in retyping.added and (found := [whole[k] for k in keys[index] if k in whole]):
            yield letter, letters[min(found[0], key=lambda other: abs(other - index))]


def _relist(tx: Transaction, move: AnyEffect, retyping: Retyping) -> bool:
    """Store the move's new objects. Returns whether it has any."""
    settings = move.settings
    listed = settings.objects
    joining = [letter for letter, _ in _joiners(retyping, set(listed))]
    # A deleted letter has been made anew, and takes the place of the gap that it left.
    gone = {*retyping.dropped, *([None] if joining else [])}
    rows = [index for index, obj in enumerate(listed) if obj not in gone]
    paired = [
        name
        for name, spec in settings.input_specs().items()
        if spec.max_count and name != "objects" and settings[name]
    ]
    if paired and joining:
        label = settings.specs()[paired[0]].label
        remark(f'New letters stay out of "{move.host.name}", which has no {label} for them.')
        joining = []
    changes: dict[str, Any] = {
        name: tuple(settings[name][row] for row in rows if row < len(settings[name]))
        for name in paired
    }
    objects = _with([listed[row] for row in rows], joining, retyping.letters)
    if objects and objects != listed:
        before = replace(move)
        tx.on_rollback(lambda: record.save(before))
        move.settings = replace(settings, objects=objects, **changes)
        record.save(move)
    return bool(objects)


def _with(objects: list[Any], joining: list[Object], letters: list[Object]) -> tuple[Object, ...]:
    """Letters that were listed in reading order, or against it, still are."""
    places = {letter: index for index, letter in enumerate(letters)}
    own = [obj for obj in objects if obj in places]
    if not (joining and own):
        return tuple(objects)
    in_order = sorted(own, key=places.__getitem__)
    if own not in (in_order, in_order[::-1]):
        return (*objects, *joining)
    merged = sorted([*own, *joining], key=places.__getitem__, reverse=own != in_order)
    first = objects.index(own[0])
    return (*objects[:first], *merged, *(obj for obj in objects[first:] if obj not in places))


def _bake(tx: Transaction, effects: list[AnyEffect]) -> Job[None]:
    """One that cannot be baked stays stale, and holds up neither the others nor the letters."""
    waiting = [e for e in effects if record.of(e.host).auto_update or not tx.keeps_work]
    for index, listed in enumerate(waiting):
        effect = lifecycle.reloaded(listed)
        try:
            with tx.savepoint():
                if staleness.is_stale(effect):
                    yield from nth_of(lifecycle.rebake(tx, effect, {}), index, len(waiting))
        except MotionError as error:
            remark(f'"{effect.host.name}" could not be baked for the new letters. {error}')


def _copy(tx: Transaction, singles: list[AnyEffect], retyping: Retyping) -> Job[None]:
    by_kind: dict[type, dict[Object, AnyEffect]] = {}
    for single in singles:
        if isinstance(single.kind, LayeredKind):
            by_kind.setdefault(type(single.kind), {})[single.owner] = single
    for by_letter in by_kind.values():
        pairs = list(_joiners(retyping, by_letter))
        for index, (letter, neighbour) in enumerate(pairs):
            model = by_letter[neighbour]
            kind: Any = model.kind
            settings = kind.settings_for(model, neighbour, letter)
            given = {name: value for name, value in settings.items() if value not in (None, (), "")}
            try:
                with tx.savepoint():
                    adding = lifecycle.add(tx, kind, model.scene, given)
                    copy = yield from nth_of(adding, index, len(pairs))
            except MotionError as error:
                remark(f'A new letter goes without a copy of "{model.host.name}". {error}')
                continue
            helper_collections.gather_like(copy.host, model.host)
            record.of(copy.host).auto_update = record.of(model.host).auto_update
            if protocols.is_muted(model):
                lifecycle.set_muted(copy, True)
