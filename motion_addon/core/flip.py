"""A rigid half turn about the middle of a box, lifted so that no corner dips."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from . import quaternions
from .arrays import UP, Array
from .easing import ease
from .fitting import fit
from .jobs import Job
from .layers import Layer, Mix, layer_tolerance
from .track import Track
from .transforms import as_matrices, axes_and_lengths, shear


@dataclass(frozen=True)
class Flip:
    centre: Array
    half_size: Array
    """The box, in the object's own space."""
    axis: int
    reverse: bool
    lift: float
    """Height added to what the corners need."""
    ease: str


def long_axis(size: Array) -> int:
    """The axis that a card of this size turns about, as a page does. Ties go to Y."""
    thinnest = int(np.argmin(size * [1.0002, 1.0001, 1.0]))
    favoured = size * [1.0001, 1.0002, 1.0] + [2e-30, 3e-30, 1e-30]
    favoured[thinnest] = -1.0
    return int(np.argmax(favoured))


def flip_layer(world: Track, flip: Flip) -> Job[Layer]:
    """The layer that flips an object while it moves as the matrices in `world`."""
    start, end = world.frames[[0, -1]]
    # Turning about its own axes would bend a sheared object.
    mix = Mix.WORLD if shear(as_matrices(world(world.frames))) > 1e-4 else Mix.LOCAL

    def layer(frames: Array) -> Array:
        matrices = as_matrices(world(frames))
        linear = matrices[:, :3, :3]
        axes, lengths = axes_and_lengths(matrices)
        hinge = axes[:, :, flip.axis]
        angle = np.pi * ease(flip.ease, (frames - start) / (end - start))[:, None]
        # Seen along the hinge, a corner dips by at most sin(angle) times its reach to the side.
        reach = np.abs(np.cross(UP, hinge)[:, None] @ linear)[:, 0] @ flip.half_size
        rise = UP * (reach[:, None] + flip.lift) * np.sin(angle)
        if flip.reverse:
            angle = -angle
        if mix is Mix.WORLD:
            turn = quaternions.from_vector(hinge * angle * np.sign(np.linalg.det(axes))[:, None])
            centre = linear @ flip.centre
            shift = centre - quaternions.rotate(turn, centre) + rise
        else:
            turn = quaternions.from_vector(np.eye(3)[flip.axis] * angle)
            centre = lengths * flip.centre
            own_rise = (rise[:, None] @ axes)[:, 0]
            shift = (centre - quaternions.rotate(turn, centre) + own_rise) / lengths
        return np.hstack([shift, turn, np.ones_like(shift)])

    return Layer(mix, (yield from fit(layer, world.frames, layer_tolerance)))
