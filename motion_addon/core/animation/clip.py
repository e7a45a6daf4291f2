"""Sampled motion in the forms that engines play: linear keys, a hierarchy, skins and poses."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry import quaternions
from ..geometry.vectors import Array
from .transforms import Decomposer

# As a share of an object's own size.
MAX_DISTORTION, _ROUNDING, _MIN_SCALE = 3e-4, 5e-6, 1e-7


class SampledTRS(NamedTuple):
    """Each has a row for every sample, or one for all."""

    location: Array
    rotation: Array
    scale: Array

    @classmethod
    def of(cls, matrices: Array) -> SampledTRS:
        """The nearest without shear."""
        if np.ptp(matrices, axis=0).max() == 0:
            matrices = matrices[:1]
        grid = np.arange(len(matrices), dtype=float)
        location, rotation, scale = Decomposer(grid, matrices).split(grid, matrices)
        # Exporters keep only scales whose signs are all alike, and no rotation at a length of 0.
        signs = np.where(scale < 0, -1.0, 1.0)
        mirrored = signs.prod(axis=1, keepdims=True)
        rotation = rotation * (signs * mirrored)[:, None]
        scale = mirrored * np.maximum(np.abs(scale), _MIN_SCALE * np.abs(scale).max())
        return cls(location, quaternions.continuous(quaternions.from_matrix(rotation)), scale)

    @property
    def matrices(self) -> Array:
        matrices = np.tile(np.eye(4), (len(self.location), 1, 1))
        matrices[:, :3, :3] = quaternions.to_matrix(self.rotation) * self.scale[:, None]
        matrices[:, :3, 3] = self.location
        return matrices


class Hanging(NamedTuple):
    """A node under its parent, or under none."""

    has_parent: bool
    motion: SampledTRS
    world: Array
    """As an engine will have it."""
    distortion: float


def hang(world: Array, parent: Array | None, *, only_fixed: bool = False) -> Hanging:
    """It keeps its parent, unless only going without one gives its true shape.

    With `only_fixed`, it also goes without one on which it would move.
    """
    options = []
    if parent is not None:
        fixed = SampledTRS.of(_where_largest(inverses(parent) @ world, parent))
        result = parent @ fixed.matrices
        if (distortion := _distortion(result, world)) < _ROUNDING:
            return Hanging(True, fixed, result, distortion)
        parent = None if only_fixed else parent
    for above in [np.eye(4)[None]] if parent is None else [parent, np.eye(4)[None]]:
        motion = SampledTRS.of(inverses(above) @ world)
        result = above @ motion.matrices
        options.append(Hanging(above is parent, motion, result, _distortion(result, world)))
        if options[-1].distortion <= MAX_DISTORTION:
            break
    return min(options, key=lambda option: option.distortion)


def _where_largest(matrices: Array, sized: Array) -> Array:
    index = int(np.abs(np.linalg.det(sized)).argmax())
    return matrices[index : index + 1]


def inverses(matrices: Array) -> Array:
    """What has collapsed to nothing stays so."""
    result = np.tile(np.eye(4), (len(matrices), 1, 1))
    result[:, :3, :3] = np.linalg.pinv(matrices[:, :3, :3])
    result[:, :3, 3:] = -result[:, :3, :3] @ matrices[:, :3, 3:]
    return result


def _distortion(result: Array, wanted: Array) -> float:
    result, wanted = np.broadcast_arrays(result, wanted)
    sizes = np.linalg.norm(wanted[:, :3, :3], axis=1).max(axis=1)
    errors = np.abs(result - wanted)[:, :3].max(axis=1)
    # Float32 blurs a place in proportion to its distance, and what is tiny shows no shape.
    errors[:, 3] = np.maximum(errors[:, 3] - 2e-6 * np.abs(wanted[:, :3, 3]).max(axis=1), 0)
    errors[:, :3] *= (sizes > 2e-3 * sizes.max())[:, None]
    return float(errors.max() / max(sizes.max(), 1e-30))


def changing(rows: Array) -> Array:
    """Which rows need a key: both ends, and all but those within a standstill."""
    noise = 2e-7 * max(float(np.abs(rows).max()), 1e-30)
    moves = np.abs(np.diff(rows, axis=0)).max(axis=1, initial=0.0) > noise
    return np.asarray(np.append(True, moves) | np.append(moves, True))


def is_still(rows: Array) -> bool:
    return bool(np.ptp(rows, axis=0).max() <= 1e-6 * max(float(np.abs(rows).max()), 1e-30))


def key_poses(frames: Array, shapes: Array, tolerance: float) -> list[int]:
    """Few of the shapes, between which straight lines come within tolerance of all."""
    kept, spans = {0, len(frames) - 1}, [(0, len(frames) - 1)]
    for first, last in spans:
        if last - first < 2:
            continue
        shares = (frames[first:last] - frames[first]) / (frames[last] - frames[first])
        start, change = shapes[first], shapes[last] - shapes[first]
        errors = [
            np.abs(start + s * change - shapes[first + i]).max() for i, s in enumerate(shares)
        ]
        if max(errors) > tolerance:
            kept.add(worst := first + int(np.argmax(errors)))
            spans += [(first, worst), (worst, last)]
    return sorted(kept)


def rigid_fits(rest: Array, moved: Array) -> Array:
    """For each frame's points, the matrix that carries `rest` there without shear."""
    middle, middles = rest.mean(axis=0), moved.mean(axis=1)
    spread = (moved - middles[:, None]).swapaxes(1, 2) @ (rest - middle)
    u, stretch, vt = np.linalg.svd(spread)
    u[:, :, 2] *= np.linalg.det(u @ vt)[:, None]
    scale = stretch.sum(axis=1) / max(float(((rest - middle) ** 2).sum()), 1e-30)
    matrices = np.tile(np.eye(4), (len(moved), 1, 1))
    matrices[:, :3, :3] = u @ vt * scale[:, None, None] if len(rest) > 2 else np.eye(3)
    matrices[:, :3, 3] = middles - matrices[:, :3, :3] @ middle
    return matrices
