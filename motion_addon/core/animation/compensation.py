"""Correct a layer for what the layers of its object's parents already do to the object.

A layer L is planned for the pose A that the object has without the effect. With its parents moved,
the object has the pose B instead. The layer that shows the same result from there is L A B^-1,
taken separately for location, rotation and scale, as Blender mixes a layer in world space.
"""

from __future__ import annotations

import numpy as np

from ..geometry import quaternions
from ..geometry.vectors import Array, index_before, unit
from ..jobs import Job
from .compression import LoopedLayer
from .fitting import fit, merge_cuts
from .layers import LOCATION, ROTATION, SCALE, Layer, Mix, layer_tolerance
from .track import Track
from .transforms import as_matrices, axes_and_lengths

# An axis that is shorter than this has no direction, and no ratio to another.
_COLLAPSED = 1e-12


def compensated(layer: Layer, alone: Track, carried: Track) -> Job[Layer]:
    """`alone` and `carried` are the world matrices A and B, over all the frames that matter."""
    offsets = layer if isinstance(layer, LoopedLayer) else layer.track
    grid = carried.grid
    turns_on_grid = quaternions.continuous(
        _turns_and_ratios(as_matrices(alone(grid)), as_matrices(carried(grid)))[0]
    )

    def motion(frames: Array) -> Array:
        planned, actual = as_matrices(alone(frames)), as_matrices(carried(frames))
        rows = offsets(frames)
        if layer.mix is Mix.LOCAL:
            rows = _in_world_space(rows, planned)
        turns, ratios = _turns_and_ratios(planned, actual)
        turns = quaternions.nearest_sign(turns, turns_on_grid[index_before(grid, frames)])
        rows[:, LOCATION] += planned[:, :3, 3] - actual[:, :3, 3]
        rows[:, ROTATION] = quaternions.multiply(rows[:, ROTATION], turns)
        rows[:, SCALE] *= ratios
        return rows

    cuts = merge_cuts(carried.frames, layer.track.frames)
    end = layer.track.frames[-1] if layer.end is None else layer.end
    return Layer(Mix.WORLD, (yield from fit(motion, cuts, layer_tolerance)), end=end)


def _turns_and_ratios(planned: Array, actual: Array) -> tuple[Array, Array]:
    """The quaternions and the factors of scale that take the actual axes to the planned ones."""
    planned_axes, planned_lengths = axes_and_lengths(planned)
    actual_axes, actual_lengths = axes_and_lengths(actual)
    has_size = np.minimum(planned_lengths, actual_lengths) > _COLLAPSED
    # The nearest rotation, by the Kabsch method. The hint decides where the axes do not.
    u, _, vt = np.linalg.svd(planned_axes @ actual_axes.swapaxes(1, 2) + 1e-9 * np.eye(3))
    u[:, :, 2] *= np.linalg.det(u @ vt)[:, None]
    ratios = np.where(has_size, planned_lengths / np.maximum(actual_lengths, _COLLAPSED), 1.0)
    return unit(quaternions.from_matrix(u @ vt)), ratios


def _in_world_space(rows: Array, matrices: Array) -> Array:
    """Offsets along the object's own axes, as offsets along the world's."""
    axes, _ = axes_and_lengths(matrices)
    handedness = np.sign(np.linalg.det(axes))[:, None]
    rows[:, LOCATION] = (matrices[:, :3, :3] @ rows[:, LOCATION, None])[..., 0]
    # Rotating a quaternion's vector part rotates its axis.
    rows[:, ROTATION][:, 1:] = handedness * (axes @ rows[:, ROTATION][:, 1:, None])[..., 0]
    return rows
