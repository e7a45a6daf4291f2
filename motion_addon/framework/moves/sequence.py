"""The moves that share objects form a sequence, which can be retimed as a whole."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...blender.animation import object_layers
from ...blender.data.objects import evaluate
from ...blender.transaction import Transaction
from ...core.errors import MotionError
from ...core.jobs import Job, nth_of, subrange
from .. import lifecycle, staleness
from ..base import AnyEffect
from ..declarations.specs import Frame, Number
from ..storage import record
from . import timing
from .kind import HAND, MoveKind

SPEED = Number("Speed", "1.2 plays it 20% faster, and 0.5 at half the speed", 0.01, 100, (0.25, 4))
SHIFT = Frame("Shift", "How many frames later it plays. Below 0, it plays earlier", whole=False)


def sequence_of(effect: AnyEffect) -> list[AnyEffect]:
    """The moves that share objects with this one, directly or not, in order of their starts."""
    if not isinstance(effect.kind, MoveKind):
        raise MotionError(
            "Only a move, such as a deal or a flip, is part of a sequence. Choose one."
        )
    others = [e for e in lifecycle.in_scene(effect.scene) if isinstance(e.kind, MoveKind)]
    objects = {e.id: {*e.settings.objects, *(p.subject for p in e.parts)} - {None} for e in others}
    found = {effect.id: effect}
    queue = [effect.id]
    for key in queue:
        linked = [e for e in others if e.id not in found and objects[e.id] & objects[key]]
        found |= {e.id: e for e in linked}
        queue += [e.id for e in linked]
    return sorted(found.values(), key=lambda move: move.settings.frame_start)


def retime(effect: AnyEffect, speed: Any = 1.0, frames: Any = 0.0) -> Job[list[AnyEffect]]:
    """Change the speed about the first move's start, and then shift. All are baked, or none."""
    speed, frames = SPEED.clean("speed", speed), SHIFT.clean("frames", frames)
    moves = sequence_of(effect)
    for move in moves:
        move.settings = timing.plan_for(move).settings
    moves.sort(key=lambda move: move.settings.frame_start)
    about = moves[0].settings.frame_start
    with Transaction() as tx:
        # Otherwise a move would overlap the old frames of the next.
        for move in moves:
            record.require_known_format(move.host)
            _shift_marks(tx, move, lambda frame: about + (frame - about) / speed + frames)
        for index, move in enumerate(moves):
            changes = move.settings.at_speed(speed, about)
            changes |= replace(move.settings, **changes).shifted(frames)
            baking = lifecycle.rebake(tx, move, changes)
            yield from subrange(nth_of(baking, index, len(moves)), 0.0, 0.9)
        for move in filter(staleness.is_stale, moves):
            yield from subrange(lifecycle.rebake(tx, move, {}), 0.9, 1.0)
    evaluate(effect.scene)
    return moves


def _shift_marks(tx: Transaction, move: AnyEffect, shifted: Callable[[float], float]) -> None:
    """Retime the frames that the helpers record, ahead of the bakes."""
    for part in move.parts:
        if part.subject and (layer := object_layers.layer_from(part.subject, part.data)):
            start = shifted(object_layers.order_of(layer))
            end = shifted(object_layers.end_of(layer))
            object_layers.mark_helper(tx, part.data, move.kind.name, start, end)
            if HAND in part.data:
                hand, dealt_at = part.data[HAND]
                tx.set_custom(part.data, HAND, [hand, shifted(dealt_at)])
