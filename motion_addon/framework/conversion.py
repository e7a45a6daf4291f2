"""Convert to Keyframes: end an effect, and leave its motion as plain keys."""

from __future__ import annotations

import functools
from typing import Any

from ..blender.data.objects import evaluate
from ..blender.transaction import Transaction
from ..core.errors import MotionError, contained
from ..core.jobs import Job, nth_of
from ..core.remarks import collecting
from . import health, lifecycle, marks, protocols, staleness
from .base import AnyEffect
from .protocols import ReadsEvents
from .storage import record

MAX_KEYED_OBJECTS = 10_000


def to_keyframes(effect: AnyEffect) -> Job[list[str]]:
    """Returns notes on the keys, since no effect is left to hold them."""
    record.require_known_format(effect.host)
    others = [other for other in lifecycle.in_scene(effect.scene) if other.id != effect.id]
    fresh = [other for other in others if not health.status(other).is_stale]
    if protocols.is_muted(effect):
        raise MotionError(f'"{effect.host.name}" is muted. Switch it on first, or remove it.')
    if (count := protocols.separate_objects(effect)) > MAX_KEYED_OBJECTS:
        raise MotionError(
            f'Keys for "{effect.host.name}" would take {count:,} objects, and the limit is '
            f"{MAX_KEYED_OBJECTS:,}. Keep the effect, which plays without the extension as it is."
        )
    with contained(effect.host.name), Transaction() as tx:
        if count or staleness.is_stale(effect):
            yield from nth_of(
                lifecycle.rebake(tx, effect, {"output": "OBJECTS"} if count else {}), 0, 3
            )
        for other in others:
            if record.is_newer(other.host) or not isinstance(other.kind, ReadsEvents):
                continue
            asking = functools.partial(other.kind.changes_when_source_ends, ending=effect)
            changes: dict[str, Any] = health.ask(asking, other, {})
            if changes:
                yield from nth_of(lifecycle.rebake(tx, other, changes), 1, 3)
        _, notes = yield from collecting(nth_of(effect.kind.to_keyframes(tx, effect), 2, 3))
    # The motion is the same, so whatever was baked from it still holds.
    for other in (other for other in fresh if not record.is_newer(other.host)):
        lifecycle.accept_as_baked(other)
    marks.erase_all(effect.id)
    evaluate(effect.scene)
    return notes
