"""Where the heads and tails of trees of bones are, and points between them.

Joints are (bodies, 2 * bones, 3), with all heads before all tails. A point on a bone, or on the
cloth between two chains, is a *blend*: a weight for each joint of its body.
"""

from __future__ import annotations

import numpy as np

from ...geometry.vectors import Array, reject, unit
from ...physics.timesteps import Steps
from ..bone_tree import BoneTrees
from ..skeleton import Pose, rotate_by_arc

# A head counts as on its parent's axis within this fraction of the longest bone.
_ON_AXIS = 1e-4


class Joints:
    """By simulated step."""

    def __init__(self, trees: BoneTrees, steps: Steps, rest: Pose, shifts: Array | None) -> None:
        """`rest` is by body and bone, in the rig's space. `shifts` move whole trees."""
        self.trees = trees
        self.size = trees.parents.shape[1]
        pose = trees.pose.during(steps.simulated)
        self.directions = pose.y_axis
        self.x_axis = pose.x_axis
        self.shifts = shifts
        self.animated = np.concatenate([pose.heads, pose.tails], axis=2)
        if shifts is not None:
            self.animated += np.tile(shifts, (2, 1))
        self.rest = np.concatenate([rest.heads, rest.tails], axis=1)
        self.rest_scale = float(trees.lengths.sum() / (rest.lengths[..., 0] * trees.is_bone).sum())
        """From the rig's space to the world, at the size that the trees are measured at."""
        self.scales = None if trees.scales is None else trees.scales[steps.simulated].mean(axis=1)
        """The size at each step, as a fraction of that, or None if it does not change."""
        self.usual_scale = 1.0 if self.scales is None else float(np.median(self.scales))
        self.levers = np.concatenate([trees.levers * (1 - np.eye(self.size)), trees.levers], axis=1)
        """How far each joint moves per change of each bone's direction."""
        self._bodies = np.arange(len(trees.parents))[:, None]
        self.is_child = (trees.parents >= 0)[..., None]
        off_axis = max(np.abs(self._off_axis_arms(step)).max() for step in (0, -1))
        self._has_off_axis_heads = off_axis > _ON_AXIS * trees.lengths.max()

    def scale_at(self, step: int) -> float:
        return 1.0 if self.scales is None else self.scales.item(step)

    def at(self, step: int, offsets: Array) -> Array:
        joints: Array = self.levers @ offsets
        if self.scales is not None:
            joints *= self.scales[step]
        joints += self.animated[step]
        if self._has_off_axis_heads:
            # The levers leave out how these arms turn.
            arms, axis = self._off_axis_arms(step), self.of_parents(self.directions[step])
            turned = rotate_by_arc(arms, axis, unit(axis + self.of_parents(offsets)))
            joints += np.tile(self.trees.ancestors @ (turned - arms), (2, 1))
        return joints

    def on_bones(self, bones: Array, fractions: Array) -> Array:
        """The blends for points at these fractions of these bones."""
        blends = np.zeros((len(bones), 2 * self.size))
        rows = np.arange(len(bones))
        blends[rows, bones], blends[rows, bones + self.size] = 1 - fractions, fractions
        return blends

    def of_parents(self, values: Array) -> Array:
        return np.asarray(values[self._bodies, self.trees.parents])

    def _off_axis_arms(self, step: int) -> Array:
        """The vector to each head from the nearest point on its parent's axis."""
        heads = self.animated[step, :, : self.size]
        arms = heads - self.of_parents(heads)
        return np.asarray(reject(arms, self.of_parents(self.directions[step])) * self.is_child)
