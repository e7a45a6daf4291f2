"""What the extension costs in a file that has no effects."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import bpy

import motion_addon

from .measure import Ratio, median_seconds

OBJECTS, EDITS = 5000, 1000


def ratios() -> Iterator[Ratio]:
    cases = {
        "without the extension": functools.partial(_edits, motion_addon.unregister),
        "with it": functools.partial(_edits, motion_addon.register),
    }
    title = f"{EDITS:,} moves and frame changes among {OBJECTS:,} objects"
    without, with_it = median_seconds(title, cases).values()
    yield Ratio("with the extension / without", with_it / without, most=1.05)


def _edits(switch: Callable[[], None]) -> Callable[[], None]:
    switch()
    context: Any = bpy.context
    collection = bpy.data.collections.new("Crowd")
    for _ in range(OBJECTS):
        collection.objects.link(obj := bpy.data.objects.new("Empty", None))
    context.scene.collection.children.link(collection)
    context.view_layer.update()

    def work() -> None:
        for index in range(EDITS):
            obj.location.x = index
            context.view_layer.update()
            context.scene.frame_set(index)

    return work
