"""Make, place and delete objects."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import bpy
import numpy as np
from bpy.types import ID, Collection, Object, Scene, ViewLayer

from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ..transaction import Transaction, delete_unused

Place: TypeAlias = Object | tuple[Object, str]
"""An object, or an armature and the name of a bone, whose head is meant."""

SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "FONT"}
"""The object types that evaluate to a mesh of their own."""
SOLID_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD", "GREASEPENCIL"}


def object_and_bone(place: Place) -> tuple[Object, str]:
    return place if isinstance(place, tuple) else (place, "")


def world_matrix(place: Place) -> Array:
    """The 4x4 world matrix of an object or a bone, as it was last evaluated."""
    obj, bone = object_and_bone(place)
    matrix = np.array(obj.matrix_world)
    return matrix @ np.array(obj.pose.bones[bone].matrix) if bone and obj.pose else matrix


def finite_world_matrix(obj: Object) -> Array:
    matrix = world_matrix(obj)
    if not np.isfinite(matrix).all():
        raise MotionError(f'The transform of "{obj.name}" is not finite. Clear it.')
    return matrix


def evaluate(scene: Scene) -> ViewLayer:
    """Bring the scene's view layer up to date with what a script has just changed."""
    context = bpy.context
    layer = (context.view_layer if scene == context.scene else None) or scene.view_layers[0]
    layer.update()
    return layer


def longest_side(obj: Object) -> float:
    """In world units, or 0 if it has no finite size."""
    side = float(np.max(obj.dimensions[:]))
    return side if np.isfinite(side) else 0.0


def select_only(context: Any, objects: Sequence[Object]) -> None:
    """Select just these objects, and make the first one active."""
    for obj in context.selected_objects:
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    context.view_layer.objects.active = objects[0]


def objects_in_scenes() -> set[Object]:
    return {obj for scene in bpy.data.scenes for obj in scene.objects}


def children_by_parent() -> dict[Object, list[Object]]:
    """`Object.children` for all objects in one pass."""
    children: dict[Object, list[Object]] = {}
    for obj in bpy.data.objects:
        if obj.parent:
            children.setdefault(obj.parent, []).append(obj)
    return children


def require_editable(data: ID) -> None:
    override = data.override_library
    if data.library or (override and override.is_system_override):
        raise MotionError(
            f'"{data.name}" is linked from another file and read-only. '
            "Make it local, or make an editable library override."
        )


def require_not_in_edit_mode(obj: Object) -> None:
    if obj.mode not in {"OBJECT", "POSE"} or getattr(obj.data, "is_editmode", False):
        raise MotionError(f'Switch "{obj.name}" to Object Mode first.')


def collections_beside(scene: Scene, neighbour: Object | None) -> list[Collection]:
    """The collections for a new object that belongs with `neighbour`.

    They are the neighbour's own, so that appending a collection brings both objects along.
    """
    usable = set(_usable_collections(scene))
    if neighbour:
        wanted = list(neighbour.users_collection)
    else:
        wanted = [bpy.context.collection] if bpy.context.collection else []
    return [collection for collection in wanted if collection in usable] or [scene.collection]


def collections_by_object(scene: Scene) -> dict[Object, list[Collection]]:
    """The editable collections of every object: `collections_beside` for many, in one pass."""
    found: dict[Object, list[Collection]] = {}
    for collection in _usable_collections(scene):
        for obj in collection.objects:
            found.setdefault(obj, []).append(collection)
    return found


def _usable_collections(scene: Scene) -> list[Collection]:
    world: Any = scene.rigidbody_world
    physics = {world.collection, world.constraints} if world else set()
    return [
        collection
        for collection in dict.fromkeys([scene.collection, *scene.collection.children_recursive])
        if not (collection.library or collection.override_library or collection in physics)
    ]


def new_object(tx: Transaction, name: str, data: Any, collections: Sequence[Collection]) -> Object:
    obj = tx.new(bpy.data.objects.new(name, data))
    link(obj, collections)
    return obj


def new_empty(
    tx: Transaction, name: str, collections: Sequence[Collection], shape: Any, size: float
) -> Object:
    empty = new_object(tx, name, None, collections)
    empty.empty_display_type, empty.empty_display_size = shape, size
    return empty


def link(obj: Object, collections: Iterable[Collection]) -> None:
    for collection in collections:
        collection.objects.link(obj)


def delete_objects(objects: Iterable[Object]) -> None:
    """Delete objects and the data generated for them. Other objects stay where they are."""
    deleted = set(objects)
    if not deleted:
        return
    for obj in bpy.data.objects:
        if obj.parent in deleted and obj not in deleted and not obj.library:
            matrix = obj.matrix_world.copy()
            obj.parent = None
            obj.matrix_world = matrix
    data: list[ID | None] = [obj.data for obj in deleted]
    data += [obj.animation_data.action for obj in deleted if obj.animation_data]
    data += [getattr(m, "node_group", None) for obj in deleted for m in obj.modifiers]
    # Blender takes three times as long to delete objects that still have their drivers.
    for obj in deleted:
        obj.animation_data_clear()
    bpy.data.batch_remove(deleted)
    delete_unused(data)


def dissolve_collection(collection: Collection) -> None:
    """Delete a collection, handing whatever is still in it to its parents."""
    everywhere = [*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)]
    for parent in [other for other in everywhere if collection in other.children[:]]:
        for obj in set(collection.objects) - set(parent.objects):
            parent.objects.link(obj)
        for child in set(collection.children) - set(parent.children):
            parent.children.link(child)
    bpy.data.collections.remove(collection)
