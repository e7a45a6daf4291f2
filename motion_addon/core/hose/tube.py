"""Skins for a straight chain that runs along +Y from the origin."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array, dot, norm, unit

SIDES = 16
_BALL_RINGS = 8
_DOME_RINGS = 4
# Radians from the pole of a ball or a dome to its last ring, which one face closes.
_POLE_ANGLE = 0.15
# A cylinder's radius, as a fraction of the balls'.
_CYLINDER_RADIUS = 0.6
SHARP_ANGLE = 0.9
"""A cross-section has a corner where it turns by more than this many radians."""
# The points on each of a strap's round edges.
_EDGE_POINTS = 7


class Section(NamedTuple):
    """A cross-section: X and Z of each point, in radii. It runs from +Z toward +X."""

    points: tuple[tuple[float, ...], ...]
    is_closed: bool = True

    @classmethod
    def of(cls, points: Array, *, is_closed: bool = True) -> Section:
        """From points that may run either way round."""
        x, z = points.T
        if x @ np.roll(z, -1) > z @ np.roll(x, -1):
            points = np.roll(points[::-1], int(is_closed), axis=0)
        return cls(tuple(map(tuple, points.tolist())), is_closed)

    def edges(self) -> Array:
        points = np.array(self.points)
        return np.diff(np.vstack([points, points[: self.is_closed]]), axis=0)

    @property
    def has_corners(self) -> bool:
        directions = unit(self.edges())
        cosines = dot(directions, np.roll(directions, 1, axis=0))[int(not self.is_closed) :]
        return bool(np.any(cosines < np.cos(SHARP_ANGLE)))


def _circle(angles: Array) -> Array:
    return np.column_stack([np.sin(angles), np.cos(angles)])


CIRCLE = Section.of(_circle(2 * np.pi * np.arange(SIDES) / SIDES))


def strap_section(width: float) -> Section:
    """Two flat sides with round edges, `width` times as wide as it is thick."""
    half = max(width - 1, 1e-3)
    edge = _circle(np.linspace(0.0, np.pi, _EDGE_POINTS)) + np.array([half, 0.0])
    # A point just inside each edge keeps the smooth shading of the sides flat.
    inset = max(half - 0.2, half / 2)
    side = np.vstack([[inset, 1.0], edge, [inset, -1.0]])
    return Section.of(np.vstack([side, -side]))


class Weight(NamedTuple):
    """How strongly a segment moves some vertices."""

    vertices: range
    segment: int
    weight: float


class PartSize(NamedTuple):
    """How many elements one ball, cylinder or link has."""

    vertices: int
    faces: int
    corners: int


@dataclass(frozen=True)
class Skin:
    positions: Array
    face_sizes: Array
    corners: Array
    """The vertex at each face corner."""
    uvs: Array
    smooth: Array
    weights: list[Weight]


def smooth_tube(
    segments: int,
    length: float,
    radius: float,
    *,
    taper: float = 0.0,
    caps: str = "FLAT",
    rounding: float = 1.0,
    section: Section = CIRCLE,
) -> Skin:
    """`rounding` is how many segments to each side a joint is rounded off over."""
    sides = len(section.points)
    caps = caps if section.is_closed else "NONE"
    rings_per_segment = int(np.clip(96 // segments, 2, 8))
    inside = np.arange(rings_per_segment) / rings_per_segment
    if rounding < 0.5:
        inside = np.array([0.0, rounding / 2, rounding, 1 - rounding, 1 - rounding / 2])
    along = np.append(np.arange(segments)[:, None] + inside, segments)
    heights = along * length / segments
    radii = radius * tapered(along / segments, taper)
    if caps == "ROUND":
        angles = np.linspace(0.0, np.pi / 2 - _POLE_ANGLE, _DOME_RINGS + 1)[1:]
        rise, narrow = np.sin(angles), np.cos(angles)
        heights = np.concatenate([-radii[0] * rise[::-1], heights, length + radii[-1] * rise])
        radii = np.concatenate([radii[0] * narrow[::-1], radii, radii[-1] * narrow])
        along = np.pad(along, _DOME_RINGS, mode="edge")
    weights = []
    for ring, place in enumerate(along.tolist()):
        vertices = range(ring * sides, (ring + 1) * sides)
        for segment, weight in _segment_weights(place, segments, rounding).items():
            if weight > 1e-9:
                weights.append(Weight(vertices, segment, weight))
    return _lathe(heights, radii, length, weights, caps=caps, section=section)


def balls_and_cylinders(segments: int, length: float, radius: float, taper: float = 0.0) -> Skin:
    step = length / segments
    sizes = radius * tapered(np.linspace(0, 1, segments + 1), taper)
    latitude = np.linspace(0.0, np.pi, _BALL_RINGS + 2)[1:-1]
    latitude[[0, -1]] = _POLE_ANGLE, np.pi - _POLE_ANGLE
    skins = []
    for joint, size in enumerate(sizes):
        rigid = [Weight(range(_BALL_RINGS * SIDES), min(joint, segments - 1), 1.0)]
        heights = joint * step - size * np.cos(latitude)
        radii = size * np.sin(latitude)
        skins.append(_lathe(heights, radii, length, rigid, caps="ROUND"))
    for segment in range(segments):
        rigid = [Weight(range(2 * SIDES), segment, 1.0)]
        ends = np.array([segment, segment + 1])
        skins.append(_lathe(step * ends, _CYLINDER_RADIUS * sizes[ends], length, rigid))
    return _join(skins)


def ball_and_cylinder_sizes() -> tuple[PartSize, PartSize]:
    """`balls_and_cylinders` has all its balls first, and then all its cylinders."""
    ball, cylinder = (
        PartSize(rings * SIDES, (rings - 1) * SIDES + 2, (4 * (rings - 1) + 2) * SIDES)
        for rings in (_BALL_RINGS, 2)
    )
    return ball, cylinder


def tapered(fractions: Array, taper: float) -> Array:
    """The relative thickness. A positive taper narrows the end, and a negative one the start."""
    toward_tip = fractions if taper > 0 else 1 - fractions
    return np.asarray(np.maximum(1 - abs(taper) * toward_tip, 0.01))


def _segment_weights(place: float, segments: int, rounding: float) -> dict[int, float]:
    """Quadratic B-spline weights, which round the joints off and leave both ends on the chain."""
    segment = min(int(place), segments - 1)
    u = place - segment
    is_first, is_last = segment == 0, segment == segments - 1
    power = 1 if is_first or is_last else 2
    before = 0.0 if is_first else max(1 - u / rounding, 0.0) ** power / 2
    after = 0.0 if is_last else max(1 - (1 - u) / rounding, 0.0) ** power / 2
    return {segment - 1: before, segment: 1 - before - after, segment + 1: after}


def _lathe(
    heights: Array,
    radii: Array,
    length: float,
    weights: list[Weight],
    *,
    caps: str = "FLAT",
    section: Section = CIRCLE,
) -> Skin:
    """The section, scaled by each radius along Y. U runs around it, and V along the whole chain."""
    flat = np.array(section.points)
    outline, sides = np.insert(flat, 1, 0.0, axis=1), len(flat)
    around = np.append(0.0, norm(section.edges()).cumsum())
    positions = radii[:, None, None] * outline + heights[:, None, None] * [0.0, 1.0, 0.0]
    ring, side = np.divmod(np.arange((len(heights) - 1) * (len(around) - 1)), len(around) - 1)
    quads = len(ring)
    corner_rings = (ring[:, None] + [0, 0, 1, 1]).ravel()
    corner_sides = (side[:, None] + [0, 1, 1, 0]).ravel()
    wall_corners = corner_rings * sides + corner_sides % sides
    wall_v = np.clip(heights[corner_rings] / length, 0.0, 1.0)
    wall_uvs = np.column_stack([around[corner_sides] / around[-1], wall_v])
    cap_count = 0 if caps == "NONE" else 2
    both_caps = np.concatenate([np.arange(sides)[::-1], np.arange(sides) + quads])
    cap_corners = both_caps[: cap_count * sides]
    cap_uvs = 0.5 + 0.5 * flat[cap_corners % sides] / np.abs(flat).max()
    return Skin(
        positions=positions.reshape(-1, 3),
        face_sizes=np.append(np.full(quads, 4), np.full(cap_count, sides)),
        corners=np.concatenate([wall_corners, cap_corners]),
        uvs=np.concatenate([wall_uvs, cap_uvs]),
        smooth=np.append(np.ones(quads, dtype=bool), np.full(cap_count, caps == "ROUND")),
        weights=weights,
    )


def _join(skins: list[Skin]) -> Skin:
    corners, weights = [], []
    start = 0
    for skin in skins:
        corners.append(skin.corners + start)
        for vertices, segment, weight in skin.weights:
            shifted = range(vertices.start + start, vertices.stop + start)
            weights.append(Weight(shifted, segment, weight))
        start += len(skin.positions)
    return Skin(
        positions=np.concatenate([skin.positions for skin in skins]),
        face_sizes=np.concatenate([skin.face_sizes for skin in skins]),
        corners=np.concatenate(corners),
        uvs=np.concatenate([skin.uvs for skin in skins]),
        smooth=np.concatenate([skin.smooth for skin in skins]),
        weights=weights,
    )
