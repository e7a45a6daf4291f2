"""Small meshes: a card, and the shapes of particles."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .vectors import Array

_CORNER_STEPS = 6
_RING_STEPS = 48
# The material slots of a card.
FRONT, BACK, EDGE = range(3)


class MeshArrays(NamedTuple):
    positions: Array
    face_sizes: Array
    corners: Array
    uvs: Array
    """For each corner."""
    materials: Array
    """For each face."""


def card(width: float, length: float, thickness: float, radius: float) -> MeshArrays:
    """Its front faces up. Its back reads the right way round once it is turned about Y."""
    size = np.array([width, length])
    radius = min(radius, 0.499 * size.min())
    steps = _CORNER_STEPS if radius else 0
    angles = (np.arange(4)[:, None] + np.linspace(0.0, 1.0, steps + 1)).ravel() * np.pi / 2
    signs = np.repeat([[1, 1], [-1, 1], [-1, -1], [1, -1]], steps + 1, axis=0)
    outline = signs * (size / 2 - radius) + radius * _circle(angles)
    count = len(outline)
    top, following = np.arange(count), np.roll(np.arange(count), -1)
    rim = np.column_stack([top, top + count, following + count, following]).ravel()
    corners = np.concatenate([top, top[::-1] + count, rim])
    heights = np.repeat([thickness / 2, -thickness / 2], count)
    positions = np.column_stack([np.tile(outline, (2, 1)), heights])
    uvs = 0.5 + positions[corners, :2] / size
    uvs[count : 2 * count, 0] = 1 - uvs[count : 2 * count, 0]
    face_sizes = np.append([count, count], np.full(count, 4))
    materials = np.append([FRONT, BACK], np.full(count, EDGE))
    return MeshArrays(positions, face_sizes, corners, uvs, materials)


def spark(size: float) -> MeshArrays:
    """A needle along Z, thickest near its tip."""
    waist = np.column_stack([0.07 * _circle(np.arange(4) * np.pi / 2), np.full(4, 0.3)])
    tip, tail = 4, 5
    faces = []
    for corner in range(4):
        following = (corner + 1) % 4
        faces += [[corner, following, tip], [following, corner, tail]]
    return _with_planar_uvs(
        size * np.vstack([waist, [0, 0, 0.5], [0, 0, -0.5]]), np.array(faces), size
    )


def confetti(size: float) -> MeshArrays:
    outline = [[0.5, 0.3, 0.0], [-0.5, 0.3, 0.0], [-0.5, -0.3, 0.0], [0.5, -0.3, 0.0]]
    return _with_planar_uvs(size * np.array(outline), np.arange(4)[None], size)


def ring(size: float) -> MeshArrays:
    """A thin band with a ridge, so that it shows above the surface that it lies on."""
    around = _circle(np.arange(_RING_STEPS) * 2 * np.pi / _RING_STEPS)
    section = (0.5, 0.0), (0.475, 0.012), (0.45, 0.0)
    positions = np.vstack(
        [np.column_stack([r * around, np.full(len(around), z)]) for r, z in section]
    )
    here, following = np.arange(_RING_STEPS), np.roll(np.arange(_RING_STEPS), -1)
    band = np.column_stack([here, following, following + _RING_STEPS, here + _RING_STEPS])
    return _with_planar_uvs(size * positions, np.vstack([band, band + _RING_STEPS]), size)


def _with_planar_uvs(positions: Array, faces: Array, size: float) -> MeshArrays:
    corners, face_sizes = faces.ravel(), np.full(len(faces), faces.shape[1])
    uvs = 0.5 + positions[corners, :2] / size
    return MeshArrays(positions, face_sizes, corners, uvs, np.zeros(len(faces)))


def _circle(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles)])
