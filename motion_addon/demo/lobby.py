"""A visitor waits for a door, and looks at a sculpture while a lift takes it upstairs."""

from __future__ import annotations

import math
from typing import Any

import bpy
from mathutils import Vector

from .. import api
from . import stage
from .stage import BLUE, CORAL, GOLD, TEAL, WHITE, Colour, animate, plain_material, prop

_STOREY = 1.3


def build_lobby(at: Vector) -> None:
    context: Any = bpy.context

    def block(name: str, colour: Colour, *ranges: tuple[float, float]) -> Any:
        middle = Vector([(low + high) / 2 for low, high in ranges])
        obj = prop("cube", name, at + middle, plain_material(colour))
        obj.scale = [(high - low) / 2 for low, high in ranges]
        return obj

    block("Lobby", (0.1, 0.11, 0.13), (-3.2, 3.2), (-1.6, 1.9), (-0.1, 0.01))
    block("Landing", TEAL, (0.92, 3.0), (-0.8, 0.8), (0.0, _STOREY))
    wall = block("Wall", WHITE, (-1.26, -1.14), (-0.7, 1.8), (0.0, 2.2))
    cutter = block("Doorway", WHITE, (-1.5, -0.9), (-0.5, 0.5), (-0.2, 2.0))
    cutter.display_type, cutter.hide_render = "WIRE", True
    wall.modifiers.new("Doorway", "BOOLEAN").object = cutter
    door = block("Door", CORAL, (-1.33, -1.27), (-0.55, 0.55), (0.02, 2.05))
    shut = door.location.copy()
    opened = shut + Vector((0, 1.15, 0))
    animate(door, "location", {5: shut, 14: opened, 40: opened, 52: shut})
    lift = block("Lift", GOLD, (-0.4, 0.9), (-0.7, 0.7), (-0.07, 0.03))
    down = lift.location.copy()
    animate(lift, "location", {33: down, 51: down + Vector((0, 0, _STOREY - 0.03))})
    block("Plinth", WHITE, (0.45, 0.75), (1.5, 1.8), (0.0, 1.65))
    sculpture = prop("monkey", "Sculpture", at + Vector((0.6, 1.65, 2.05)), plain_material(GOLD))
    sculpture.scale = (0.45, 0.45, 0.45)

    start = at + Vector((-2.3, 0, 0))
    bpy.ops.object.camera_add(
        location=start + Vector((0, 0, 1.5)), rotation=(math.pi / 2, 0, -math.pi / 2)
    )
    eye = context.object
    eye.name = "Visitor's Eye"
    eye.data.lens = 20
    # So that it sees out of the head.
    eye.data.clip_start = 0.3
    api.walk(
        eye,
        path=api.add_curve([start, at + Vector((1.4, 0, 0))]),
        body=_visitor(start),
        level=context.collection,
        moving_level=True,
        preset="STROLL",
        forward_speed=3.0,
        drag=14,
        wait_distance=0.7,
        smoothing=0.15,
        cues=[
            {"action": "LOOK", "distance": 2.3, "target": sculpture, "seconds": 0.3, "turn": 0.5},
            {"action": "RIDE", "distance": 2.55},
        ],
    )


def _visitor(feet: Vector) -> Any:
    """It faces +X, and its visor shows where it looks."""
    middle = feet + Vector((0, 0, 0.63))
    body = prop("cylinder", "Visitor", middle, plain_material(BLUE), radius=0.24, depth=1.25)
    stage.rounded(body, 0.16).data.shade_smooth()
    head = prop("uv_sphere", "Visitor's Head", (0, 0, 0.82), plain_material(WHITE), radius=0.18)
    visor = prop("cube", "Visor", (0.12, 0, 0.85), plain_material(CORAL))
    visor.scale = (0.09, 0.14, 0.045)
    head.parent = visor.parent = body
    return body
