"""A weightless chain with fittings, a bend limit, obstacles or a drawn shape.

It stays as near to its *guide*, the plain chain's arc or the drawn shape, as those allow. Between
fittings it bends as an elastic rod does, and the arc only chooses the side.

The method is a quasi-static rod, relaxed by proximal point iterations (Parikh and Boyd, "Proximal
Algorithms", 2014). Each is one `StrandProblem`, which minimises

    bending energy + guide weight |x - guide|^2 + proximal weight |x - x_before|^2

while a force of bounded size pulls the tip to its target. For n segments, joints are (n + 1, 3).
Pins are (2 to 4, 3): the two ends, and the joint next to each end that has a fitting.
"""

from __future__ import annotations

import itertools
import math

import numpy as np

from ..bezier import bernstein
from ..geometry import quaternions
from ..geometry.polyline import distances, interpolate, resample
from ..geometry.vectors import UP, Array, cross, norm, reject, unit
from ..jobs import Job
from ..physics.contacts import Obstacles
from ..physics.strands.obstacles import MAX_PENETRATION, StrandContacts
from ..physics.strands.strand import Strand, StrandProblem, StrandSolution
from ..physics.strands.system import StrandStep, solve_strands
from .arc_chain import REACH_TOLERANCE, ArcPlane, Chain, arc_joints
from .body import Body

# The most force on the tip, in multiples of the force that bends the chain into a loop. Pushing
# harder would crumple the chain.
_MAX_PULL = 150.0
_MAX_PUSH = 10.0
# The strain of a link under the hardest pull.
_MAX_STRAIN = 2e-5
# Scales the bend limit's penalty with the force on the tip.
_LIMIT_PER_PULL = 300.0
# Stiffnesses, in multiples of that of the lowest bending mode.
_GUIDE_WEIGHT = 1.0
_MIN_PROXIMAL_WEIGHT = 3.0
_MAX_PROXIMAL_WEIGHT = 3e3
# Moves in one iteration, as fractions of the length: one that counts as settled, and the one that
# the proximal weight is adapted to. A chain that snaps to its other side so takes several frames.
_SETTLED_MOVE = 2e-5
_TARGET_MOVE = 3e-3
# A small sideways offset of the guide, as a fraction of the length. It lets a chain that is pressed
# squarely on a floor lean aside.
_PERTURBATION = 4e-4
_ITERATIONS_AT_START = 200
_ITERATIONS_PER_STEP = 2
_NEWTON_ITERATIONS = 12
# At the start, the pinned joints are brought to their pins over this many iterations.
_RAMP_ITERATIONS = 8
_STEPS_PER_DRAG = 12


class ElasticChain(Body):
    def __init__(
        self,
        chain: Chain,
        radius: float,
        bend_limit: float,
        fittings: tuple[bool, bool],
        obstacles: Obstacles | None,
    ) -> None:
        n = chain.segments
        self._chain = chain
        self._bend_limit = bend_limit
        self._fittings = fittings
        start_is_fitted, end_is_fitted = fittings
        at_start = (0, 1) if start_is_fitted else (0,)
        at_end = (n - 1, n) if end_is_fitted else (n,)
        self.held = at_start + at_end
        self.link = chain.length / n
        self._root_pins = len(at_start)
        self._max_bend = math.inf
        if bend_limit < math.pi - 1e-3:
            self._max_bend = 2 * self.link * math.sin(max(bend_limit, 1e-4) / 2)
        self._strand = Strand(n, MAX_PENETRATION * radius)
        self._contacts = StrandContacts.among(obstacles, n, self.link, np.array(self.held))
        self._tension = np.zeros(n)
        self._proximal_weight = _MIN_PROXIMAL_WEIGHT
        self._shape: Array | None = None
        self._is_settled = False

    def start(self, pins: Array, frame: float, shape: Array | None) -> Job[None]:
        chain = self._chain
        self._plane = ArcPlane.arching_up(pins[-1] - pins[0])
        if shape is not None:
            self._store_shape(resample(shape, chain.segments))
        self._pins = pins
        self._guide = self._guide_joints(pins)
        self.joints = self._guide if shape is not None else self._first_guess(pins, self._bulge())
        if self._contacts and shape is None and self._contacts.intersects(self.joints, frame):
            # Starting from above, the chain ends up on the right side of a floor.
            self.joints = self._first_guess(pins, UP + self._plane.side / 4)
        start_pins = self.joints[list(self.held)]
        for index in range(_ITERATIONS_AT_START):
            fraction = min((index + 1) / _RAMP_ITERATIONS, 1.0)
            self._iterate(start_pins + fraction * (pins - start_pins), self.joints, (frame, frame))
            if self._is_settled and fraction == 1:
                break
            yield index / _ITERATIONS_AT_START

    def resume(self, joints: Array, axes: Array) -> None:
        self.joints = self._guide = joints
        self._pins = joints[list(self.held)]
        chord = unit(joints[-1] - joints[0], np.array([0.0, 1.0, 0.0]))
        bulge = reject((joints - joints[0]).mean(axis=0), chord)
        side = unit(cross(chord, bulge), ArcPlane.arching_up(chord).side, shortest=self.link / 100)
        self._plane = ArcPlane(chord, side)

    def step(self, pins: Array, frames: tuple[float, float], seconds: float) -> None:
        moves = pins - self._pins
        if self._is_settled and not moves.any() and self._contacts is None:
            return
        if np.abs(moves).max() > self._chain.length / 4 and seconds:
            self.drag(pins, frames[1])
            return
        swing = self._chain.max_swing(moves[-1] - moves[0])
        self._plane = self._plane.toward(pins[-1] - pins[0], swing)
        guide = self._guide_joints(pins)
        # A tip that is short of its target is guessed to move with the root, not with the target.
        if norm(self.joints[-1] - self._pins[-1])[0] > self._chain.length / 100:
            moves[self._root_pins :] = moves[0]
        guess = self.joints + interpolate(np.arange(len(guide)), np.array(self.held), moves)
        if np.abs(self.joints - self._guide).max() < REACH_TOLERANCE * self._chain.length:
            guess = guide
        self._pins, self._guide = pins, guide
        for _ in range(_ITERATIONS_PER_STEP):
            self._iterate(pins, guess, frames)
            if self._is_settled:
                break
            guess = self.joints
            frames = (frames[1], frames[1])

    def drag(self, pins: Array, frame: float) -> None:
        shift = pins[0] - self._pins[0]
        if np.abs(shift).max() > self._chain.length / 4:
            self.carry(shift)
        old = self._pins
        parts = 1 + int(min(40 * np.abs(pins - old).max() / self._chain.length, 20))
        for index in range(1, parts + _STEPS_PER_DRAG):
            self.step(old + min(index / parts, 1.0) * (pins - old), (frame, frame), 0.0)
            if self._is_settled and index >= parts:
                break

    def carry(self, offset: Array) -> None:
        super().carry(offset)
        self._pins = self._pins + offset
        self._guide = self._guide + offset

    def pinches(self) -> list[dict[int, set[int]]]:
        return [self._contacts.pinches.frames if self._contacts else {}]

    def _store_shape(self, joints: Array) -> None:
        """Store a drawn shape in the axes of the plane, so that it turns with the plane."""
        plane = self._plane
        offsets = joints - joints[0]
        turn = quaternions.between(unit(offsets[-1], plane.chord), plane.chord)
        into_plane = quaternions.multiply(quaternions.inverse(plane.rotation()), turn)
        self._shape = quaternions.rotate(into_plane, offsets)

    def _min_reach(self) -> float:
        """The distance between the ends when every joint is at the bend limit."""
        n = self._chain.segments
        half = 0.999 * self._bend_limit / 2
        if n * half >= math.pi:
            return 0.0
        return self.link * math.sin(n * half) / math.sin(half) if half else self._chain.length

    def _reachable_target(self, pins: Array) -> Array:
        """The target, or the nearest place to it that the length and the bend limit allow."""
        reach = pins[-1] - pins[0]
        distance = np.clip(norm(reach), self._min_reach(), self._chain.length)
        return np.asarray(pins[0] + distance * unit(reach, self._plane.chord))

    def _bulge(self) -> Array:
        return cross(self._plane.rolled(self._chain.roll).side, self._plane.chord)

    def _arc(self, pins: Array, bulge: Array) -> Array:
        chain, chord = self._chain, self._plane.chord
        nearest = max(self._min_reach(), 1e-9 * chain.length)
        tip = pins[0] + np.clip((pins[-1] - pins[0]) @ chord, nearest, chain.length) * chord
        return arc_joints(pins[0], tip, chain.segments, chain.length, bulge)

    def _guide_joints(self, pins: Array) -> Array:
        if self._shape is None:
            return self._arc(pins, self._bulge())
        return np.asarray(pins[0] + quaternions.rotate(self._plane.rotation(), self._shape))

    def _first_guess(self, pins: Array, bulge: Array) -> Array:
        """A curve of about the right length that leaves along the fittings, and has no loops."""
        arc = self._arc(pins, bulge)
        length = self._chain.length
        if not any(self._fittings):
            return arc
        ends = arc[[0, -1]]
        chord = self._plane.chord
        leaving = unit(pins[[1, -2]] - pins[[0, -1]]) * np.array(self._fittings)[:, None]
        bulge = unit(reject(bulge / 4 + leaving.sum(axis=0), chord), bulge)
        leaving = np.where(leaving.any(axis=1, keepdims=True), leaving, bulge)
        t = np.linspace(0.0, 1.0, 65)
        basis = bernstein(t)
        hump = (np.sin(np.pi * t) ** 2)[:, None] * bulge / 2
        for size in length * np.linspace(0.01, 1.0, 100):
            handles = ends + size * leaving
            curve = basis @ np.array([ends[0], *handles, ends[1]]) + size * hump
            if distances(curve)[-1] >= length:
                break
        return resample(curve, self._chain.segments)

    def _iterate(self, pins: Array, guess: Array, frames: tuple[float, float]) -> None:
        """One proximal iteration. Its weight is raised until the solve converges."""
        has_only_a_limit = not (any(self._fittings) or self._contacts) and self._shape is None
        miss = norm(self._guide[-1] - self._reachable_target(pins))[0] / self._chain.length
        if has_only_a_limit and miss < REACH_TOLERANCE / 10:
            self.joints = self._guide
            self._is_settled = True
            return
        guess = guess.copy()
        guess[: self._root_pins] = pins[: self._root_pins]
        solution = self._solve(pins, guess, frames)
        while not solution.converged and self._proximal_weight < _MAX_PROXIMAL_WEIGHT:
            self._proximal_weight *= 10
            solution = self._solve(pins, guess, frames)
        self.joints = solution.joints
        self._tension = solution.tension if solution.converged else np.zeros_like(solution.tension)
        if self._max_bend < math.inf:
            sharpest = norm(np.diff(self.joints, 2, axis=0)).max()
            if not solution.converged or sharpest > 1.005 * self._max_bend:
                self.joints = self._within_limit(self.joints)
        moved = np.abs(self.joints - guess).max() / self._chain.length
        self._is_settled = moved * max(self._proximal_weight / 100, 1.0) < _SETTLED_MOVE
        self._proximal_weight *= np.clip(moved / _TARGET_MOVE, 0.5, 4.0)
        self._proximal_weight = float(
            np.clip(self._proximal_weight, _MIN_PROXIMAL_WEIGHT, _MAX_PROXIMAL_WEIGHT)
        )

    def _within_limit(self, joints: Array) -> Array:
        """Enforce the bend limit and the link lengths exactly, from the root on, at any cost."""
        directions = unit(np.diff(joints, axis=0), self._plane.chord)
        cosine, sine = math.cos(self._bend_limit), math.sin(self._bend_limit)
        for before, direction in itertools.pairwise(directions):
            if before @ direction < cosine:
                aside = unit(reject(direction, before), self._plane.side)
                direction[:] = cosine * before + sine * aside
        return np.vstack([joints[0], joints[0] + self.link * np.cumsum(unit(directions), axis=0)])

    def _solve(self, pins: Array, guess: Array, frames: tuple[float, float]) -> StrandSolution:
        problem = self._problem(pins, guess)
        step = StrandStep(
            self._strand, problem, self._contacts, self.joints, guess, guess, self._tension
        )
        return solve_strands([step], frames, _NEWTON_ITERATIONS).solutions[0]

    def _problem(self, pins: Array, joints: Array) -> StrandProblem:
        n, length = self._chain.segments, self._chain.length
        lowest_mode = (math.pi / n) ** 4
        loop_force = 40 * self.link / n**2
        link_stiffness = _MAX_PULL * loop_force / (_MAX_STRAIN * self.link)

        guide = self._guide
        if self._contacts is not None:
            guide = guide + _PERTURBATION * length * self._plane.side
        total_weight = _GUIDE_WEIGHT + self._proximal_weight
        goal_stiffness = np.full(n + 1, total_weight * lowest_mode)
        goal = (_GUIDE_WEIGHT * guide + self._proximal_weight * joints) / total_weight

        # The tip's spring softens with its distance from the target, which bounds its force.
        goal[-1] = self._reachable_target(pins)
        miss = float(norm(goal[-1] - joints[-1])[0])
        tautness = float(norm(goal[-1] - pins[0])[0] / length) ** 4
        tip_force = loop_force * (_MAX_PUSH + _MAX_PULL * tautness)
        goal_stiffness[-1] = tip_force / max(miss, REACH_TOLERANCE * length / 20)
        goal_stiffness[: self._root_pins] = 1e3 * link_stiffness
        goal[: self._root_pins] = pins[: self._root_pins]

        is_rod = any(self._fittings) and self._shape is None
        _, end_is_fitted = self._fittings
        return StrandProblem(
            goal_stiffness=goal_stiffness,
            goal=goal,
            bending=np.ones(n - 1),
            rest_bends=np.zeros((n - 1, 3)) if is_rod else np.diff(self._guide, 2, axis=0),
            link_stiffness=link_stiffness,
            rest_lengths=np.full(n, self.link),
            inertia=float(goal_stiffness[-2]),
            max_bend=self._max_bend,
            limit_stiffness=_LIMIT_PER_PULL * tip_force * n / self._max_bend,
            last_link=unit(pins[-1] - pins[-2]) * self.link if end_is_fitted else None,
        )
