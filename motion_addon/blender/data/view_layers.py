"""What a scene's view layers switch off or hide, so that the active layer makes no difference."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence

import bpy
from bpy.types import Object, Scene, ViewLayer

# On an object whose eye in the Outliner was closed. JSON: the names of the layers in which it was
# closed already, and of those in which the object was selected.
_EYES = "motion_closed_eyes"


def rendered_layers(scene: Scene) -> list[ViewLayer]:
    """The view layers that are used for rendering, or all of them if none is."""
    return [layer for layer in scene.view_layers if layer.use] or list(scene.view_layers)


def in_enabled_collections(scene: Scene) -> set[Object]:
    """The objects that at least one rendered layer neither excludes nor disables in viewports.

    An object's own Disable in Viewports is left to the caller, since it may be keyed.
    """
    found: set[Object] = set()
    pending = [layer.layer_collection for layer in rendered_layers(scene)]
    for entry in pending:
        if entry.collection.hide_viewport:
            continue
        # A collection can be included although its parent is excluded.
        pending.extend(entry.children)
        if not entry.exclude:
            found.update(entry.collection.objects)
    return found


def close_eyes(objects: Sequence[Object], scene: Scene) -> None:
    """Hide objects as the H key does. They still render, and are still evaluated."""
    fresh = [obj for obj in objects if not obj.get(_EYES)]
    if not fresh:
        return
    layers = _with_members(scene.view_layers)
    for obj in fresh:
        own = [layer for layer, members in layers if obj in members]
        closed = [layer.name for layer in own if obj.hide_get(view_layer=layer)]
        selected = [layer.name for layer in own if obj.select_get(view_layer=layer)]
        obj[_EYES] = json.dumps([closed, selected])
    for layer, members in layers:
        for obj in members.intersection(fresh):
            obj.hide_set(True, view_layer=layer)


def open_eyes(objects: Iterable[Object]) -> None:
    """Take back `close_eyes`."""
    notes = {obj: json.loads(obj.pop(_EYES)) for obj in objects if obj.get(_EYES)}
    if not notes:
        return
    for layer, members in _with_members(v for s in bpy.data.scenes for v in s.view_layers):
        own = members.intersection(notes)
        for obj in own:
            obj.hide_set(layer.name in notes[obj][0], view_layer=layer)
        if selected := [obj for obj in own if layer.name in notes[obj][1]]:
            layer.update()
            for obj in selected:
                obj.select_set(True, view_layer=layer)


def _with_members(layers: Iterable[ViewLayer]) -> list[tuple[ViewLayer, set[Object]]]:
    found = []
    for layer in layers:
        # Until this, a layer does not list the objects that were just linked.
        layer.update()
        found.append((layer, set(layer.objects)))
    return found
