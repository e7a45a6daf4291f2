"""What is in the way of rods: obstacles, and their own angle limit."""

from __future__ import annotations

import numpy as np

from ..geometry.vectors import Array, dot, norm, reject, unit
from ..physics.active_set import InequalityConstraints, joined
from ..physics.collision import Obstacles, SampleSpheres
from ..physics.timesteps import Steps
from .bone_tree import BoneTrees
from .skeleton import WIDEST_BEND, swung

_MAX_BEADS_PER_BONE = 8


class RodBarriers:
    def __init__(
        self, rods: BoneTrees, steps: Steps, obstacles: Obstacles | None, limit: float
    ) -> None:
        self._rods, self._obstacles, self._limit = rods, obstacles, limit
        self._heads, _, self._along, self._lengths = (v[steps.simulated] for v in rods.pose)
        self._frames = steps.frames[steps.simulated].tolist()
        self._trees = np.arange(len(rods.parents))[:, None]
        self._is_child = (rods.parents >= 0)[..., None]
        if obstacles:
            self._string_beads(obstacles.radius)

    def __bool__(self) -> bool:
        return bool(self._obstacles or self._limit < WIDEST_BEND)

    def __call__(
        self, before: int, step: int, old: Array, guess: Array
    ) -> InequalityConstraints | None:
        parts = [self._limits(step, guess)] if self._limit < WIDEST_BEND else []
        if self._obstacles:
            beads, places = self._beads, self._places(step, guess)
            contacts = beads.barriers(
                self._obstacles,
                (self._frames[before], self._frames[step]),
                self._places(before, old) + beads.shifts(old),
                places + beads.shifts(guess),
                places,
                self._heads[step, :, 0],
            )
            parts += [contacts] if contacts else []
        return joined(parts)

    def _string_beads(self, radius: float) -> None:
        rods = self._rods
        tree, bone = np.nonzero(rods.real)
        wanted = np.ceil(rods.lengths[tree, bone] / max(radius, 1e-12) - 1e-3)
        counts = np.clip(wanted, 1, _MAX_BEADS_PER_BONE).astype(int)
        end = np.repeat(np.cumsum(counts) - 1, counts)
        self._share = 1 - (end - np.arange(len(end))) / np.repeat(counts, counts)
        tree, bone = self._links = np.repeat(tree, counts), np.repeat(bone, counts)
        weights, lever = rods.levers[tree, bone], self._share * rods.lengths[tree, bone]
        weights[np.arange(len(end)), bone] = lever
        is_first = np.roll(self._share == 1, 1)
        continues = (rods.parents[tree, bone] == bone - 1) & (bone > 0)
        between = (self._share < 1) & (continues | ~is_first)
        self._beads = SampleSpheres(
            tree, weights, lever, between, rods.distances[tree, bone] + lever
        )
        ends = (self._arms_aside(step) for step in (0, -1))
        self._has_arms = max(np.abs(arms).max() for arms in ends) > 1e-4 * rods.lengths.max()

    def _of_parents(self, values: Array) -> Array:
        return np.asarray(values[self._trees, self._rods.parents])

    def _arms_aside(self, step: int) -> Array:
        """How far each head lies off its parent's axis."""
        arms = self._heads[step] - self._of_parents(self._heads[step])
        return np.asarray(reject(arms, self._of_parents(self._along[step])) * self._is_child)

    def _places(self, step: int, offsets: Array) -> Array:
        """Where the beads are, apart from what their levers add."""
        heads, along = self._heads[step], self._along[step]
        if self._has_arms:
            arms, axis = self._arms_aside(step), self._of_parents(along)
            turned = swung(arms, axis, unit(axis + self._of_parents(offsets)))
            heads = heads + self._rods.ancestors @ (turned - arms)
        spans = (along * self._lengths[step])[self._links]
        return np.asarray(heads[self._links] + self._share[:, None] * spans)

    def _limits(self, step: int, guess: Array) -> InequalityConstraints:
        along = self._along[step]
        now = unit(along + guess)
        carried = swung(along, self._of_parents(along), self._of_parents(now))
        straight = np.where(self._is_child, carried, along)
        aside = reject(now, straight)
        angle = np.arctan2(norm(aside), dot(now, straight))
        tree, bone = np.nonzero((angle[..., 0] > 0.7 * self._limit + 1e-6) & self._rods.real)
        normal = unit(now - straight)[tree, bone] * -1
        weights = self._rods.bending[tree, bone]
        bend = (weights[:, None] @ guess[tree])[:, 0]
        room = 2 * (np.sin(self._limit / 2) - np.sin(angle[tree, bone, 0] / 2))
        least = dot(normal, bend)[:, 0] - room
        return InequalityConstraints(tree, weights, normal, least, np.zeros(len(tree)), 0 * normal)
