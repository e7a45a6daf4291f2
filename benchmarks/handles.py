"""Reading an effect's handle in a crowded file."""

from __future__ import annotations

import statistics
import timeit
from collections.abc import Callable, Iterator

from motion_addon import api

from .idle import crowd
from .measure import Ratio

OBJECTS, REPEATS = 10_000, 21


def ratios() -> Iterator[Ratio]:
    """Listing the effects must look at every object. Reading a handle must not."""
    empty = crowd(OBJECTS)
    empty.keyframe_insert("location", frame=1)
    empty.location.x = 1
    empty.keyframe_insert("location", frame=10)
    effect = api.add_spring(empty)
    reading = _seconds(lambda: (effect.owner, effect.settings, effect.is_stale))
    print(f"\nA handle's owner, settings and is_stale, beside {OBJECTS:,} objects")
    yield Ratio(
        "reading a handle / listing the effects", reading / _seconds(api.effects), at_most=0.25
    )


def _seconds(work: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=REPEATS))
