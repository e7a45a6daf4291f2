"""One step of strands among their obstacles and each other, solved until no contact is missed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...geometry.vectors import Array, dot
from ..contacts import LinkContacts
from .coupling import LinkCoupling, Loads
from .obstacles import StrandContacts
from .pairs import StrandPairs
from .planes import ContactPlanes
from .strand import Iterate, Strand, StrandProblem, StrandSolution, minimise

_MAX_SOLVES = 4
# A pair that the solve did not know counts as missed this far inside, as a fraction of both radii.
_MISSED_OVERLAP = 0.05
# A link rests on another if the normal between them points up by at least this much.
_MIN_RESTING_RISE = 0.5


@dataclass
class StrandStep:
    """The joints move from `old` to somewhere near `predicted`. Newton starts at `guess`."""

    strand: Strand
    problem: StrandProblem
    contacts: StrandContacts | None
    old: Array
    predicted: Array
    guess: Array
    tension: Array
    rests: Array | None = None
    """As for `StrandContacts.speculative_planes`."""


class Outcome(NamedTuple):
    solutions: list[StrandSolution]
    loads: Loads | None = None
    overlap: float = 0.0
    """How far links have sunk into each other, as a fraction of both radii."""

    @property
    def converged(self) -> bool:
        return all(solution.converged for solution in self.solutions)


def solve_strands(
    steps: Sequence[StrandStep],
    frames: tuple[float, float],
    iterations: int,
    strands: StrandPairs | None = None,
    loads: Loads | None = None,
) -> Outcome:
    """This adds the planes to the problems. `loads` are those of the step before."""
    for step in steps:
        if contacts := step.contacts:
            step.problem.planes = contacts.speculative_planes(
                step.old, step.predicted, frames, step.rests
            )
    pairs = coupling = None
    if strands:
        old = np.concatenate([step.old for step in steps])
        # Strands that did not touch are solved as if they could not, and checked afterwards.
        if loads:
            pairs = strands.near(old, np.concatenate([step.predicted for step in steps]))
    tensions = [step.tension for step in steps]
    is_pair_missed = False
    for solves_left in reversed(range(_MAX_SOLVES)):
        if strands and pairs:
            coupling = LinkCoupling(strands, pairs, old, loads)
        iterates = [
            Iterate(step.strand, step.problem, step.guess, tension)
            for step, tension in zip(steps, tensions, strict=True)
        ]
        solutions = minimise(iterates, iterations, coupling)
        missed = [
            step.contacts.missed_planes(step.problem.planes, step.old, solution.joints, frames)
            if step.contacts
            else None
            for step, solution in zip(steps, solutions, strict=True)
        ]
        if strands:
            new = np.concatenate([solution.joints for solution in solutions])
            more = _with_missed_pairs(strands, pairs, old, new)
            is_pair_missed, pairs = more is not None, more or pairs
        if not solves_left or not (is_pair_missed or any(missed)):
            break
        for step, planes in zip(steps, missed, strict=True):
            if step.contacts and planes:
                joined = ContactPlanes.joined([step.problem.planes, planes]) or planes
                step.problem.planes = step.contacts.with_room(joined, step.old, frames[1])
        tensions = [solution.tension for solution in solutions]
    solutions = list(map(_clear_of_obstacles, steps, solutions, missed))
    if is_pair_missed:
        return Outcome([s._replace(converged=False) for s in solutions], loads, np.inf)
    return (
        Outcome(solutions, coupling.loads(), coupling.overlap) if coupling else Outcome(solutions)
    )


def resting_normals(strands: StrandPairs, loads: Loads) -> list[Array]:
    """For each link of each strand, the normal of the link that it lies on, or else zero."""
    normals = np.zeros((strands.starts[-1], 3))
    pairs = loads.pairs
    for piece, normal in ((pairs.link_a, pairs.normal), (pairs.link_b, -pairs.normal)):
        on_top = normal[:, 2] > _MIN_RESTING_RISE
        # The links beside one that is held up cannot be pressed down either.
        for joint in (strands.first - 1, strands.last, strands.first):
            normals[joint[piece[on_top]]] = normal[on_top]
    return [own[:-1] for own in strands.by_strand(normals)]


def _with_missed_pairs(
    strands: StrandPairs, known: LinkContacts | None, old: Array, new: Array
) -> LinkContacts | None:
    """The known pairs and all others that came near, or None if none of those others has met."""
    found = strands.near(old, new)
    if found is None:
        return None
    size = strands.radius[found.link_a] + strands.radius[found.link_b]
    heights = dot(found.separations(strands.pieces(new)), found.normal)[:, 0]
    has_met = heights < (1 - _MISSED_OVERLAP) * size
    if known is None:
        return found if has_met.any() else None
    if np.isin(strands.keys(found)[has_met], strands.keys(known)).all():
        return None
    joined = LinkContacts(*map(np.concatenate, zip(known, found, strict=True)))
    return joined.select(np.unique(strands.keys(joined), return_index=True)[1])


def _clear_of_obstacles(
    step: StrandStep, solution: StrandSolution, missed: ContactPlanes | None
) -> StrandSolution:
    """A wrong length heals in the next step, but a joint behind a thin wall would stay there."""
    if step.contacts is None or (solution.converged and missed is None):
        return solution
    planes = ContactPlanes.joined([step.problem.planes, missed])
    joints = step.contacts.projected_out(solution.joints, planes) if planes else solution.joints
    return solution._replace(joints=joints, converged=False)
