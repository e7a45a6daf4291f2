"""Cast a ray from the viewer into the scene."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.geometry.vectors import Array


def first_surface(
    context: Any, origin: Any, direction: Any, skipped: Collection[Object] = ()
) -> tuple[Array, Array] | None:
    """The nearest hit's position and its normal facing the viewer, or None for a miss."""
    graph = context.evaluated_depsgraph_get()
    is_hit, point, normal, _, obj, _ = context.scene.ray_cast(graph, origin, direction)
    hits = [(point, normal)] if is_hit else []
    if is_hit and obj.original in skipped:
        # Restarting the ray past that hit could miss a surface that lies right behind it.
        hits = list(_hits(graph, origin, direction, skipped))
    if not hits:
        return None
    point, normal = min(hits, key=lambda hit: (hit[0] - origin).length)
    return np.array(point), np.array(normal if normal.dot(direction) < 0 else -normal)


def _hits(graph: Any, origin: Any, direction: Any, skipped: Collection[Object]) -> Iterator[Any]:
    for instance in graph.object_instances:
        obj = instance.object
        if obj.type != "MESH" or (instance.parent or obj).original in skipped:
            continue
        inverse = instance.matrix_world.inverted_safe()
        try:
            is_hit, point, normal, _ = obj.ray_cast(inverse @ origin, inverse.to_3x3() @ direction)
        except RuntimeError:
            # Instanced geometry that belongs to no object has no `ray_cast`.
            continue
        if is_hit:
            yield instance.matrix_world @ point, (normal @ inverse.to_3x3()).normalized()
