"""Deals against `keyframe_insert` writing the same keys."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import bpy

from motion_addon import api
from motion_addon.blender import compat
from motion_addon.blender.data.bulk import read

from .measure import Ratio, median_seconds

FRAMES, COUNT = 250, 1000
_SECONDS = (FRAMES - 1) / 24


def ratios() -> Iterator[Ratio]:
    for duration, target in ((_SECONDS - 1, 5), (0.6, None)):
        cases = {"keyframe_insert": _keyframe_insert, "deal": _deal}
        title = f"{COUNT:,} objects into a grid over {FRAMES} frames, each flying {duration:.1f} s"
        timed = {name: functools.partial(case, duration) for name, case in cases.items()}
        baseline, deal = median_seconds(title, timed).values()
        yield Ratio("keyframe_insert / deal", baseline / deal, at_least=target)


def _deal(duration: float) -> Callable[[], api.Effect]:
    scene: Any = bpy.context.scene
    scene.frame_end = FRAMES
    first: Any = api.add_deck(1)[0]
    cards = [first, *(first.copy() for _ in range(COUNT - 1))]
    for index, card in enumerate(cards[1:], 1):
        card.location.z = 0.0004 * index
        card.rotation_euler.z = 0.3
        scene.collection.objects.link(card)
    scene.view_layers[0].update()
    return lambda: api.deal(cards, layout="GRID", duration=duration, total=_SECONDS)


def _keyframe_insert(duration: float) -> Callable[[], None]:
    return same_keys_inserted(_deal(duration)())


def same_keys_inserted(effect: api.Effect) -> Callable[[], None]:
    """Removes a move. The result inserts keys with the same frames and values, but no handles."""
    cards = effect.settings.objects
    keys = [
        [
            (curve.data_path, curve.array_index, read(curve.keyframe_points, "co", 2).tolist())
            for curve in compat.played_curves(helper.animation_data)
        ]
        for helper in effect.created[1:]
    ]
    effect.remove()

    def insert() -> None:
        for card, curves in zip(cards, keys, strict=True):
            for path, index, points in curves:
                values = getattr(card, path)
                for frame, value in points:
                    values[index] = value
                    card.keyframe_insert(path, index=index, frame=frame)
        bpy.context.evaluated_depsgraph_get()

    return insert
