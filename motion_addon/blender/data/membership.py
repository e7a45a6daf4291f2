"""Which objects are in a scene, found without listing all of its objects where that is possible.

Blender's own `Object.users_scene` lists them, which takes milliseconds in a large file.
"""

from __future__ import annotations

from collections.abc import Iterable

import bpy
from bpy.types import Object, Scene

# A search by name runs in C, but is still linear. Beyond this many, one listing is quicker.
_MAX_SEARCHES = 16


def in_scene(scene: Scene, objects: Iterable[Object | None]) -> set[Object]:
    """Those of the objects that are linked to the scene, hidden or not."""
    wanted = {obj for obj in objects if obj}
    layer = scene.view_layers[0]
    # A view layer finds a visible object by a hash.
    found = {obj for obj in wanted if obj.visible_get(view_layer=layer)}
    hidden, members = wanted - found, scene.objects
    if len(hidden) > _MAX_SEARCHES:
        return found | hidden.intersection(members)
    for obj in hidden:
        namesake = members.get(obj.name)
        # A linked object may have the same name as a local one.
        if namesake == obj or (namesake and obj in members[:]):
            found.add(obj)
    return found


def still_in_scenes(objects: Iterable[Object | None]) -> set[Object]:
    """Those of the objects that are linked to any scene. Blender's Delete only unlinks some."""
    wanted = {obj for obj in objects if obj}
    found: set[Object] = set()
    for scene in bpy.data.scenes:
        found |= in_scene(scene, wanted - found)
    return found
