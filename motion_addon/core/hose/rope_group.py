"""Step ropes that may touch themselves and each other. A rope on its own is a group of one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..geometry.polyline import link_lengths
from ..geometry.vectors import Array
from ..physics.strands.coupling import Loads
from ..physics.strands.pairs import RoundStrand, StrandPairs
from ..physics.strands.strand import StrandSolution
from ..physics.strands.system import Outcome, StrandStep, resting_normals, solve_strands
from .rope import Drive, Simulation

_ITERATIONS = 12
_QUASI_STATIC_ITERATIONS = 30
_MAX_HALVINGS = 2
# A step is halved this many times more if links would sink into each other by over `_MAX_OVERLAP`.
_EXTRA_HALVINGS = 2
_MAX_OVERLAP = 0.12
# A contact crushes a rope if its force is this many times the tension, and more than it takes to
# move the whole rope by a link in one step.
_CRUSH = 4.0
_MAX_RELEASES = 3
# A solve that fails, and strains a link by this much more than any was strained, has no solution.
_TEARING_STRAIN = 0.02


class RopeGroup:
    def __init__(self, simulations: Sequence[Simulation], touches: Array | None = None) -> None:
        """`touches` says for each two ropes whether they collide, and for one, with itself."""
        self.simulations = list(simulations)
        self._touches = touches
        self._strands = self._pairs()
        self.loads: Loads | None = None
        """The contacts between links in the last step."""
        self.passed_through: set[int] = set()
        """The frames on which links could not be kept apart."""
        self.converged = True
        """Whether the last solve did."""
        self._is_asleep = True

    def replace(self, index: int, simulation: Simulation) -> None:
        """Go on with a rope whose joints are numbered anew."""
        self.simulations[index] = simulation
        self._strands, self.loads, self._is_asleep = self._pairs(), None, False

    def stop(self) -> None:
        """Put the ropes to sleep: they lie still until something acts on one."""
        self.set_velocities([np.zeros_like(simulation.joints) for simulation in self.simulations])

    def set_velocities(self, velocities: Sequence[Array]) -> None:
        for simulation, velocity in zip(self.simulations, velocities, strict=True):
            simulation.set_velocity(velocity)
        self._is_asleep = not any(velocity.any() for velocity in velocities)

    def step(self, drives: Sequence[Drive], frames: tuple[float, float], seconds: float) -> None:
        if self._is_asleep:
            each = zip(self.simulations, drives, self._rests(), strict=True)
            if all(rope.is_undisturbed(drive, frames, rests) for rope, drive, rests in each):
                return
        self._advance(drives, frames, seconds, _MAX_HALVINGS)
        self._is_asleep = False
        if all(simulation.is_at_rest(seconds) for simulation in self.simulations):
            self.stop()

    def quasi_static_step(self, drives: Sequence[Drive], frame: float, seconds: float) -> float:
        """A step from rest that keeps no velocity. Returns the largest move."""
        for _ in range(1 + 2 * _EXTRA_HALVINGS):
            each = zip(self.simulations, drives, strict=True)
            steps = [simulation.quasi_static_step(drive, seconds) for simulation, drive in each]
            outcome = self._solve(steps, (frame, frame), _QUASI_STATIC_ITERATIONS)
            if outcome.overlap < _MAX_OVERLAP:
                break
            seconds /= 3
        self._take_loads(outcome, frame)
        return max(map(Simulation.accept_quasi_static, self.simulations, steps, outcome.solutions))

    def _advance(
        self, drives: Sequence[Drive], frames: tuple[float, float], seconds: float, halvings: int
    ) -> None:
        """One step. If its solve does not converge, two backward Euler steps of half the time."""
        simulations = self.simulations
        for _ in range(1 + _MAX_RELEASES):
            each = zip(simulations, drives, strict=True)
            steps = [simulation.dynamic_step(drive, seconds) for simulation, drive in each]
            outcome = self._solve(steps, frames, _ITERATIONS if halvings > 0 else 2 * _ITERATIONS)
            results = zip(simulations, steps, outcome.solutions, strict=True)
            if not sum(_is_released(*result, is_last=halvings <= 0) for result in results):
                break
        if not outcome.converged and halvings > (
            -_EXTRA_HALVINGS if outcome.overlap > _MAX_OVERLAP else 0
        ):
            start, end = frames
            halves = list(map(Simulation.halfway, simulations, drives)), drives
            spans = (start, (start + end) / 2), ((start + end) / 2, end)
            for half, span in zip(halves, spans, strict=True):
                self._use_backward_euler()
                self._advance(half, span, seconds / 2, halvings - 1)
            self._use_backward_euler()
            return
        self._take_loads(outcome, frames[1])
        for simulation, step, solution, on_links in zip(
            simulations, steps, outcome.solutions, self._on_links(), strict=True
        ):
            simulation.accept(step, solution, seconds, on_links)

    def _solve(
        self, steps: Sequence[StrandStep], frames: tuple[float, float], iterations: int
    ) -> Outcome:
        if self.loads:
            for step, rests in zip(steps, self._rests(), strict=True):
                step.rests = rests
        return solve_strands(steps, frames, iterations, self._strands, self.loads)

    def _take_loads(self, outcome: Outcome, frame: float) -> None:
        self.loads, self.converged = outcome.loads, outcome.converged
        if outcome.overlap > 4 * _MAX_OVERLAP:
            self.passed_through.add(round(frame))

    def _use_backward_euler(self) -> None:
        for simulation in self.simulations:
            simulation.use_backward_euler()

    def _rests(self) -> Sequence[Array | None]:
        """A rope can be pinched against another only if something carries that."""
        if self._strands and self.loads and any(s.touching.any() for s in self.simulations):
            return resting_normals(self._strands, self.loads)
        return [None] * len(self.simulations)

    def _on_links(self) -> Sequence[Array | None]:
        strands, loads = self._strands, self.loads
        if not (strands and loads):
            return [None] * len(self.simulations)
        pieces = np.concatenate([loads.pairs.link_a, loads.pairs.link_b])
        is_pushed = np.zeros(strands.starts[-1], dtype=bool)
        is_pushed[strands.first[pieces]] = is_pushed[strands.last[pieces]] = True
        return strands.by_strand(is_pushed)

    def _pairs(self) -> StrandPairs | None:
        if self._touches is None or not self._touches.any():
            return None
        strands = [
            RoundStrand(s.rope.segments, s.rope.link_length, s.rope.radius, s.rope.friction, s.pins)
            for s in self.simulations
        ]
        return StrandPairs(strands, self._touches)


def _is_released(
    simulation: Simulation, step: StrandStep, solution: StrandSolution, *, is_last: bool
) -> bool:
    """If moving obstacles crush or tear the rope, they give way, and the step must be repeated."""
    planes, forces = step.problem.planes, solution.multipliers
    if step.contacts is None or planes is None or not planes.travel.any():
        return False
    limit = max(_CRUSH * float(step.tension.max()), step.problem.inertia * simulation.rope.mass)
    if solution.converged:
        limit = max(limit, _CRUSH * float(solution.tension.max()))
    elif not is_last:
        return False
    elif _strain(step, solution.joints) > _strain(step, step.old) + _TEARING_STRAIN:
        limit = min(limit, forces.max() / 10)
    links = planes.link[forces > limit]
    return len(links) > 0 and step.contacts.give_way(links, step.old)


def _strain(step: StrandStep, joints: Array) -> float:
    return float(np.abs(link_lengths(joints) / step.problem.rest_lengths - 1).max())
