"""A moving coordinate frame, such as that of a parent or of a curve object."""

from __future__ import annotations

import numpy as np

from ..geometry import quaternions
from ..geometry.vectors import Array, index_before
from .track import Track
from .transforms import MATRIX_CHANNELS, Decomposer, as_matrices


class MovingFrame:
    def __init__(self, world: Track) -> None:
        self.world = world
        self._grid = world.grid
        matrices = as_matrices(world(self._grid))
        self._decomposer = Decomposer(self._grid, matrices)
        rotations = self._decomposer.split(self._grid, matrices).rotation
        self._turns = quaternions.continuous(quaternions.from_matrix(rotations))

    @property
    def only_slides(self) -> bool:
        """Whether it moves without turning or scaling."""
        linear = np.arange(MATRIX_CHANNELS) % 4 < 3
        change = np.ptp(self.world.controls, axis=(0, 1))
        return bool(np.all(change[linear] <= self.world.tolerance[linear]))

    def distorts(self, since: float) -> bool:
        """Whether it does more than move, turn and scale evenly."""
        matrices, _ = self.since(np.array([since]), self._grid)
        stretches = np.linalg.svd(matrices[:, :3, :3], compute_uv=False)
        return bool(np.any(stretches[:, 2] < 0.999 * stretches[:, 0]))

    def since(self, earlier: Array, frames: Array) -> tuple[Array, Array]:
        """The motion from each earlier frame to each frame, as matrices and as quaternions.

        The quaternions are continuous in time, with no jump in sign.
        """
        old_matrices, old_turns = self._at(earlier)
        matrices, turns = self._at(frames)
        relative_turns = quaternions.multiply(turns, quaternions.inverse(old_turns))
        return matrices @ np.linalg.pinv(old_matrices), relative_turns

    def _at(self, frames: Array) -> tuple[Array, Array]:
        matrices = as_matrices(self.world(frames))
        turns = quaternions.from_matrix(self._decomposer.split(frames, matrices).rotation)
        near = self._turns[index_before(self._grid, frames)]
        return matrices, quaternions.nearest_sign(turns, near)


def carry(matrices: Array, points: Array) -> Array:
    """Transform one point by each 4x4 matrix, or each point by its own."""
    return np.asarray((matrices[:, :3, :3] @ points[..., None])[..., 0] + matrices[:, :3, 3])
