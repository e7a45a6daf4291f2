"""A wall of tiles, and an empty that passes along it."""

import bpy
import numpy as np
from scenery import card, empty, key


def tiles(columns, rows=1):
    """1 apart from the world's origin on, row by row."""
    first = card("Tile 0", location=(0, 0, 0))
    made = [first]
    for index in range(1, columns * rows):
        made.append(tile := first.copy())
        tile.name, tile.location = f"Tile {index}", (index % columns, index // columns, 0)
        bpy.context.scene.collection.objects.link(tile)
    return made


def wand(y=0.0):
    """At x = (frame - 9) / 4, until frame 41."""
    return key(empty("Wand"), "location", {1: (-2, y, 0), 41: (8, y, 0)}, "LINEAR")


def starts(objects, index=0):
    """When each object's move starts, or NaN if it has none."""
    helpers = [[layer.target for layer in obj.constraints[index:]] for obj in objects]
    return np.array([own[0]["motion_order"] if own else np.nan for own in helpers])
