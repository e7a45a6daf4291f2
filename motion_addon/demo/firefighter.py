"""A walker that drags a fire hose up a flight of stairs."""

from __future__ import annotations

import math
from typing import Any

import bpy
from mathutils import Vector

from .. import api
from . import stage
from .stage import BLUE, CORAL, GOLD, TEAL, WHITE, plain_material, prop

_STEPS, _RISE, _TREAD = 5, 0.18, 0.3


def build_firefighter(at: Vector) -> None:
    context: Any = bpy.context
    yard = prop("cube", "Yard", at + Vector((0, 0, -0.04)), plain_material((0.1, 0.11, 0.13), 0.8))
    yard.scale = (3.2, 2.2, 0.05)
    stairs = []
    for index in range(_STEPS):
        near, far = 0.2 + index * _TREAD, 3.0
        top = (index + 1) * _RISE
        middle = Vector(((near + far) / 2, 0.6, top - _RISE / 2))
        stairs.append(prop("cube", "Step", at + middle, plain_material(TEAL)))
        stairs[-1].scale = ((far - near) / 2, 1.0, _RISE / 2)
    hydrant = prop("cylinder", "Hydrant", at + Vector((-2.8, 1.2, 0.35)), plain_material(CORAL))
    hydrant.scale = (0.16, 0.16, 0.35)

    start = at + Vector((-1.9, -1.2, 0))
    body, nozzle = _figure(start)
    bpy.ops.object.camera_add(
        location=start + Vector((0, 0, 1.6)), rotation=(1.45, 0, -math.pi / 2)
    )
    eye = context.object
    eye.name = "Firefighter's Eye"
    eye.data.lens = 20
    corners = (-1.9, -1.2, 0), (-1.0, -0.7, 0), (0, 0.5, 0), (2.4, 0.7, 0)
    route = api.add_curve([at + Vector(corner) for corner in corners])
    walk = api.walk(
        eye, path=route, body=body, level=context.collection, preset="STROLL", forward_speed=2.3
    )
    hose = api.add_hose(
        hydrant,
        nozzle,
        mode="ROPE",
        segments=48,
        length=6.9,
        radius=0.05,
        stiffness=0.03,
        anchor_axis="NEG_Y",
        target_axis="NEG_Z",
        colliders=[yard, *stairs],
    )
    stage.add_material(hose, stage.checker_material(CORAL, 2, 30))
    api.add_burst(walk, look="RING", size=0.6)


def _figure(feet: Vector) -> tuple[Any, Any]:
    """Builds the firefighter, facing +X. Returns the body and the nozzle in its hand."""
    body = prop(
        "cylinder",
        "Firefighter",
        feet + Vector((0, 0, 0.66)),
        plain_material(BLUE),
        radius=0.24,
        depth=1.3,
    )
    stage.rounded(body, 0.16).data.shade_smooth()
    head = prop("uv_sphere", "Head", (0, 0, 0.86), plain_material(WHITE), radius=0.17)
    helmet = prop(
        "cone",
        "Helmet",
        (-0.03, 0, 1.04),
        plain_material(GOLD),
        radius1=0.27,
        radius2=0.1,
        depth=0.17,
    )
    nozzle = prop(
        "cone",
        "Hand Nozzle",
        (0, -0.31, 0.2),
        plain_material(GOLD),
        radius1=0.08,
        radius2=0.04,
        depth=0.4,
    )
    for vertex in nozzle.data.vertices:
        vertex.co.z += 0.2
    nozzle.rotation_euler.y = math.radians(65)
    for part in (head, helmet, nozzle):
        part.parent = body
    return body, nozzle
