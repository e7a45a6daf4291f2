"""The showcase's card table, roller coaster and bursts."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from mathutils import Vector

from .. import api
from .card_advert import apply_client_changes, build_advert
from .stage import CORAL, GOLD, TEAL, WHITE, plain_material, prop, rounded


def build_card_table(at: Vector) -> None:
    prop(
        "cylinder",
        "Table",
        at,
        plain_material((0.01, 0.12, 0.05), 0.9),
        radius=2.9,
        depth=0.1,
        vertices=96,
    )
    apply_client_changes(build_advert(at + Vector((0, 0, 0.05)), width=0.68))


def build_coaster(at: Vector) -> None:
    angles = np.linspace(0, 2 * math.pi, 9)
    loop = np.column_stack(
        [0.95 * np.sin(angles) + (angles - math.pi) / 12, 0.6 + angles / 9, 1.2 - np.cos(angles)]
    )
    return_leg = [
        (2, 1, 0.3),
        (2.5, -0.4, 0.5),
        (0, -1.6, 0.25),
        (-2.5, -0.6, 0.5),
        (-1.8, 0.5, 0.3),
    ]
    track = api.add_curve(np.vstack([loop, return_leg]) + np.array(at), cyclic=True)
    rail: Any = track.owner.data
    rail.bevel_depth = 0.04
    rail.materials.append(plain_material(WHITE))
    cars = [
        prop("cube", "Car", at, plain_material(colour), size=1) for colour in (CORAL, GOLD, TEAL)
    ]
    for car in cars:
        for vertex in rounded(car, 0.05).data.vertices:
            vertex.co = vertex.co * Vector((0.45, 0.55, 0.2)) + Vector((0, 0, 0.14))
    api.follow_path(cars, track, duration=3, spacing=0.7, repeat="LOOP", banking=0.5)


def build_bursts(at: Vector) -> None:
    cannon = at + Vector((1.5, 0.5, 0.5))
    prop(
        "cylinder",
        "Cannon",
        cannon - Vector((0, 0, 0.25)),
        plain_material(TEAL),
        radius=0.2,
        depth=0.5,
    )
    api.add_burst([(10, cannon)], look="CONFETTI", count=400, output="SINGLE", spread=0.6)
    ball = prop("uv_sphere", "Ball", at, plain_material(WHITE), radius=0.2)
    spots = [at + Vector((x, -0.8, 0.01)) for x in (-2.2, -1.2, -0.2)]
    # The ball bounces along the spots, a metre apart, and back: four parabolas of 18 frames each.
    for frame in range(1, 74):
        hops = ((frame - 1) / 18 + 0.5) % 4
        phase = hops % 1
        height = 0.2 + 6 * phase * (1 - phase)
        ball.location = spots[0] + Vector((2 - abs(2 - hops), 0, height))
        ball.keyframe_insert("location", frame=frame)
    left, middle, right = spots
    bounces = [(10, middle), (28, right), (46, middle), (64, left)]
    api.add_burst(bounces, look="RING", size=1.4, lifetime=0.35)
    api.add_burst(bounces, speed=5, size=0.25, lifetime=0.5)
