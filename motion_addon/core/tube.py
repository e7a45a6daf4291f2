"""Skins for a straight chain that runs along +Y from the origin."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Array

SIDES = 16
_BALL_RINGS = 8
_CYLINDER_SHARE = 0.6


@dataclass(frozen=True)
class Skin:
    positions: Array
    face_sizes: Array
    corners: Array
    """The vertex at each face corner."""
    uvs: Array
    smooth: Array
    weights: list[tuple[range, int, float]]
    """Vertices, a segment that moves them, and its weight."""


def smooth_tube(segments: int, length: float, radius: float) -> Skin:
    rings_per_segment = int(np.clip(96 // segments, 2, 8))
    along = np.linspace(0.0, segments, segments * rings_per_segment + 1)
    weights = [
        (range(ring * SIDES, (ring + 1) * SIDES), segment, weight)
        for ring, place in enumerate(along)
        for segment, weight in _blend(float(place), segments).items()
        if weight > 0
    ]
    return _lathe(along * length / segments, np.full(len(along), radius), length, weights)


def balls_and_cylinders(segments: int, length: float, radius: float) -> Skin:
    step = length / segments
    latitude = np.linspace(0.0, np.pi, _BALL_RINGS + 2)[1:-1]
    latitude[[0, -1]] = 0.15, np.pi - 0.15
    rods = np.full(2, _CYLINDER_SHARE * radius)
    skins = []
    for joint in range(segments + 1):
        rigid = [(range(_BALL_RINGS * SIDES), min(joint, segments - 1), 1.0)]
        heights, radii = joint * step - radius * np.cos(latitude), radius * np.sin(latitude)
        skins.append(_lathe(heights, radii, length, rigid, flat_caps=False))
    for segment in range(segments):
        rigid = [(range(2 * SIDES), segment, 1.0)]
        skins.append(_lathe(step * np.array([segment, segment + 1]), rods, length, rigid))
    return _join(skins)


def _blend(place: float, segments: int) -> dict[int, float]:
    """Quadratic B-spline weights, which round the joints off and leave both ends on the chain."""
    segment = min(int(place), segments - 1)
    u = place - segment
    before = (1 - u) ** 2 / 2 if segment > 0 else 0.0
    after = u**2 / 2 if segment < segments - 1 else 0.0
    if segment == 0:
        after = u / 2
    if segment == segments - 1:
        before = (1 - u) / 2
    return {segment - 1: before, segment: 1 - before - after, segment + 1: after}


def _lathe(
    heights: Array,
    radii: Array,
    length: float,
    weights: list[tuple[range, int, float]],
    *,
    flat_caps: bool = True,
) -> Skin:
    """A closed surface of rings. U runs around it, and V along the whole chain."""
    angles = 2 * np.pi * np.arange(SIDES) / SIDES
    circle = np.column_stack([np.sin(angles), np.zeros(SIDES), np.cos(angles)])
    positions = radii[:, None, None] * circle + heights[:, None, None] * [0.0, 1.0, 0.0]
    ring, side = np.divmod(np.arange((len(heights) - 1) * SIDES), SIDES)
    rings, sides = (ring[:, None] + [0, 0, 1, 1]).ravel(), (side[:, None] + [0, 1, 1, 0]).ravel()
    cap = np.arange(SIDES)
    cap_uvs = 0.5 + 0.5 * circle[:, [0, 2]]
    wall_uvs = np.column_stack([sides / SIDES, np.clip(heights[rings] / length, 0.0, 1.0)])
    return Skin(
        positions.reshape(-1, 3),
        np.append(np.full(len(ring), 4), [SIDES, SIDES]),
        np.concatenate([rings * SIDES + sides % SIDES, cap[::-1], cap + len(ring)]),
        np.concatenate([wall_uvs, cap_uvs[::-1], cap_uvs]),
        np.append(np.ones(len(ring), dtype=bool), [not flat_caps] * 2),
        weights,
    )


def _join(skins: list[Skin]) -> Skin:
    starts = np.cumsum([0, *(len(skin.positions) for skin in skins)]).tolist()
    return Skin(
        np.concatenate([skin.positions for skin in skins]),
        np.concatenate([skin.face_sizes for skin in skins]),
        np.concatenate([skin.corners + start for skin, start in zip(skins, starts, strict=False)]),
        np.concatenate([skin.uvs for skin in skins]),
        np.concatenate([skin.smooth for skin in skins]),
        [
            (range(vertices.start + start, vertices.stop + start), segment, weight)
            for skin, start in zip(skins, starts, strict=False)
            for vertices, segment, weight in skin.weights
        ],
    )
