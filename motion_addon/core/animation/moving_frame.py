"""Something that moves, and takes along what lies on it: a parent, or a curve object."""

from __future__ import annotations

import numpy as np

from ..geometry import quaternions
from ..geometry.vectors import Array, index_before
from .track import Track
from .transforms import Decomposer, as_matrices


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
        linear = np.arange(12) % 4 < 3
        change = np.ptp(self.world.controls, axis=(0, 1))
        return bool(np.all(change[linear] <= self.world.tolerance[linear]))

    def distorts(self, since: float) -> bool:
        """Whether it does more than move, turn and scale evenly."""
        linear = self.since(np.array([since]), self._grid)[0][:, :3, :3]
        stretches = np.linalg.svd(linear, compute_uv=False)
        return bool(np.any(stretches[:, 2] < 0.999 * stretches[:, 0]))

    def since(self, earlier: Array, frames: Array) -> tuple[Array, Array]:
        """From each earlier frame to each frame: the matrix, and its turn with no jump in sign."""
        (before, turned), (now, turn) = self._at(earlier), self._at(frames)
        return now @ np.linalg.pinv(before), quaternions.multiply(turn, quaternions.inverse(turned))

    def _at(self, frames: Array) -> tuple[Array, Array]:
        matrices = as_matrices(self.world(frames))
        turns = quaternions.from_matrix(self._decomposer.split(frames, matrices).rotation)
        near = self._turns[index_before(self._grid, frames)]
        return matrices, quaternions.nearest_sign(turns, near)


def carry(matrices: Array, points: Array) -> Array:
    return np.asarray((matrices[:, :3, :3] @ points[..., None])[..., 0] + matrices[:, :3, 3])
