"""The stations at which things shatter."""

from __future__ import annotations

import math
from typing import Any

import bpy
from mathutils import Vector

from .. import api
from .stage import CORAL, GOLD, TEAL, WHITE, animate, plain_material, prop


def build_title(at: Vector) -> None:
    """The letters fly in, stand for a moment, and break."""
    bpy.ops.object.text_add(location=at + Vector((0, 0, 0.9)), rotation=(math.pi / 2, 0, 0))
    word: Any = bpy.context.object
    word.name, text = "Title", word.data
    text.body, text.align_x, text.resolution_u = "BREAK", "CENTER", 4
    text.size, text.extrude, text.offset = 1.45, 0.14, 0.02
    text.materials.append(plain_material(GOLD))
    arrival: dict[str, Any] = {"sweep": "AXIS", "ease": "SPRING", "bounce": 0.3, "shrink": 1.0}
    api.explode(word, pieces="LOOSE", assemble=True, distance=2, frame_end=22, **arrival)
    api.shatter(word, cells=60, frame_start=32, blast=1.2, inner_material=plain_material(WHITE))


def build_wall(at: Vector) -> None:
    """A ball goes through a wall, and the hardest hits raise dust."""
    wall = prop("cube", "Wall", at + Vector((-0.6, 0, 1.3)), plain_material(TEAL, 0.7))
    wall.scale, wall.rotation_euler.z = (0.13, 1.7, 1.3), -0.3
    ball = prop("uv_sphere", "Ball", at, plain_material(CORAL, 0.25), radius=0.42)
    course = Vector((math.cos(-0.3), math.sin(-0.3), 0))
    flight = {}
    # It is slowed by the wall, drops, and rolls to a stop.
    for frame in range(1, 61):
        after = max(frame - 15, 0)
        way = 0.2 * (frame - 15) if frame < 15 else 3.4 * (1 - (1 - after / 45) ** 3)
        height = max(1.4 - 0.003 * after**2, 0.42)
        flight[frame] = at + Vector((-0.6, 0, height)) + way * course
    animate(ball, "location", flight, "LINEAR")
    breaking = api.shatter(
        wall, cells=70, impact=ball, reach=0.45, hits=6, inner_material=plain_material(WHITE)
    )
    puff: dict[str, Any] = {"gravity": 0.3, "drag": 4.0, "lifetime": 0.6, "death_size": 0.0}
    dust = plain_material(WHITE, 0.9)
    api.add_burst(
        source=breaking.owner, look="CONFETTI", count=8, size=0.06, speed=3, material=dust, **puff
    )
