"""Balance the forces on a strand, which is a line of joints with stiff links between them.

The method is Newton's, on this energy of the joint positions x:

    E = 1/2 sum goal_stiffness[i] |x[i] - goal[i]|^2
      + 1/2 sum link_stiffness (|x[i+1] - x[i]| - rest_lengths[i])^2
      + 1/2 sum bending[i] |x[i] - 2 x[i+1] + x[i+2] - rest_bends[i]|^2

Contacts and bend limits add penalty springs with an active set, and friction adds a regularised
Coulomb term. The link tensions are carried between iterations as unknowns of their own, and give
the geometric stiffness (Tournier et al., "Stable Constrained Dynamics", 2015). The Hessian is
banded, so a pull reaches the far end in one linear solve, at any link count.

Strands that touch are minimised together, and a `Coupling` then solves their linear systems.

For n links, joints are (n + 1, 3), tensions (n,), and bends, the second differences, (n - 1, 3).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ...geometry.vectors import Array
from .banded import DIAGONAL, FORCE, NEXT, WIDTH, Banded
from .planes import ContactPlanes

_EYE = np.eye(3).ravel()
# `(a * b) @ _ONES` is the quickest row-wise dot product for arrays this small.
_ONES = np.ones(3)
# Maps three scalars to a row of `Banded` whose blocks are those multiples of the identity.
_BLOCK_DIAGONALS = np.pad(np.kron(np.eye(3), _EYE), ((0, 0), (0, WIDTH - FORCE.start)))
# The same, from a joint's goal stiffness and the bending of the joint before, its own and the next.
_CONSTANT_ROWS = np.array([[1, 0, 0], [1, 0, 0], [4, -2, 0], [1, -2, 1]]) @ _BLOCK_DIAGONALS
_ROW, _COLUMN = np.divmod(np.arange(9), 3)
# These map `_terms` to rows of `Banded`: for a joint, and for the two joints of a link.
_BLOCK = np.vstack([np.eye(9), _EYE, np.zeros((3, 9))])
_ON_JOINT = np.zeros((len(_BLOCK), WIDTH))
_ON_JOINT[:, DIAGONAL], _ON_JOINT[-3:, FORCE] = _BLOCK, np.eye(3)
_ON_LINK_START, _ON_LINK_END = _ON_JOINT.copy(), _ON_JOINT.copy()
_ON_LINK_START[:, NEXT], _ON_LINK_END[-3:, FORCE] = -_BLOCK, -np.eye(3)
_SECOND_DIFFERENCE = np.array([[1.0], [-2.0], [1.0]])
# Added under a square root, so that a zero vector can be divided by its length.
_TINY = 1e-60

# Radians that a link may turn in one iteration, over which its length is still nearly linear.
_MAX_TURN = 0.6
# A converged solve leaves less mean strain than this, and less compressive strain in any link.
_STRAIN_TOLERANCE = 4e-5
_MAX_COMPRESSION = 1e-4
# A contact's least stiffness in multiples of the inertia, and the most that it may be multiplied.
_CONTACT_PER_INERTIA = 1e3
_MAX_HARDENING = 1e3
# Links that slide over each other's joints can make Newton's method cycle. After so many
# iterations of coupled strands, their turning is therefore damped more and more, as in the
# Levenberg-Marquardt method. That shortens the steps, and moves no minimum.
_UNDAMPED = 1
_DAMPING_GROWTH = 3.0
_MAX_DAMPING = 100.0


class Friction(NamedTuple):
    """Regularised Coulomb friction on each joint.

    A spring pulls the joint along the surface toward its anchor. Its force reaches `max_force` at
    `stick_distance`, and stays at that while the joint slides farther.
    """

    max_force: Array
    normal: Array
    anchor: Array
    stick_distance: float

    def slip(self, joints: Array) -> tuple[Array, Array]:
        """The tangential offsets from the anchors, and their lengths, at least `stick_distance`."""
        offset = joints - self.anchor
        offset -= ((offset * self.normal) @ _ONES)[:, None] * self.normal
        return offset, np.maximum(np.sqrt((offset * offset) @ _ONES), self.stick_distance)


@dataclass
class StrandProblem:
    """The terms of the energy."""

    goal_stiffness: Array
    """Of each joint's spring to its goal, which stands for inertia, drag and pins."""
    goal: Array
    bending: Array
    """The stiffness of each inner joint against departing from its rest bend."""
    rest_bends: Array
    link_stiffness: float
    rest_lengths: Array
    inertia: float
    """A free joint's `goal_stiffness`, which scales the stiffness of the contacts."""
    weight: float = 0.0
    """A joint's weight. It scales the contacts in long steps, where the inertia is too small to."""
    tip_mass: float = 1.0
    """In multiples of a joint's. It scales the contacts of the last link."""
    planes: ContactPlanes | None = None
    was_touching: Array | None = None
    """Which joints were in contact in the last step. It warm-starts the active set."""
    friction: Friction | None = None
    max_bend: float = np.inf
    """The longest second difference allowed."""
    limit_stiffness: float = 0.0
    """Of the penalty for exceeding `max_bend`."""
    last_link: Array | None = None
    """The vector that the last link must keep, wherever it is."""


class StrandSolution(NamedTuple):
    joints: Array
    tension: Array
    multipliers: Array
    """The normal force of each contact plane."""
    converged: bool


class Strand:
    def __init__(self, links: int, max_penetration: float) -> None:
        """A solve may leave a point up to `max_penetration` behind its plane."""
        self.system = Banded(links + 1)
        self.max_penetration = max_penetration

    def solve(
        self, problem: StrandProblem, guess: Array, tension: Array, iterations: int
    ) -> StrandSolution:
        """Minimise the energy, from a guess at the joints and at the tensions."""
        return minimise([Iterate(self, problem, guess, tension)], iterations)[0]


class Coupling(Protocol):
    """Forces between any joints of any strands, which therefore lie outside the band."""

    def solve(self, iterates: Sequence[Iterate]) -> list[Array] | None:
        """Each strand's Newton step, once its system is filled. None if they are singular."""

    def update(self, iterates: Sequence[Iterate], fraction: float) -> bool:
        """Linearise again after `fraction` of that step. Returns whether the step was right."""


def minimise(
    iterates: Sequence[Iterate], iterations: int, coupling: Coupling | None = None
) -> list[StrandSolution]:
    converged = False
    for index in range(iterations):
        damping = (
            _DAMPING_GROWTH ** (index - _UNDAMPED + 1) - 1
            if coupling and index >= _UNDAMPED
            else 0.0
        )
        for iterate in iterates:
            iterate.fill_system(min(damping, _MAX_DAMPING))
        moves = coupling.solve(iterates) if coupling else separate_moves(iterates)
        if moves is None:
            break
        fraction = min(map(Iterate.propose, iterates, moves))
        verdicts = [iterate.advance(fraction) for iterate in iterates]
        if coupling:
            verdicts.append(coupling.update(iterates, fraction))
        if converged := all(verdicts):
            break
    return [iterate.solution(converged) for iterate in iterates]


def separate_moves(iterates: Sequence[Iterate]) -> list[Array] | None:
    """The Newton steps of strands that do not act on each other."""
    moves = [move for iterate in iterates if (move := iterate.system.solve()) is not None]
    return moves if len(moves) == len(iterates) else None


class Iterate:
    """One strand on its way to the minimum."""

    def __init__(
        self, strand: Strand, problem: StrandProblem, guess: Array, tension: Array
    ) -> None:
        self.system = strand.system
        self.problem = problem
        self.joints = guess
        self.tension = tension
        self._constant = self._constant_blocks(problem)
        self._contacts = None
        self._penalties: list[_ContactPenalties | _BendLimitPenalties] = []
        if problem.planes is not None:
            self._contacts = _ContactPenalties(problem, guess, tension, strand.max_penetration)
            self._penalties.append(self._contacts)
        if problem.max_bend < np.inf:
            self._penalties.append(_BendLimitPenalties(problem, guess))

    def fill_system(self, damping: float = 0.0) -> None:
        """`damping` adds so many times the geometric stiffness of the mean tension."""
        problem, joints = self.problem, self.joints
        edges = joints[1:] - joints[:-1]
        lengths = self._lengths = np.sqrt((edges * edges) @ _ONES + _TINY)
        self._tangents = edges / lengths[:, None]
        self._elastic_tension = problem.link_stiffness * (lengths - problem.rest_lengths)
        self.system.rows[:] = self._constant
        geometric_stiffness = np.maximum(self.tension, 0.0) / lengths
        if damping:
            geometric_stiffness += damping * np.abs(self.tension).mean() / lengths
        self._add_links(problem, self._tangents, self._elastic_tension, geometric_stiffness)
        self._add_joint_terms(problem, joints, edges)
        for penalty in self._penalties:
            penalty.add_to(self.system)

    def propose(self, moves: Array) -> float:
        """Take note of a Newton step, and return the fraction of it that can be trusted."""
        self._moves = moves
        changes = moves[1:] - moves[:-1]
        extension = self._extension = (changes * self._tangents) @ _ONES
        # A link with no rest length is a linear spring, for which the full step is exact.
        if not self.problem.rest_lengths[0]:
            self._strain = 0.0
            return 1.0
        turns_squared = ((changes * changes) @ _ONES - extension * extension) / self._lengths**2
        # A linear step that turns a link by an angle strains it by half the angle's square.
        self._strain = float(turns_squared.sum()) / (2 * len(turns_squared))
        widest = float(turns_squared.max())
        return 1.0 if widest < _MAX_TURN**2 else float(_MAX_TURN / widest**0.5)

    def advance(self, fraction: float) -> bool:
        """Take that much of the step. Returns whether the strand has converged."""
        stiffness = self.problem.link_stiffness
        full_tension = self._elastic_tension + stiffness * self._extension
        full_step = self.joints + self._moves
        if fraction == 1:
            self.joints, self.tension = full_step, full_tension
        else:
            self.joints = self.joints + fraction * self._moves
            self.tension = self.tension + fraction * (full_tension - self.tension)
        # A strand that is pushed along its own line takes a few iterations to begin to buckle.
        min_tension = -_MAX_COMPRESSION * stiffness * self._lengths[0]
        converged = self._strain < _STRAIN_TOLERANCE and bool(self.tension.min() >= min_tension)
        for penalty in self._penalties:
            converged &= penalty.update(full_step, self.joints, fraction)
        return converged

    def solution(self, converged: bool) -> StrandSolution:
        multipliers = self._contacts.multipliers if self._contacts else np.empty(0)
        return StrandSolution(self.joints, self.tension, multipliers, converged)

    def _constant_blocks(self, problem: StrandProblem) -> Array:
        """The Hessian of the goal and bending terms, which does not depend on the joints."""
        count = len(problem.goal_stiffness)
        terms = np.zeros((count, 4))
        terms[:, 0] = problem.goal_stiffness
        terms[2:, 1] = terms[1:-1, 2] = terms[:-2, 3] = problem.bending
        return np.asarray(terms @ _CONSTANT_ROWS)

    def _add_links(
        self, problem: StrandProblem, tangents: Array, tension: Array, geometric_stiffness: Array
    ) -> None:
        """The geometric stiffness resists sideways motion, which keeps a taut strand stable."""
        terms = _terms(
            tangents,
            problem.link_stiffness - geometric_stiffness,
            geometric_stiffness,
            tension[:, None] * tangents,
        )
        self.system.rows[:-1] += terms @ _ON_LINK_START
        self.system.rows[1:] += terms @ _ON_LINK_END

    def _add_joint_terms(self, problem: StrandProblem, joints: Array, edges: Array) -> None:
        """The forces of the goals and of bending, and all of friction and of `last_link`."""
        rows = self.system.rows
        moments = np.zeros((len(joints) + 2, 3))
        moments[2:-2] = problem.bending[:, None] * (edges[1:] - edges[:-1] - problem.rest_bends)
        shear = moments[1:] - moments[:-1]
        forces = problem.goal_stiffness[:, None] * (problem.goal - joints) + shear[:-1] - shear[1:]
        friction = problem.friction
        if friction is not None:
            offset, distance = friction.slip(joints)
            stiffness = friction.max_force / distance
            forces -= stiffness[:, None] * offset
            rows += _terms(friction.normal, -stiffness, stiffness, forces) @ _ON_JOINT
        else:
            rows[:, FORCE] += forces
        if problem.last_link is not None:
            rows[-2:, DIAGONAL] += problem.link_stiffness * _EYE
            rows[-2, NEXT] -= problem.link_stiffness * _EYE
            restoring = problem.link_stiffness * (edges[-1] - problem.last_link)
            rows[-2, FORCE] += restoring
            rows[-1, FORCE] -= restoring


class _ContactPenalties:
    """Stiff springs that are active where the strand presses on a plane, and never pull.

    Each is made so stiff that the force expected on it sinks it a fraction of `max_penetration`.
    """

    def __init__(
        self, problem: StrandProblem, joints: Array, tension: Array, max_penetration: float
    ) -> None:
        assert problem.planes is not None
        planes = self._planes = problem.planes
        self._max_penetration = max_penetration
        self._gaps = planes.gaps(joints)
        min_stiffness = max(
            _CONTACT_PER_INERTIA * problem.inertia, problem.weight * (8 / max_penetration)
        )
        self._stiffness = np.maximum(
            min_stiffness, tension.take(planes.link) * (4 / max_penetration)
        )
        if problem.tip_mass > 1:
            at_tip = planes.link == len(tension) - 1
            self._stiffness[at_tip] += min_stiffness * problem.tip_mass
        self._max_stiffness = max(min_stiffness, self._stiffness.max()) * _MAX_HARDENING
        self._active = self._gaps < 0
        if problem.was_touching is not None:
            self._active |= planes.at_planes(problem.was_touching) & (self._gaps < max_penetration)
        # A pull that would lift a joint by less than the tolerance can wait for the next step.
        self._min_multiplier = -6 * max_penetration * problem.inertia
        self.multipliers = np.zeros(len(planes.link))

    def add_to(self, system: Banded) -> None:
        stiffness = self._stiffness * self._active
        self._planes.add_springs(system, stiffness, -stiffness * self._gaps)

    def update(self, full_step: Array, joints: Array, fraction: float) -> bool:
        """Revise the active set after `fraction` of a Newton step. Returns whether it was right."""
        gaps = self._planes.gaps(full_step)
        multipliers = -self._stiffness * self._active * gaps
        self.multipliers = np.maximum(multipliers, 0.0)
        self._gaps = gaps if fraction == 1 else self._planes.gaps(joints)
        # Between two surfaces that leave no room, no stiffness is enough, so those are left out.
        is_clear = gaps.min() > -self._max_penetration
        if not is_clear:
            correctable = gaps[~self._active | (self._stiffness < self._max_stiffness)]
            is_clear = correctable.min(initial=0.0) > -self._max_penetration
        if fraction == 1 and is_clear and multipliers.min() > self._min_multiplier:
            self._active = gaps < 0
            return True
        self._active = np.where(self._active, gaps, self._gaps) < 0
        needed = np.minimum(self.multipliers * (4 / self._max_penetration), self._max_stiffness)
        self._stiffness = np.maximum(self._stiffness, needed)
        return False


class _BendLimitPenalties:
    """Stiff springs that are active at the joints whose bend would exceed `max_bend`."""

    # As fractions of `max_bend`: how near the limit a joint starts active, the most excess that
    # counts toward its first multiplier, and the errors that a converged solve may leave.
    _START_MARGIN = 0.05
    _MAX_START_EXCESS = 1e-3
    _PULL_TOLERANCE = 1e-5
    _EXCESS_TOLERANCE = 2e-3

    def __init__(self, problem: StrandProblem, joints: Array) -> None:
        self._max_bend = problem.max_bend
        self._stiffness = problem.limit_stiffness
        self._measure(joints)
        self._active = self._excess > -self._START_MARGIN * self._max_bend
        excess = np.clip(self._excess, 0.0, self._MAX_START_EXCESS * self._max_bend)
        self._multipliers = self._stiffness * excess

    def add_to(self, system: Banded) -> None:
        """Each active joint gets four springs: one along its bend, and one along each axis."""
        active = np.flatnonzero(self._active)
        # The limit is a sphere, so its force also resists moving around it.
        geometric = self._multipliers[active] / self._max_bend
        axes = np.tile(np.eye(3), (len(active), 1, 1))
        directions = np.concatenate([self._directions[active, None], axes], axis=1)
        stiffness = np.column_stack([self._stiffness - geometric, geometric, geometric, geometric])
        force = np.zeros_like(stiffness)
        force[:, 0] = -self._stiffness * self._excess[active]
        gradient = (_SECOND_DIFFERENCE * directions[:, :, None]).reshape(-1, 9)
        system.add_springs(np.repeat(active, 4), gradient, stiffness.ravel(), force.ravel())

    def update(self, full_step: Array, joints: Array, fraction: float) -> bool:
        """Revise the active set after a Newton step. Returns whether it was right."""
        predicted = (np.diff(full_step, 2, axis=0) * self._directions) @ _ONES - self._max_bend
        self._multipliers = self._stiffness * self._active * np.maximum(predicted, 0.0)
        self._measure(joints)
        active_excess = self._active * predicted
        pulls = active_excess.min() < -self._PULL_TOLERANCE * self._max_bend
        exceeds = (self._excess - active_excess).max() > self._EXCESS_TOLERANCE * self._max_bend
        self._active = np.where(self._active, predicted, self._excess) > 0
        return not (pulls or exceeds)

    def _measure(self, joints: Array) -> None:
        bends = np.diff(joints, 2, axis=0)
        sizes = np.sqrt((bends * bends) @ _ONES + _TINY)
        self._directions = bends / sizes[:, None]
        self._excess = sizes - self._max_bend


def _terms(vectors: Array, along: Array, all_round: Array, force: Array) -> Array:
    """Rows of a stiffness along a unit vector (a flat block), one all round, and a force."""
    block = (vectors * along[:, None]).take(_ROW, axis=1) * vectors.take(_COLUMN, axis=1)
    return np.concatenate([block, all_round[:, None], force], axis=1)
