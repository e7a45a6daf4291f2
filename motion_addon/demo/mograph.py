"""The showcase's wall that flips in a wave, and its title that drops in."""

from __future__ import annotations

import math
from typing import Any

import bpy
from mathutils import Vector

from .. import api
from .stage import BLUE, CORAL, GOLD, WHITE, animate, plain_material, prop

_COLUMNS, _ROWS, _PITCH = 12, 6, 0.44


def build_wave(at: Vector) -> None:
    first = prop("cube", "Tile", at, plain_material(BLUE), size=1)
    first.scale = (0.92 * _PITCH, 0.03, 0.92 * _PITCH)
    first.data.materials.append(plain_material(GOLD))
    for face in first.data.polygons:
        face.material_index = int(face.normal.y > -0.5)
    tiles = [first, *(first.copy() for _ in range(_COLUMNS * _ROWS - 1))]
    for index, tile in enumerate(tiles):
        row, column = divmod(index, _COLUMNS)
        tile.location = at + _PITCH * Vector((column - (_COLUMNS - 1) / 2, 0, row + 0.7))
        if tile != first:
            first.users_collection[0].objects.link(tile)
    # Any object can be the trigger. A ball shows in a render, as an empty would not.
    ball = prop("uv_sphere", "Trigger", at, plain_material(WHITE), radius=0.13)
    stops = {1: (-4.4, -0.5, 1.4), 58: (3.4, -0.5, 1.4)}
    animate(ball, "location", {frame: at + Vector(stop) for frame, stop in stops.items()}, "LINEAR")
    api.flip(tiles, trigger=ball, reach=1.3, axis="Z", lift=0, duration=0.9)


def build_drop(at: Vector) -> None:
    bpy.ops.object.text_add(location=at + Vector((0, 0, 0.7)), rotation=(math.pi / 2, 0, 0))
    words: Any = bpy.context.object
    words.name = "Headline"
    text = words.data
    text.body, text.align_x, text.size, text.resolution_u = "Déjà vu!", "CENTER", 1.5, 4
    text.extrude, text.bevel_depth, text.bevel_resolution = 0.1, 0.02, 1
    text.materials.append(plain_material(CORAL))
    letters = api.split_text(words).objects
    api.animate_in(
        letters,
        preset="DROP",
        offset=(0, 0, 2),
        rotation=(0, 0.5, 0),
        randomness=0.3,
        stagger=0.1,
        frame_start=2,
    )
    api.animate_out(letters, preset="POP", gap=0.8)
