"""Balance the forces on a line of joints and stiff links, by Newton's method.

All of it is one banded system, so a pull reaches the far end in one solve, at any link count.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array
from .banded import FORCE, NEXT, OWN, WIDTH, Banded

_EYE = np.eye(3).ravel()
_ONES = np.ones(3)
# From one number for each of a row's three blocks to that row.
_BLOCK_DIAGONALS = np.pad(np.kron(np.eye(3), _EYE), ((0, 0), (0, WIDTH - FORCE.start)))
_ROW, _COLUMN = np.divmod(np.arange(9), 3)
# Radians that a link may turn in one iteration, over which its length is still nearly linear.
_MAX_TURN = 0.6
_STRAIN_TOLERANCE, _MAX_SQUEEZE = 4e-5, 1e-4
_CONTACT_PER_INERTIA, _MAX_HARDENING = 1e3, 1e3


class ContactPlanes(NamedTuple):
    """For each, the point at `share` along a link keeps `normal @ point >= least`."""

    link: Array
    share: Array
    normal: Array
    least: Array
    travel: Array
    """How far the surface moves during the step."""

    @classmethod
    def joined(cls, parts: Sequence[ContactPlanes | None]) -> ContactPlanes | None:
        present = [part for part in parts if part is not None and len(part.link)]
        if len(present) < 2:
            return present[0] if present else None
        return cls(*map(np.concatenate, zip(*present, strict=True)))

    def only(self, which: Array) -> ContactPlanes:
        return ContactPlanes(*(values[which] for values in self))

    def gaps(self, joints: Array) -> Array:
        start = joints.take(self.link, axis=0)
        points = start + self.share[:, None] * (joints.take(self.link + 1, axis=0) - start)
        return np.asarray((points * self.normal) @ _ONES - self.least)


class Friction(NamedTuple):
    """Friction on each joint: a spring to where it stuck, which slips beyond `play`."""

    strength: Array
    normal: Array
    stuck: Array
    play: float

    def slip(self, joints: Array) -> tuple[Array, Array]:
        """The offset along the surface, and its length or else the play."""
        offset = joints - self.stuck
        offset -= ((offset * self.normal) @ _ONES)[:, None] * self.normal
        return offset, np.maximum(np.sqrt((offset * offset) @ _ONES), self.play)


@dataclass
class StrandProblem:
    hold: Array
    """The stiffness of each joint's spring to its goal: inertia, drag and pins."""
    goal: Array
    bending: Array
    """The stiffness of each inner joint's spring to its `curve`, a second difference."""
    curve: Array
    link_stiffness: float
    lengths: Array
    inertia: float
    """A free joint's `hold`, which the contacts are measured by."""
    weight: float = 0.0
    """A joint's, where that is far more than its inertia suggests."""
    planes: ContactPlanes | None = None
    pressed: Array | None = None
    """Which joints were pressed against something a moment ago."""
    grip: Friction | None = None
    sharpest: float = np.inf
    """The longest second difference allowed."""
    limit_stiffness: float = 0.0
    last_link: Array | None = None
    """The vector that the last link must keep, wherever it is."""


class StrandSolution(NamedTuple):
    joints: Array
    tension: Array
    pushes: Array
    """The force of each plane."""
    converged: bool


class Strand:
    def __init__(self, links: int, depth: float) -> None:
        """A joint may be up to `depth` behind a plane."""
        self._system, self._depth = Banded(links + 1), depth

    def solve(
        self, load: StrandProblem, guess: Array, tension: Array, iterations: int
    ) -> StrandSolution:
        joints, constant = guess, self._constant_blocks(load)
        contacts = _Contacts(load, joints, tension, self._depth) if load.planes else None
        limits = _Limits(load, joints) if load.sharpest < np.inf else None
        converged = False
        for _ in range(iterations):
            edges = joints[1:] - joints[:-1]
            lengths = np.sqrt((edges * edges) @ _ONES + 1e-60)
            along = edges / lengths[:, None]
            pulls = load.link_stiffness * (lengths - load.lengths)
            self._system.rows[:] = constant
            self._add_links(load, along, pulls, np.maximum(tension, 0.0) / lengths)
            self._add_pulls(load, joints, edges)
            for extra in (contacts, limits):
                if extra:
                    extra.add_to(self._system)
            if (moves := self._system.solve()) is None:
                break
            changes = moves[1:] - moves[:-1]
            growth = (changes * along) @ _ONES
            turns = ((changes * changes) @ _ONES - growth * growth) / (lengths * lengths)
            # A link without a length of its own is a plain spring, which is linear.
            widest = float(turns.max()) if load.lengths[0] else 0.0
            share = 1.0 if widest < _MAX_TURN**2 else _MAX_TURN / widest**0.5
            tension = tension + share * (pulls + load.link_stiffness * growth - tension)
            wanted = joints + moves
            joints = wanted if share == 1 else joints + share * moves
            converged = not widest or float(turns.sum()) < 2 * _STRAIN_TOLERANCE * len(turns)
            # Pushed along its own line, it takes a few iterations to begin to buckle.
            converged &= float(tension.min()) >= -_MAX_SQUEEZE * load.link_stiffness * lengths[0]
            for extra in (contacts, limits):
                if extra:
                    converged &= extra.update(wanted, joints, share)
            if converged:
                break
        return StrandSolution(
            joints, tension, contacts.pushes if contacts else np.empty(0), converged
        )

    def _constant_blocks(self, load: StrandProblem) -> Array:
        bending = np.zeros(len(load.hold) + 2)
        bending[2:-2] = load.bending
        scalars = np.empty((len(load.hold), 3))
        scalars[:, 0] = load.hold + bending[:-2] + 4 * bending[1:-1] + bending[2:]
        scalars[:, 1] = -2 * (bending[1:-1] + bending[2:])
        scalars[:, 2] = bending[2:]
        return np.asarray(scalars @ _BLOCK_DIAGONALS)

    def _add_links(self, load: StrandProblem, along: Array, pulls: Array, sideways: Array) -> None:
        """Tension stiffens a link sideways, which keeps a taut strand calm."""
        rows = self._system.rows
        blocks = _outer(along, load.link_stiffness - sideways) + sideways[:, None] * _EYE
        rows[:-1, OWN] += blocks
        rows[1:, OWN] += blocks
        rows[:-1, NEXT] -= blocks
        forces = pulls[:, None] * along
        rows[:-1, FORCE] += forces
        rows[1:, FORCE] -= forces

    def _add_pulls(self, load: StrandProblem, joints: Array, edges: Array) -> None:
        rows = self._system.rows
        moments = np.zeros((len(joints) + 2, 3))
        moments[2:-2] = load.bending[:, None] * (edges[1:] - edges[:-1] - load.curve)
        shear = moments[1:] - moments[:-1]
        forces = load.hold[:, None] * (load.goal - joints) + shear[:-1] - shear[1:]
        if grip := load.grip:
            offset, distance = grip.slip(joints)
            stiffness = grip.strength / distance
            rows[:, OWN] += stiffness[:, None] * _EYE - _outer(grip.normal, stiffness)
            forces -= stiffness[:, None] * offset
        if load.last_link is not None:
            rows[-2:, OWN] += load.link_stiffness * _EYE
            rows[-2, NEXT] -= load.link_stiffness * _EYE
            forces[-2:] += [[1.0], [-1.0]] * (load.link_stiffness * (edges[-1] - load.last_link))
        rows[:, FORCE] += forces


class _Contacts:
    """Stiff springs, switched on where the strand presses and off where they would pull."""

    def __init__(self, load: StrandProblem, joints: Array, tension: Array, depth: float) -> None:
        assert load.planes
        planes = self._planes = load.planes
        after = planes.share[:, None] * planes.normal
        self._gradient = np.concatenate([planes.normal - after, after], axis=1)
        self._gaps, self._depth = planes.gaps(joints), depth
        softest = max(_CONTACT_PER_INERTIA * load.inertia, load.weight * (8 / depth))
        self._stiffness = np.maximum(softest, tension.take(planes.link) * (4 / depth))
        self._hardest = max(softest, self._stiffness.max()) * _MAX_HARDENING
        self._on = self._gaps < 0
        if load.pressed is not None:
            nearest = planes.link + (planes.share > 0.5)
            self._on |= load.pressed.take(nearest) & (self._gaps < depth)
        # A pull that would lift a joint by less than the tolerance can wait for the next step.
        self._least_push = -6 * depth * load.inertia
        self.pushes = np.zeros(len(planes.link))

    def add_to(self, system: Banded) -> None:
        stiffness = self._stiffness * self._on
        system.add_springs(self._planes.link, self._gradient, stiffness, -stiffness * self._gaps)

    def update(self, wanted: Array, joints: Array, share: float) -> bool:
        gaps = self._planes.gaps(wanted)
        pushes = -self._stiffness * self._on * gaps
        self.pushes = np.maximum(pushes, 0.0)
        self._gaps = gaps if share == 1 else self._planes.gaps(joints)
        # Between two surfaces that leave no room, no stiffness is enough.
        yielding = gaps[~self._on | (self._stiffness < self._hardest)]
        is_clear = yielding.min(initial=0.0) > -self._depth
        if share == 1 and is_clear and pushes.min() > self._least_push:
            self._on = gaps < 0
            return True
        self._on = np.where(self._on, gaps, self._gaps) < 0
        needed = np.minimum(self.pushes * (4 / self._depth), self._hardest)
        self._stiffness = np.maximum(self._stiffness, needed)
        return False


class _Limits:
    """The same for joints that would bend too sharply."""

    def __init__(self, load: StrandProblem, joints: Array) -> None:
        self._sharpest, self._stiffness = load.sharpest, load.limit_stiffness
        self._measure(joints)
        self._on = self._excess > -0.05 * self._sharpest
        self._pushes = self._stiffness * np.clip(self._excess, 0.0, 1e-3 * self._sharpest)

    def add_to(self, system: Banded) -> None:
        on = np.flatnonzero(self._on)
        stencil, first = np.array([1.0, -2.0, 1.0])[:, None], np.repeat(on, 4)
        # The limit is a sphere, so its force also resists moving around it.
        around = self._pushes[on] / self._sharpest
        directions = np.concatenate(
            [self._toward[on, None], np.tile(np.eye(3), (len(on), 1, 1))], 1
        )
        stiffness = np.column_stack([self._stiffness - around, around, around, around])
        force = np.zeros_like(stiffness)
        force[:, 0] = -self._stiffness * self._excess[on]
        gradient = (stencil * directions[:, :, None]).reshape(-1, 9)
        system.add_springs(first, gradient, stiffness.ravel(), force.ravel())

    def update(self, wanted: Array, joints: Array, share: float) -> bool:
        linear = (np.diff(wanted, 2, axis=0) * self._toward) @ _ONES - self._sharpest
        self._pushes = self._stiffness * self._on * np.maximum(linear, 0.0)
        self._measure(joints)
        pulled = (self._on * linear).min() < -1e-5 * self._sharpest
        unforeseen = (self._excess - self._on * linear).max() > 2e-3 * self._sharpest
        self._on = np.where(self._on, linear, self._excess) > 0
        return not (pulled or unforeseen)

    def _measure(self, joints: Array) -> None:
        bends = np.diff(joints, 2, axis=0)
        sizes = np.sqrt((bends * bends) @ _ONES + 1e-60)
        self._toward, self._excess = bends / sizes[:, None], sizes - self._sharpest


def _outer(vectors: Array, scale: Array) -> Array:
    return np.asarray((vectors * scale[:, None]).take(_ROW, axis=1) * vectors.take(_COLUMN, axis=1))
