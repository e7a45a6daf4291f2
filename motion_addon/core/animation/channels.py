"""From world matrices back to an object's own location, rotation and scale channels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import MotionError
from ..geometry import rotation_modes
from ..geometry.vectors import Array, index_before
from ..jobs import Job
from .fitting import fit, scale_tolerance, travel_tolerance
from .layers import TOLERANCE, Mix, unmix
from .track import Track
from .transforms import MATRIX_CHANNELS, Decomposer, as_matrices, shear

_MAX_SHEAR = 2e-3


@dataclass(frozen=True)
class ChannelFit:
    track: Track
    columns: tuple[slice, slice, slice]
    """Where location, rotation and scale are in the track."""
    changed: tuple[bool, ...]
    """Whether each differs from what the object's channels already do."""


def fit_channels(
    samples: Track, mixes: Sequence[Mix], mode: str, own_rotation: Array, own_scale: Array
) -> Job[ChannelFit]:
    """Channels that give the sampled world motion once the layers in `mixes` are mixed in again.

    The sampled matrices are, in order: the world's, the parent's, the present channels', the delta
    location and rotation's, the delta scale's, and one for each layer. `own_rotation` and
    `own_scale` are the present channels at the first frame.
    """

    def matrices(frames: Array) -> tuple[Array, Array]:
        """The matrices of the wanted channels, and of the present ones."""
        rows = samples(frames).reshape(len(frames), -1, MATRIX_CHANNELS)
        world, parent, present, delta, delta_scale, *offsets = map(
            as_matrices, np.swapaxes(rows, 0, 1)
        )
        for mix, offset in reversed(list(zip(mixes, offsets, strict=True))):
            world = unmix(mix, world, offset)
        basis = np.linalg.pinv(parent) @ world
        # Under a collapsed parent any channels serve, so the present ones stay.
        collapsed = np.linalg.matrix_rank(parent[:, :3, :3]) < 3
        basis[collapsed] = present[collapsed]
        return _without_delta(basis, delta, delta_scale), _without_delta(
            present, delta, delta_scale
        )

    grid = samples.grid
    wanted, present = matrices(grid)
    # Shear is judged at the keys alone, since interpolating matrices across a sudden turn shears.
    wanted_at_keys, _ = matrices(samples.frames)
    if shear(wanted_at_keys) > _MAX_SHEAR:
        raise MotionError(
            "Keys cannot hold this motion, since an unevenly scaled parent shears it. "
            "Apply the parent's scale, set Inherit Scale to Aligned on bones, or keep the effect."
        )
    signs = np.where(own_scale < 0, -1.0, 1.0)
    decomposer = Decomposer(grid, wanted, signs)
    new = decomposer.split(grid, wanted)
    old = Decomposer(grid, present, signs).split(grid, present)
    rotations = rotation_modes.encode_path(mode, new.rotation, own_rotation)

    def motion(frames: Array) -> Array:
        basis, _ = matrices(frames)
        parts = decomposer.split(frames, basis)
        near = rotations[index_before(grid, frames)]
        rotation = rotation_modes.encode(mode, parts.rotation, near)
        return np.hstack([parts.location, rotation, parts.scale])

    allowed = (
        np.maximum(travel_tolerance(new.location, TOLERANCE), samples.tolerance[3]),
        np.full(len(own_rotation), TOLERANCE),
        scale_tolerance(new.scale, TOLERANCE),
    )
    track = yield from fit(motion, samples.frames, lambda _: np.concatenate(allowed))
    changed = tuple(
        bool(np.any(np.abs(a - b) > limit[:3]))
        for a, b, limit in zip(new, old, allowed, strict=True)
    )
    scale_start = 3 + len(own_rotation)
    columns = slice(0, 3), slice(3, scale_start), slice(scale_start, scale_start + 3)
    return ChannelFit(track, columns, changed)


def fit_local_channels(
    samples: Track, index: int, mode: str, own_rotation: Array, own_scale: Array
) -> Job[ChannelFit]:
    """As `fit_channels`, for the bone of this index, with no parent, deltas or layers.

    `samples` has two matrices for each bone: that of the wanted channels, then that of the present.
    """
    start = 2 * MATRIX_CHANNELS * index

    def laid_out(values: Array, filler: Array) -> Array:
        wanted, present = np.split(values[..., start : start + 2 * MATRIX_CHANNELS], 2, axis=-1)
        filler = np.broadcast_to(filler, wanted.shape)
        return np.concatenate([wanted, filler, present, filler, filler], axis=-1)

    identity = np.eye(4)[:3].ravel()
    controls = laid_out(samples.controls, identity)
    last = laid_out(samples.last, identity)
    track = Track(samples.frames, controls, last, laid_out(samples.tolerance, np.ones(1)))
    return fit_channels(track, [], mode, own_rotation, own_scale)


def _without_delta(basis: Array, delta: Array, delta_scale: Array) -> Array:
    plain = basis @ np.linalg.pinv(delta_scale)
    plain[:, :3, :3] = np.swapaxes(delta[:, :3, :3], 1, 2) @ plain[:, :3, :3]
    plain[:, :3, 3] -= delta[:, :3, 3]
    return np.asarray(plain)
