"""Sampled motion in the forms that engines play: linear keys, a hierarchy, skins and poses."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from ..geometry import quaternions
from ..geometry.kabsch import kabsch
from ..geometry.vectors import Array
from .transforms import Decomposer, axes_and_lengths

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
# Up to this cosine between two axes, an iteration finds the polar decomposition in a few steps.
_MODERATE_SHEAR = 0.3
# A determinant below this fraction of the cubed longest axis is too small to divide by.
_NEARLY_SINGULAR = 1e-9
# A joint gives up its stretch if that would shear a child by more than this fraction of it.
_SHEAR_PER_STRETCH = 0.25


class SampledTRS(NamedTuple):
    """Location, quaternion and scale, with a row for each sample, or one if all are constant."""

    location: Array
    rotation: Array
    scale: Array

    @classmethod
    def of(cls, matrices: Array) -> SampledTRS:
        """The nearest transforms without shear to (samples, 4, 4) matrices."""
        return _decomposed(matrices)[0]

    @property
    def matrices(self) -> Array:
        matrices = np.tile(np.eye(4), (len(self.location), 1, 1))
        matrices[:, :3, :3] = quaternions.to_matrix(self.rotation) * self.scale[:, None]
        matrices[:, :3, 3] = self.location
        return matrices

    def at(self, sample: int) -> SampledTRS:
        """One of the rows. A constant motion has the same at every sample."""
        row = min(sample, len(self.location) - 1)
        return SampledTRS(*(rows[row : row + 1] for rows in self))

    def between(self, before: Array, after: Array) -> SampledTRS:
        """The motion `before @ self @ after`, for two 3x3 matrices.

        `before` is a rotation with a uniform scale, and `after` turns axes onto axes.
        """
        size = float(np.linalg.norm(before[0]))
        rotation = self.rotation @ _product_matrix(tuple(before.flat), tuple(after.flat))
        return SampledTRS(self.location @ before.T, rotation, size * self.scale @ after**2)


def _decomposed(matrices: Array) -> tuple[SampledTRS, bool]:
    """The nearest transforms, and whether they are known to give those matrices."""
    if (matrices == matrices[0]).all():
        matrices = matrices[:1]
    axes, lengths = axes_and_lengths(matrices)
    if polar := _polar_rotation(axes, lengths):
        rotation = quaternions.continuous(quaternions.from_matrix(polar[0]))
        return SampledTRS(matrices[:, :3, 3], rotation, lengths), polar[1] < _ROUNDING_ERROR
    grid = np.arange(len(matrices), dtype=float)
    location, rotation, scale = Decomposer(grid, matrices).split(grid, matrices)
    # Exporters keep only scales whose signs are all alike, and no rotation at a length of 0.
    signs = np.where(scale < 0, -1.0, 1.0)
    mirrored = signs.prod(axis=1, keepdims=True)
    rotation = quaternions.from_matrix(rotation * (signs * mirrored)[:, None])
    scale = mirrored * np.maximum(np.abs(scale), _MIN_SCALE * np.abs(scale).max())
    return SampledTRS(location, quaternions.continuous(rotation), scale), False


@functools.lru_cache(maxsize=64)
def _product_matrix(before: tuple[float, ...], after: tuple[float, ...]) -> Array:
    """Multiplying a quaternion by two constant ones is a linear map. This is it, for rows."""
    axes = axes_and_lengths(np.reshape([before, after], (2, 3, 3)))[0]
    left, right = quaternions.from_matrix(axes)[:, None]
    return quaternions.multiply(quaternions.multiply(left, np.eye(4)), right)


def _polar_rotation(axes: Array, lengths: Array) -> tuple[Array, float] | None:
    """The nearest rotations by the Newton-Schulz iteration, and the largest cosine between axes.

    None if an axis is much sheared, mirrored, collapsed or reversed, which takes an SVD.
    """
    errors = axes.swapaxes(1, 2) @ axes - np.eye(3)
    shear = float(np.abs(errors).max())
    if not (
        shear < _MODERATE_SHEAR
        and (lengths > _MIN_VISIBLE_SIZE * lengths.max(axis=0)).all()
        and (np.einsum("sij,sij->sj", axes[1:], axes[:-1]) > -0.5).all()
        and (np.linalg.det(axes) > 0).all()
    ):
        return None
    while np.abs(errors).max() > _ROUNDING_ERROR:
        axes = axes - axes @ errors / 2
        errors = axes.swapaxes(1, 2) @ axes - np.eye(3)
    return axes, shear


class Placement(NamedTuple):
    """Where a node goes in the exported hierarchy, and its motion relative to that place."""

    has_parent: bool
    motion: SampledTRS
    world: Array
    """The world matrices that an engine will compute from that motion."""
    distortion: float
    """Their largest error, as a fraction of the node's size."""


def place_in_hierarchy(
    world: Array, parent: Array | None, max_distortion: float = MAX_DISTORTION
) -> Placement:
    """Keep a node under its parent, unless that distorts it and being a root distorts it less."""
    child = None if parent is None else place_under(world, parent)
    if child and child.distortion <= max_distortion:
        return child
    motion, is_exact = _decomposed(world)
    result = world if is_exact else motion.matrices
    root = Placement(False, motion, result, 0.0 if is_exact else _distortion(result, world))
    return child if child and child.distortion <= root.distortion else root


def place_under(world: Array, parent: Array) -> Placement:
    """The nearest that a child of this parent can come. Its origin is always in place."""
    local = inverses(parent) @ world
    # The local matrix is most exact where the parent is largest.
    largest = int(np.abs(np.linalg.det(parent)).argmax())
    fixed = local[largest : largest + 1]
    if _distortion(parent @ fixed, world) < _ROUNDING_ERROR:
        local = fixed
    motion, is_exact = _decomposed(local)
    result = parent @ (local if is_exact else motion.matrices)
    return Placement(True, motion, result, _distortion(result, world))


def place_joint(
    world: Array, parent: Array, children: list[Array], *, needs_scale: bool
) -> Placement:
    """Like `place_under`, but with an even scale if its own would distort the children.

    In an engine a joint always inherits its parent's scale, whereas a bone need not.
    """
    placement = place_under(world, parent)
    lengths = axes_and_lengths(placement.world)[1]
    sizes = lengths.mean(axis=1, keepdims=True)
    is_collapsed = sizes < _MIN_VISIBLE_SIZE * max(float(sizes.max()), 1.0)
    stretch = float(np.ptp(lengths, axis=1).max() / max(float(sizes.max()), 1e-30))
    if not children or (stretch < MAX_DISTORTION and not is_collapsed.any()):
        return placement
    worst = max(place_under(child, placement.world).distortion for child in children)
    if worst <= max(MAX_DISTORTION, needs_scale * _SHEAR_PER_STRETCH * stretch):
        return placement
    location, rotation, scale = SampledTRS.of(world)
    even = np.abs(scale).mean(axis=1, keepdims=True) if needs_scale else np.ones((len(scale), 1))
    return place_under(SampledTRS(location, rotation, np.sign(scale) * even).matrices, parent)


def inverses(matrices: Array) -> Array:
    """Pseudo-inverses of affine matrices: an axis that is scaled to zero stays zero."""
    axes = matrices[:, :3, :3]
    is_regular = np.abs(np.linalg.det(axes)) > _NEARLY_SINGULAR * np.abs(axes).max(axis=(1, 2)) ** 3
    result = np.tile(np.eye(4), (len(matrices), 1, 1))
    result[:, :3, :3] = np.linalg.inv(axes) if is_regular.all() else np.linalg.pinv(axes)
    result[:, :3, 3:] = -result[:, :3, :3] @ matrices[:, :3, 3:]
    return result


def _distortion(result: Array, wanted: Array) -> float:
    result, wanted = np.broadcast_arrays(result, wanted)
    sizes = np.linalg.norm(wanted[:, :3, :3], axis=1).max(axis=1)
    errors = np.abs(result - wanted)[:, :3].max(axis=1)
    rounding = _LOCATION_ROUNDING * np.abs(wanted[:, :3, 3]).max(axis=1)
    errors[:, 3] = np.maximum(errors[:, 3] - rounding, 0)
    shown = np.maximum(sizes, np.linalg.norm(result[:, :3, :3], axis=1).max(axis=1))
    errors[:, :3] *= (shown > _MIN_VISIBLE_SIZE * sizes.max())[:, None]
    return float(errors.max() / max(sizes.max(), 1e-30))


def changing(rows: Array) -> Array:
    """Which rows need a key: the first, the last, and each that differs from a neighbour."""
    noise = _STEP_NOISE * max(float(np.abs(rows).max()), 1e-30)
    moves = np.abs(np.diff(rows, axis=0)).max(axis=1, initial=0.0) > noise
    return np.asarray(np.append(True, moves) | np.append(moves, True))


def is_still(rows: Array) -> bool:
    return bool(np.ptp(rows, axis=0).max() <= _CLIP_NOISE * max(float(np.abs(rows).max()), 1e-30))


def key_poses(frames: Array, shapes: Array, tolerance: float, clips: list[slice]) -> list[int]:
    """The indices of a few shapes whose linear interpolation is within tolerance of all.

    This is the Ramer-Douglas-Peucker algorithm on each clip, with errors measured at equal frames.
    """
    pending = [(samples.start, samples.stop - 1) for samples in clips]
    kept = {end for ends in pending for end in ends}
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
