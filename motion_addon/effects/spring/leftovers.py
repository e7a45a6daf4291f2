"""The drivers that a spring on a number leaves behind when its hidden helper is deleted."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...blender.animation import property_layers
from ...blender.data import data_paths
from ...blender.data.membership import in_scene
from ...framework.protocols import Leftover
from .keyed_values import show_keyed_values


def dead_drivers(scene: Scene) -> list[Leftover]:
    found = []
    for data in _local_data():
        paths = {property_layers.path_of(curve) for curve in _dead_drivers_on(data)}
        if paths and (not isinstance(data, Object) or in_scene(scene, [data])):
            owner, _ = data_paths.embedding(data)
            description = (
                f"A deleted Spring has left a driver that hides the keys of "
                f'{", ".join(sorted(paths))} on the {owner.id_type.lower()} "{owner.name}".'
            )
            found.append(Leftover(description, functools.partial(_remove, scene, data)))
    return found


def _dead_drivers_on(data: Any) -> list[Any]:
    return property_layers.drivers_reading(data, None)


def _remove(scene: Scene, data: Any) -> None:
    show_keyed_values(scene, data, property_layers.detach(data, None))


def _local_data() -> Iterator[Any]:
    """Every local data-block that can be animated, and the node trees that they embed."""
    for name in _animatable_collections():
        blocks: Iterable[Any] = getattr(bpy.data, name)
        for data in blocks:
            if not data.library:
                yield data
                if tree := getattr(data, "node_tree", None):
                    yield tree


@functools.cache
def _animatable_collections() -> list[str]:
    properties: Any = bpy.types.BlendData.bl_rna.properties
    collections = [prop for prop in properties if prop.type == "COLLECTION"]
    return [p.identifier for p in collections if "animation_data" in p.fixed_type.properties]
