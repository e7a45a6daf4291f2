"""Sampled motion in the forms that engines play: linear keys, a hierarchy, skins and poses."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry import quaternions
from ..geometry.kabsch import kabsch
from ..geometry.vectors import Array
from .transforms import Decomposer

# These three are fractions of an object's own size.
MAX_DISTORTION = 3e-4
_ROUNDING_ERROR = 5e-6
_MIN_SCALE = 1e-7
# Float32 rounds a location by up to this fraction of its distance from the origin.
_LOCATION_ROUNDING = 2e-6
# Below this fraction of its largest size, an object is too small for its shape to show.
_MIN_VISIBLE_SIZE = 2e-3
# A channel is at rest if it changes by less than these fractions of its largest value, from one
# sample to the next or over the whole clip.
_STEP_NOISE = 2e-7
_CLIP_NOISE = 1e-6


class SampledTRS(NamedTuple):
    """Location, quaternion and scale, with a row for each sample, or one if all are constant."""

    location: Array
    rotation: Array
    scale: Array

    @classmethod
    def of(cls, matrices: Array) -> SampledTRS:
        """The nearest transforms without shear to (samples, 4, 4) matrices."""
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


class Placement(NamedTuple):
    """Where a node goes in the exported hierarchy, and its motion relative to that place."""

    has_parent: bool
    motion: SampledTRS
    world: Array
    """The world matrices that an engine will compute from that motion."""
    distortion: float
    """Their largest error, as a fraction of the node's size."""


def place_in_hierarchy(
    world: Array, parent: Array | None, *, only_fixed: bool = False
) -> Placement:
    """Keep a node under its parent, unless that distorts it and being a root distorts it less.

    With `only_fixed`, it also becomes a root if it would move relative to its parent.
    """
    options = []
    if parent is not None:
        # The local matrix is most exact where the parent is largest.
        largest = int(np.abs(np.linalg.det(parent)).argmax())
        local = inverses(parent) @ world
        fixed = _under(parent, local[largest : largest + 1], world, has_parent=True)
        if fixed.distortion < _ROUNDING_ERROR:
            return fixed
        if not only_fixed:
            moving = _under(parent, local, world, has_parent=True)
            if moving.distortion <= MAX_DISTORTION:
                return moving
            options.append(moving)
    identity = np.eye(4)[None]
    options.append(_under(identity, inverses(identity) @ world, world, has_parent=False))
    return min(options, key=lambda option: option.distortion)


def _under(parent: Array, local: Array, world: Array, *, has_parent: bool) -> Placement:
    motion = SampledTRS.of(local)
    result = parent @ motion.matrices
    return Placement(has_parent, motion, result, _distortion(result, world))


def inverses(matrices: Array) -> Array:
    """Pseudo-inverses of affine matrices: an axis that is scaled to zero stays zero."""
    result = np.tile(np.eye(4), (len(matrices), 1, 1))
    result[:, :3, :3] = np.linalg.pinv(matrices[:, :3, :3])
    result[:, :3, 3:] = -result[:, :3, :3] @ matrices[:, :3, 3:]
    return result


def _distortion(result: Array, wanted: Array) -> float:
    result, wanted = np.broadcast_arrays(result, wanted)
    sizes = np.linalg.norm(wanted[:, :3, :3], axis=1).max(axis=1)
    errors = np.abs(result - wanted)[:, :3].max(axis=1)
    rounding = _LOCATION_ROUNDING * np.abs(wanted[:, :3, 3]).max(axis=1)
    errors[:, 3] = np.maximum(errors[:, 3] - rounding, 0)
    errors[:, :3] *= (sizes > _MIN_VISIBLE_SIZE * sizes.max())[:, None]
    return float(errors.max() / max(sizes.max(), 1e-30))


def changing(rows: Array) -> Array:
    """Which rows need a key: the first, the last, and each that differs from a neighbour."""
    noise = _STEP_NOISE * max(float(np.abs(rows).max()), 1e-30)
    moves = np.abs(np.diff(rows, axis=0)).max(axis=1, initial=0.0) > noise
    return np.asarray(np.append(True, moves) | np.append(moves, True))


def is_still(rows: Array) -> bool:
    return bool(np.ptp(rows, axis=0).max() <= _CLIP_NOISE * max(float(np.abs(rows).max()), 1e-30))


def key_poses(frames: Array, shapes: Array, tolerance: float) -> list[int]:
    """The indices of a few shapes whose linear interpolation is within tolerance of all.

    This is the Ramer-Douglas-Peucker algorithm, with the error measured at equal frames.
    """
    kept = {0, len(frames) - 1}
    pending = [(0, len(frames) - 1)]
    while pending:
        first, last = pending.pop()
        if last - first < 2:
            continue
        fractions = (frames[first:last] - frames[first]) / (frames[last] - frames[first])
        start, change = shapes[first], shapes[last] - shapes[first]
        errors = [
            np.abs(start + fraction * change - shape).max()
            for fraction, shape in zip(fractions, shapes[first:last], strict=True)
        ]
        if max(errors) > tolerance:
            worst = first + int(np.argmax(errors))
            kept.add(worst)
            pending += [(first, worst), (worst, last)]
    return sorted(kept)


def rigid_fits(rest: Array, moved: Array) -> Array:
    """For each frame, the 4x4 matrix that best maps `rest` onto `moved` with a uniform scale.

    `rest` is (points, 3), and `moved` is (frames, points, 3). One or two points are only moved.
    """
    fit = kabsch(rest, moved)
    matrices = np.tile(np.eye(4), (len(moved), 1, 1))
    if len(rest) > 2:
        spread = float(((rest - fit.rest_centre) ** 2).sum())
        scale = fit.singular_values.sum(axis=1) / max(spread, 1e-30)
        matrices[:, :3, :3] = fit.rotation * scale[:, None, None]
    matrices[:, :3, 3] = fit.moved_centre - matrices[:, :3, :3] @ fit.rest_centre
    return matrices
