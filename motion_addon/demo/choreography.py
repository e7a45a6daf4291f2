"""The showcase's card table, and its roller coaster."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from mathutils import Vector

from .. import api
from .card_advert import build_advert, please_the_client
from .stage import CORAL, GOLD, TEAL, WHITE, paint, prop, rounded


def build_card_table(at: Vector) -> None:
    prop(
        "cylinder", "Table", at, paint((0.01, 0.12, 0.05), 0.9), radius=2.9, depth=0.1, vertices=96
    )
    please_the_client(build_advert(at + Vector((0, 0, 0.05)), width=0.68))


def build_coaster(at: Vector) -> None:
    angles = np.linspace(0, 2 * math.pi, 9)
    loop = np.column_stack(
        [0.95 * np.sin(angles) + (angles - math.pi) / 12, 0.6 + angles / 9, 1.2 - np.cos(angles)]
    )
    round_trip = [
        (2, 1, 0.3),
        (2.5, -0.4, 0.5),
        (0, -1.6, 0.25),
        (-2.5, -0.6, 0.5),
        (-1.8, 0.5, 0.3),
    ]
    track = api.add_curve(np.vstack([loop, round_trip]) + np.array(at), cyclic=True)
    rail: Any = track.owner.data
    rail.bevel_depth = 0.04
    rail.materials.append(paint(WHITE))
    cars = [prop("cube", "Car", at, paint(colour), size=1) for colour in (CORAL, GOLD, TEAL)]
    for car in cars:
        for vertex in rounded(car, 0.05).data.vertices:
            vertex.co = vertex.co * Vector((0.45, 0.55, 0.2)) + Vector((0, 0, 0.14))
    api.follow_path(cars, track, duration=3, spacing=0.7, repeat="LOOP", banking=0.5)
    api.add_burst(
        [(14, at + Vector((0, 0.5, 0.8)))], look="CONFETTI", count=400, output="SINGLE", speed=7
    )
    api.add_burst(
        [(frame, at + Vector((0, -0.5, 0.01))) for frame in (4, 10, 40, 46)], look="RING", size=1.4
    )
