"""A weightless chain with fittings, a bend limit, obstacles or a drawn shape.

It stays as near to the plain chain's arc, or to the drawn shape, as those allow. Between fittings
it bends as a springy rod does, and the arc only says to which side.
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
from ..physics.collision import Obstacles
from ..physics.strand import Strand, StrandProblem, StrandSolution
from ..physics.strand_contacts import DEPTH, StrandContacts
from .arc_chain import REACH_TOLERANCE, Chain, Plane, arc_joints
from .body import Body

# Forces in multiples of the one that bends the chain into a loop. Pushing harder would crumple it.
_HARDEST_PULL, _HARDEST_PUSH = 150.0, 10.0
_LIMIT_PER_PULL = 300.0
# Stiffnesses in multiples of that against the gentlest bend.
_HOMING, _MIN_PROXIMAL_WEIGHT, _MAX_PROXIMAL_WEIGHT = 1.0, 3.0, 3e3
# Shares of the length in a round. A chain that snaps over to its other side takes some frames to.
_CALM, _FASTEST = 2e-5, 3e-3
_ROUNDS_AT_START, _ROUNDS_PER_STEP, _STEPS_PER_DRAG = 200, 2, 12


class GuidedChain(Body):
    def __init__(
        self,
        chain: Chain,
        radius: float,
        bend_limit: float,
        fittings: tuple[bool, bool],
        obstacles: Obstacles | None,
    ) -> None:
        n = chain.segments
        self._chain, self._bend_limit, self._fittings = chain, bend_limit, fittings
        self.link, self.held = chain.length / n, (0, *[1] * fittings[0], *[n - 1] * fittings[1], n)
        self._roots = 1 + fittings[0]
        self._sharpest = math.inf
        if bend_limit < math.pi - 1e-3:
            self._sharpest = 2 * self.link * math.sin(max(bend_limit, 1e-4) / 2)
        self._strand = Strand(n, DEPTH * radius)
        self._contacts = StrandContacts.among(obstacles, n, self.link, np.array(self.held))
        self._tension, self._proximal_weight = np.zeros(n), _MIN_PROXIMAL_WEIGHT
        self._shape: Array | None = None
        self._is_calm = False

    def start(self, pins: Array, frame: float, shape: Array | None) -> Job[None]:
        chain = self._chain
        self._plane = Plane.arching_up(pins[-1] - pins[0])
        if shape is not None:
            self._take_shape(resample(shape, chain.segments))
        self._pins, self._ideal = pins, self._ideal_joints(pins)
        self.joints = self._ideal if shape is not None else self._first_guess(pins, self._bulge())
        if self._contacts and shape is None and self._contacts.is_in_the_way(self.joints, frame):
            # Coming down from above, it ends up on the right side of a floor.
            self.joints = self._first_guess(pins, UP + self._plane.side / 4)
        held = self.joints[list(self.held)]
        for index in range(_ROUNDS_AT_START):
            share = min((index + 1) / 8, 1.0)
            self._round(held + share * (pins - held), self.joints, (frame, frame))
            if self._is_calm and share == 1:
                break
            yield index / _ROUNDS_AT_START

    def resume(self, joints: Array, axes: Array) -> None:
        self.joints = self._ideal = joints
        self._pins = joints[list(self.held)]
        chord = unit(joints[-1] - joints[0], np.array([0.0, 1.0, 0.0]))
        bulge = reject((joints - joints[0]).mean(axis=0), chord)
        side = unit(cross(chord, bulge), Plane.arching_up(chord).side, shortest=self.link / 100)
        self._plane = Plane(chord, side)

    def step(self, pins: Array, frames: tuple[float, float], seconds: float) -> None:
        moves = pins - self._pins
        if self._is_calm and not moves.any() and self._contacts is None:
            return
        if np.abs(moves).max() > self._chain.length / 4 and seconds:
            self.drag(pins, frames[1])
            return
        swing = self._chain.most_swing(moves[-1] - moves[0])
        self._plane = self._plane.toward(pins[-1] - pins[0], swing)
        ideal = self._ideal_joints(pins)
        # A tip that has not arrived has no reason to go where the target goes.
        if norm(self.joints[-1] - self._pins[-1])[0] > self._chain.length / 100:
            moves[self._roots :] = moves[0]
        guess = self.joints + interpolate(np.arange(len(ideal)), np.array(self.held), moves)
        if np.abs(self.joints - self._ideal).max() < REACH_TOLERANCE * self._chain.length:
            guess = ideal
        self._pins, self._ideal = pins, ideal
        for _ in range(_ROUNDS_PER_STEP):
            self._round(pins, guess, frames)
            if self._is_calm:
                break
            guess, frames = self.joints, (frames[1], frames[1])

    def drag(self, pins: Array, frame: float) -> None:
        shift = pins[0] - self._pins[0]
        if np.abs(shift).max() > self._chain.length / 4:
            self.carry(shift)
        old = self._pins
        parts = 1 + int(min(40 * np.abs(pins - old).max() / self._chain.length, 20))
        for index in range(1, parts + _STEPS_PER_DRAG):
            self.step(old + min(index / parts, 1.0) * (pins - old), (frame, frame), 0.0)
            if self._is_calm and index >= parts:
                break

    def carry(self, offset: Array) -> None:
        super().carry(offset)
        self._pins, self._ideal = self._pins + offset, self._ideal + offset

    def _take_shape(self, joints: Array) -> None:
        """Kept in the axes of the plane, which carries it along."""
        plane, offsets = self._plane, joints - joints[0]
        turn = quaternions.between(unit(offsets[-1], plane.chord), plane.chord)
        into_plane = quaternions.multiply(quaternions.inverse(plane.rotation()), turn)
        self._shape = quaternions.rotate(into_plane, offsets)

    def _nearest_reach(self) -> float:
        n, half = self._chain.segments, 0.999 * self._bend_limit / 2
        if n * half >= math.pi:
            return 0.0
        return self.link * math.sin(n * half) / math.sin(half) if half else self._chain.length

    def _aim(self, pins: Array) -> Array:
        """The target, or the nearest place to it that the length and the bend limit allow."""
        reach = pins[-1] - pins[0]
        distance = np.clip(norm(reach), self._nearest_reach(), self._chain.length)
        return np.asarray(pins[0] + distance * unit(reach, self._plane.chord))

    def _bulge(self) -> Array:
        return cross(self._plane.rolled(self._chain.roll).side, self._plane.chord)

    def _arc(self, pins: Array, bulge: Array) -> Array:
        chain, chord = self._chain, self._plane.chord
        nearest = max(self._nearest_reach(), 1e-9 * chain.length)
        tip = pins[0] + np.clip((pins[-1] - pins[0]) @ chord, nearest, chain.length) * chord
        return arc_joints(pins[0], tip, chain.segments, chain.length, bulge)

    def _ideal_joints(self, pins: Array) -> Array:
        if self._shape is None:
            return self._arc(pins, self._bulge())
        return np.asarray(pins[0] + quaternions.rotate(self._plane.rotation(), self._shape))

    def _first_guess(self, pins: Array, bulge: Array) -> Array:
        """A curve of about the right length that leaves along the fittings, and has no loops."""
        arc, length = self._arc(pins, bulge), self._chain.length
        if not any(self._fittings):
            return arc
        ends, chord = arc[[0, -1]], self._plane.chord
        leaving = unit(pins[[1, -2]] - pins[[0, -1]]) * np.array(self._fittings)[:, None]
        bulge = unit(reject(bulge / 4 + leaving.sum(axis=0), chord), bulge)
        leaving = np.where(leaving.any(axis=1, keepdims=True), leaving, bulge)
        t = np.linspace(0.0, 1.0, 65)
        basis, hump = bernstein(t), (np.sin(np.pi * t) ** 2)[:, None] * bulge / 2
        for size in length * np.linspace(0.01, 1.0, 100):
            handles = ends + size * leaving
            curve = basis @ np.array([ends[0], *handles, ends[1]]) + size * hump
            if distances(curve)[-1] >= length:
                break
        return resample(curve, self._chain.segments)

    def _round(self, pins: Array, guess: Array, frames: tuple[float, float]) -> None:
        """Where the forces are too much for one solve, it is held back until they are not."""
        has_only_a_limit = not (any(self._fittings) or self._contacts) and self._shape is None
        miss = norm(self._ideal[-1] - self._aim(pins))[0] / self._chain.length
        if has_only_a_limit and miss < REACH_TOLERANCE / 10:
            self.joints, self._is_calm = self._ideal, True
            return
        guess = guess.copy()
        guess[: self._roots] = pins[: self._roots]
        while not (balance := self._balance(pins, guess, frames)).converged:
            if self._proximal_weight >= _MAX_PROXIMAL_WEIGHT:
                break
            self._proximal_weight *= 10
        self.joints, self._tension = balance.joints, balance.tension * balance.converged
        if self._sharpest < math.inf:
            sharpest = norm(np.diff(self.joints, 2, axis=0)).max()
            if not balance.converged or sharpest > 1.005 * self._sharpest:
                self.joints = self._within_limit(self.joints)
        moved = np.abs(self.joints - guess).max() / self._chain.length
        self._is_calm = moved * max(self._proximal_weight / 100, 1.0) < _CALM
        self._proximal_weight *= np.clip(moved / _FASTEST, 0.5, 4.0)
        self._proximal_weight = float(
            np.clip(self._proximal_weight, _MIN_PROXIMAL_WEIGHT, _MAX_PROXIMAL_WEIGHT)
        )

    def _within_limit(self, joints: Array) -> Array:
        """The limit and the lengths win over all else, from the root on."""
        directions = unit(np.diff(joints, axis=0), self._plane.chord)
        cosine, sine = math.cos(self._bend_limit), math.sin(self._bend_limit)
        for before, direction in itertools.pairwise(directions):
            if before @ direction < cosine:
                direction[:] = cosine * before + sine * unit(
                    reject(direction, before), self._plane.side
                )
        return np.vstack([joints[0], joints[0] + self.link * np.cumsum(unit(directions), axis=0)])

    def _balance(self, pins: Array, guess: Array, frames: tuple[float, float]) -> StrandSolution:
        load = self._load(pins, guess)

        def solve(tension: Array) -> StrandSolution:
            return self._strand.solve(load, guess, tension, 12)

        if self._contacts is None:
            return solve(self._tension)
        return self._contacts.keep_clear(load, solve, self._tension, self.joints, guess, frames)

    def _load(self, pins: Array, joints: Array) -> StrandProblem:
        n, length = self._chain.segments, self._chain.length
        gentlest, looping = (math.pi / n) ** 4, 40 * self.link / n**2
        link_stiffness = _HARDEST_PULL * looping / (2e-5 * self.link)
        # A speck of unevenness lets it lean aside where it is pressed squarely on a floor.
        home = self._ideal + 4e-4 * length * self._plane.side * (self._contacts is not None)
        hold = np.full(n + 1, (_HOMING + self._proximal_weight) * gentlest)
        goal = (_HOMING * home + self._proximal_weight * joints) / (_HOMING + self._proximal_weight)
        goal[-1] = self._aim(pins)
        miss = goal[-1] - joints[-1]
        tautness = float(norm(goal[-1] - pins[0])[0] / length) ** 4
        strength = looping * (_HARDEST_PUSH + _HARDEST_PULL * tautness)
        hold[-1] = strength / max(float(norm(miss)[0]), REACH_TOLERANCE * length / 20)
        hold[: self._roots], goal[: self._roots] = 1e3 * link_stiffness, pins[: self._roots]
        is_rod = any(self._fittings) and self._shape is None
        curve = np.diff(self._ideal, 2, axis=0) * (not is_rod)
        lengths = np.full(n, self.link)
        load = StrandProblem(
            hold, goal, np.ones(n - 1), curve, link_stiffness, lengths, float(hold[-2])
        )
        load.sharpest, load.limit_stiffness = (
            self._sharpest,
            _LIMIT_PER_PULL * strength * n / self._sharpest,
        )
        if self._fittings[1]:
            load.last_link = unit(pins[-1] - pins[-2]) * self.link
        return load
