"""What the extension costs in a file that has no effects."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator
from typing import Any

import bpy

import motion_addon

from .measure import Ratio

OBJECTS, ALTERNATIONS, EDITS = 5000, 60, 8


def ratios() -> Iterator[Ratio]:
    """Alternates often between on and off, as timing noise is far larger than the difference."""
    obj = crowd(OBJECTS)
    slowdowns = []
    for _ in range(ALTERNATIONS):
        motion_addon.unregister()
        without = _edit_seconds(obj)
        motion_addon.register()
        slowdowns.append(_edit_seconds(obj) / without)
    print(f"\nA move and a frame change among {OBJECTS:,} objects")
    yield Ratio("with the extension / without", statistics.median(slowdowns), at_most=1.05)


def crowd(count: int) -> Any:
    """Fills a new file with empties, and returns one of them."""
    bpy.ops.wm.read_homefile(use_empty=True)
    context: Any = bpy.context
    collection = bpy.data.collections.new("Crowd")
    for _ in range(count):
        obj = bpy.data.objects.new("Empty", None)
        collection.objects.link(obj)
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
