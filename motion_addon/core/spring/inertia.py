"""The accelerations that points on a chain feel, in the frame of their own animation.

Three kinds of motion are not felt as they are. A *cut*, as at a stepped key, displaces a chain but
gives it no speed. A *teleport* is a cut so large that the chain starts afresh. And a share of the
character's *travel* may be ignored, which is then as if the world moved along with it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry import quaternions
from ..geometry.vectors import Array, cross, norm, perpendicular, reject, unit
from ..physics.environment import Environment
from ..physics.timesteps import LEAD_IN, Steps
from .bone_params import Felt

# A move is a cut if it is this many times as long as its neighbours, plus this fraction of the
# tree's size.
_CUT_RATIO = 4
_MIN_CUT = 1e-3
_TELEPORT_TURN = np.radians(135)


class Travel(NamedTuple):
    ignored: Array | None = None
    """(steps, 3, 4): the rigid motion that is not felt on the way from each step to the next."""
    teleports: tuple[int, ...] = ()
    """The frames at which the character has just arrived somewhere else."""

    def resets(self, steps: Steps) -> list[int]:
        """The teleports as simulated steps."""
        inside = (frame for frame in self.teleports if steps.start < frame <= steps.end)
        return [(frame - steps.start) * steps.per_frame for frame in inside]

    def turns(self, steps: Steps) -> Array | None:
        """The ignored rotations, laid out as `_laid_out` does, or None if there are none."""
        if self.ignored is None or np.allclose(self.ignored[..., :3], np.eye(3), rtol=0, atol=1e-9):
            return None
        return np.asarray(self.ignored[_laid_out(steps), :, :3])

    def carried(self, steps: Steps) -> Array | None:
        """The ignored rotation on the way to each simulated step."""
        turns = self.turns(steps)
        return None if turns is None else turns[LEAD_IN:-1]


class Excitation(NamedTuple):
    """By simulated step, tree and point."""

    acceleration: Array
    external: Array
    """The part that is left at a steady speed: gravity, wind and drag."""
    cuts: dict[int, Array]


def find_teleports(matrices: Array, distance: float, steps: Steps) -> tuple[int, ...]:
    """`matrices` are those of the chains' roots in the world, by whole frame and root."""
    jumps = norm(np.diff(matrices[..., 3], axis=0))[..., 0]
    turns = norm(_turns_between(_rotations(matrices)))[..., 0]
    is_teleport = _stands_out(jumps) & (jumps > distance)
    is_teleport |= _stands_out(turns) & (turns > _TELEPORT_TURN)
    return tuple((steps.first + 1 + np.flatnonzero(is_teleport.any(axis=1))).tolist())


def ignored_motion(carrier: Array, felt: Felt, steps: Steps) -> Array:
    """For `Travel.ignored`, from the character's world matrix at each step."""

    def unfelt(moves: Array, max_speed: float) -> Array:
        speeds = felt.share * norm(moves) / steps.seconds
        return np.asarray(moves * (1 - felt.share / np.maximum(speeds / max_speed, 1.0)))

    origins = carrier[..., 3]
    turns = unfelt(_turns_between(_rotations(carrier)), felt.max_turn_speed)
    rotations = quaternions.to_matrix(quaternions.from_vector(turns))
    arrivals = origins[:-1] + unfelt(np.diff(origins, axis=0), felt.max_speed)
    return np.concatenate([rotations, arrivals[..., None] - rotations @ origins[:-1, :, None]], 2)


def excitation(
    points: Array,
    size: Array,
    loop_rotation: Array,
    drag_rate: float,
    travel: Travel,
    environment: Environment,
    steps: Steps,
) -> Excitation:
    """`points` is by step, tree and point. `size` is each tree's."""
    moves = _moves(points, loop_rotation, travel, steps)
    moves, cuts = _split_off_cuts(moves, size)
    turns = travel.turns(steps)
    velocity = _bdf2_derivative(moves, None if turns is None else turns[1:-1], steps.seconds)
    before = _turned(velocity[:-1], None if turns is None else turns[2:-1])
    # The moves are not needed again, and reusing their memory is faster than allocating.
    velocity_lost = np.subtract(before, velocity[1:], out=moves[1:-1])
    apparent = _bdf2_derivative(
        velocity_lost, None if turns is None else turns[3:-1], steps.seconds
    )
    velocity = velocity[LEAD_IN - 1 :]
    for frame in travel.teleports:
        # The derivatives reach `LEAD_IN` steps back.
        arrival = (frame - steps.start) * steps.per_frame
        spoilt = np.arange(arrival - steps.per_frame + 1, arrival + LEAD_IN + 1)
        clean = spoilt[-1]
        if steps.loop:
            period = len(apparent) - 1
            spoilt, clean = np.append(spoilt, spoilt - period), clean % period
        spoilt = spoilt[(spoilt >= 0) & (spoilt < len(apparent))]
        apparent[spoilt] = 0.0
        velocity[spoilt] = velocity[clean] if 0 <= clean < len(velocity) else 0.0
        for step in spoilt.tolist():
            cuts.pop(step, None)
    external = environment.acceleration(points[steps.simulated], steps)
    if drag_rate:
        velocity *= -drag_rate
        external = np.add(velocity, external, out=velocity)
    apparent += external
    return Excitation(apparent, external, cuts)


def _rotations(matrices: Array) -> Array:
    """As quaternions, whatever the scale."""
    y = unit(matrices[..., 1], np.array([0.0, 1.0, 0.0]))
    x = unit(reject(matrices[..., 0], y), perpendicular(y))
    return quaternions.from_matrix(np.stack([x, y, cross(x, y)], axis=-1))


def _turns_between(rotations: Array) -> Array:
    turns = quaternions.multiply(rotations[1:], quaternions.inverse(rotations[:-1]))
    return quaternions.to_vector(turns)


def _stands_out(moves: Array) -> Array:
    """Against the median of four neighbours, so that fast motion that is stepped does not."""
    padded = np.pad(moves, ((2, 2), (0, 0)), mode="median", stat_length=5)
    neighbours = [padded[shift : shift + len(moves)] for shift in (0, 1, 3, 4)]
    return np.asarray(moves > _CUT_RATIO * np.median(neighbours, axis=0))


def _laid_out(steps: Steps) -> Array:
    """The index of the move to each simulated step, with `LEAD_IN` more before and one after."""
    first, last = steps.simulated.start, steps.simulated.stop - 2
    indices = np.arange(first - LEAD_IN - 1, last + 2)
    return indices % (last + 1) if steps.loop else np.clip(indices, first - LEAD_IN, last)


def _moves(points: Array, loop_rotation: Array, travel: Travel, steps: Steps) -> Array:
    index = _laid_out(steps)
    starts = points[:-1]
    if travel.ignored is not None:
        starts = _turned(starts, travel.ignored[..., :3]) + travel.ignored[:, None, None, :, 3]
    moves: Array = (points[1:] - starts).take(index, axis=0)
    if steps.loop:
        moves[: LEAD_IN + 1] = moves[: LEAD_IN + 1] @ loop_rotation.swapaxes(1, 2)
        moves[-1] = moves[-1] @ loop_rotation
    return moves


def _turned(vectors: Array, rotations: Array | None) -> Array:
    return vectors if rotations is None else vectors @ rotations.swapaxes(1, 2)[:, None]


def _split_off_cuts(moves: Array, size: Array) -> tuple[Array, dict[int, Array]]:
    """The moves without cuts and without the last move, and the cuts by simulated step."""
    extent = np.sqrt(np.einsum("stni,stni->st", moves, moves))
    is_cut = extent[1:-1] > _CUT_RATIO * np.maximum(extent[:-2], extent[2:]) + _MIN_CUT * size
    cuts = {}
    for index in (np.flatnonzero(is_cut.any(axis=1)) + 1).tolist():
        cut = moves[index] - (moves[index - 1] + moves[index + 1]) / 2
        cut *= is_cut[index - 1, :, None, None]
        moves[index] -= cut
        if index > LEAD_IN:
            cuts[index - LEAD_IN] = cut
    return moves[:-1], cuts


def _bdf2_derivative(changes: Array, turns: Array | None, seconds: float) -> Array:
    """From a value's change in each step. It matches the stepper, so a free mass stays put."""
    rates: Array = 3 * changes[1:]
    rates -= _turned(changes[:-1], turns)
    rates *= 0.5 / seconds
    return rates
