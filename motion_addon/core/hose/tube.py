"""Skins for a straight chain that runs along +Y from the origin."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.vectors import Array

SIDES = 16
_BALL_RINGS, _DOME_RINGS = 8, 4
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


def smooth_tube(
    segments: int,
    length: float,
    radius: float,
    *,
    taper: float = 0.0,
    caps: str = "FLAT",
    rounding: float = 1.0,
) -> Skin:
    """`rounding` is how many segments to each side a joint is rounded off over."""
    rings_per_segment = int(np.clip(96 // segments, 2, 8))
    inside = np.arange(rings_per_segment) / rings_per_segment
    if rounding < 0.5:
        inside = np.array([0.0, rounding / 2, rounding, 1 - rounding, 1 - rounding / 2])
    along = np.append(np.arange(segments)[:, None] + inside, segments)
    heights, radii = along * length / segments, radius * tapered(along / segments, taper)
    if caps == "ROUND":
        angles = np.linspace(0.0, np.pi / 2 - 0.15, _DOME_RINGS + 1)[1:]
        rise, narrow = np.sin(angles), np.cos(angles)
        heights = np.concatenate([-radii[0] * rise[::-1], heights, length + radii[-1] * rise])
        radii = np.concatenate([radii[0] * narrow[::-1], radii, radii[-1] * narrow])
        along = np.pad(along, _DOME_RINGS, mode="edge")
    weights = [
        (range(ring * SIDES, (ring + 1) * SIDES), segment, weight)
        for ring, place in enumerate(along.tolist())
        for segment, weight in _blend(place, segments, rounding).items()
        if weight > 1e-9
    ]
    return _lathe(heights, radii, length, weights, caps=caps)


def balls_and_cylinders(segments: int, length: float, radius: float, taper: float = 0.0) -> Skin:
    step, sizes = length / segments, radius * tapered(np.linspace(0, 1, segments + 1), taper)
    latitude = np.linspace(0.0, np.pi, _BALL_RINGS + 2)[1:-1]
    latitude[[0, -1]] = 0.15, np.pi - 0.15
    skins = []
    for joint, size in enumerate(sizes):
        rigid = [(range(_BALL_RINGS * SIDES), min(joint, segments - 1), 1.0)]
        heights, radii = joint * step - size * np.cos(latitude), size * np.sin(latitude)
        skins.append(_lathe(heights, radii, length, rigid, caps="ROUND"))
    for segment in range(segments):
        rigid, ends = [(range(2 * SIDES), segment, 1.0)], np.array([segment, segment + 1])
        skins.append(_lathe(step * ends, _CYLINDER_SHARE * sizes[ends], length, rigid))
    return _join(skins)


def tapered(shares: Array, taper: float) -> Array:
    """The relative thickness. A positive taper narrows the end, and a negative one the start."""
    toward_tip = shares if taper > 0 else 1 - shares
    return np.asarray(np.maximum(1 - abs(taper) * toward_tip, 0.01))


def _blend(place: float, segments: int, rounding: float) -> dict[int, float]:
    """Quadratic B-spline weights, which round the joints off and leave both ends on the chain."""
    segment = min(int(place), segments - 1)
    u = place - segment
    before, after = max(1 - u / rounding, 0.0), max(1 - (1 - u) / rounding, 0.0)
    power = 1 if segment in {0, segments - 1} else 2
    before, after = before**power / 2 * (segment > 0), after**power / 2 * (segment < segments - 1)
    return {segment - 1: before, segment: 1 - before - after, segment + 1: after}


def _lathe(
    heights: Array,
    radii: Array,
    length: float,
    weights: list[tuple[range, int, float]],
    *,
    caps: str = "FLAT",
) -> Skin:
    """A surface of rings. U runs around it, and V along the whole chain."""
    angles = 2 * np.pi * np.arange(SIDES) / SIDES
    circle = np.column_stack([np.sin(angles), np.zeros(SIDES), np.cos(angles)])
    positions = radii[:, None, None] * circle + heights[:, None, None] * [0.0, 1.0, 0.0]
    ring, side = np.divmod(np.arange((len(heights) - 1) * SIDES), SIDES)
    rings, sides = (ring[:, None] + [0, 0, 1, 1]).ravel(), (side[:, None] + [0, 1, 1, 0]).ravel()
    count = 0 if caps == "NONE" else 2
    cap = np.concatenate([np.arange(SIDES)[::-1], np.arange(SIDES) + len(ring)])[: count * SIDES]
    wall_uvs = np.column_stack([sides / SIDES, np.clip(heights[rings] / length, 0.0, 1.0)])
    return Skin(
        positions.reshape(-1, 3),
        np.append(np.full(len(ring), 4), np.full(count, SIDES)),
        np.concatenate([rings * SIDES + sides % SIDES, cap]),
        np.concatenate([wall_uvs, 0.5 + 0.5 * circle[cap % SIDES][:, [0, 2]]]),
        np.append(np.ones(len(ring), dtype=bool), np.full(count, caps == "ROUND")),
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
