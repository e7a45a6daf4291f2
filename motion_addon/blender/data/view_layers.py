"""What a scene's view layers switch off, judged so that the active layer makes no difference."""

from __future__ import annotations

from bpy.types import Object, Scene, ViewLayer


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
