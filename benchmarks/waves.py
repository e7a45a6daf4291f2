"""A flip that a trigger sets off, against a smaller one and against a plain stagger."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import bpy

from motion_addon import api

from .measure import Ratio, median_seconds

FRAMES, ROWS = 250, 20


def ratios() -> Iterator[Ratio]:
    cases = {
        "500, triggered": functools.partial(_flip, 500, is_triggered=True),
        "5,000, triggered": functools.partial(_flip, 5000, is_triggered=True),
        "5,000, staggered": functools.partial(_flip, 5000, is_triggered=False),
    }
    small, large, plain = median_seconds(f"A wall of tiles over {FRAMES} frames", cases).values()
    yield Ratio("triggered: 5,000 / 500", large / small, at_most=12)
    yield Ratio("5,000: triggered / staggered", large / plain, at_most=1.5)


def _flip(count: int, *, is_triggered: bool) -> Callable[[], api.Effect]:
    scene: Any = bpy.context.scene
    scene.frame_end = FRAMES
    first: Any = api.add_deck(1, width=0.9, length=0.9)[0]
    tiles = [first, *(bpy.data.objects.new(f"Tile {n:04}", first.data) for n in range(1, count))]
    for index, tile in enumerate(tiles[1:], 1):
        tile.location = (*divmod(index, ROWS), 0)
        scene.collection.objects.link(tile)
    trigger = bpy.data.objects.new("Trigger", None)
    scene.collection.objects.link(trigger)
    for frame, x in ((1, -ROWS), (FRAMES - 20, count / ROWS)):
        trigger.location = (x, ROWS / 2, 0)
        trigger.keyframe_insert("location", frame=frame)
    scene.view_layers[0].update()
    if is_triggered:
        return lambda: api.flip(tiles, trigger=trigger, reach=0.6 * ROWS)
    return lambda: api.flip(tiles, total=(FRAMES - 1) / 24)
