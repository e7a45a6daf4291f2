"""What the extension costs in a file that has no effects."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator
from typing import Any

import bpy

import motion_addon

from .measure import Ratio

OBJECTS, TURNS, EDITS = 5000, 60, 8


def ratios() -> Iterator[Ratio]:
    """The two take many short turns, since a slow spell is far larger than the difference."""
    obj, shares = _crowd(), []
    for _ in range(TURNS):
        motion_addon.unregister()
        without = _edit_seconds(obj)
        motion_addon.register()
        shares.append(_edit_seconds(obj) / without)
    print(f"\nA move and a frame change among {OBJECTS:,} objects")
    yield Ratio("with the extension / without", statistics.median(shares), at_most=1.05)


def _crowd() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    context: Any = bpy.context
    collection = bpy.data.collections.new("Crowd")
    for _ in range(OBJECTS):
        collection.objects.link(obj := bpy.data.objects.new("Empty", None))
    context.scene.collection.children.link(collection)
    return obj


def _edit_seconds(obj: Any) -> float:
    context: Any = bpy.context
    times = []
    for index in range(EDITS):
        start = time.perf_counter()
        obj.location.x = index
        context.view_layer.update()
        context.scene.frame_set(index)
        times.append(time.perf_counter() - start)
    return statistics.median(times)
