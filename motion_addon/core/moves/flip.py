"""A rigid half turn about the middle of a box, lifted so that no corner dips.

At the angle a, the box rises by (reach + lift) |sin a|, where the reach is how far it extends
horizontally from the hinge.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..animation.easing import ease, eased
from ..animation.fitting import fit, merge_cuts
from ..animation.layers import Layer, Mix, layer_tolerance
from ..animation.track import Track
from ..animation.transforms import HIDDEN, as_matrices, axes_and_lengths, shear
from ..geometry import quaternions
from ..geometry.vectors import UP, Array
from ..jobs import Job

# The cosine between two axes above which an object counts as sheared.
_MAX_SHEAR = 1e-4


@dataclass(frozen=True)
class Sway:
    """A rocking about the hinge, which fades in and out within the frames of `span`."""

    angle: float
    period: float
    phase: float
    span: tuple[float, float]

    def __call__(self, frames: Array) -> Array:
        start, end = self.span
        fade = min(self.period, end - start) / 2
        strength = ease("IN_OUT", np.minimum(frames - start, end - frames) / fade)
        wave = np.sin(2 * np.pi * ((frames - start) / self.period + self.phase))
        return np.asarray(self.angle * strength * wave)


@dataclass(frozen=True)
class FlipParams:
    centre: Array
    half_size: Array
    """The box, in the object's own space."""
    axis: int
    reverse: bool
    lift: float
    """Height added to what the corners need."""
    ease: str
    bounce: float = 0.5
    span: tuple[float, float] | None = None
    """The frames of the turn, if they are not all the frames."""
    sway: Sway | None = None
    box_axes: Array | None = None
    """The box's axes as columns, if it encloses a packet of objects and not just this one."""
    swap: str = ""
    """OUT for the side that is seen until it is edge on, and IN for the side that follows."""
    was_hidden: bool = False
    """Whether an earlier swap has hidden it."""


def long_axis(size: Array) -> int:
    """The axis that a card of this size turns about, as a page does. Ties go to Y."""
    # The factors break ties, and the tiny terms do so for a size of 0.
    thinnest = int(np.argmin(size * [1.0002, 1.0001, 1.0]))
    favoured = size * [1.0001, 1.0002, 1.0] + [2e-30, 3e-30, 1e-30]
    favoured[thinnest] = -1.0
    return int(np.argmax(favoured))


def flip_layer(world: Track, flip: FlipParams) -> Job[Layer]:
    """The layer that flips an object while it moves as the matrices in `world`."""
    start, end = flip.span or world.frames[[0, -1]]
    # Turning about its own axes would bend a sheared object.
    mix = Mix.WORLD if shear(as_matrices(world(world.frames))) > _MAX_SHEAR else Mix.LOCAL
    box_axes = np.eye(3) if flip.box_axes is None else flip.box_axes
    prior_scale = HIDDEN if flip.was_hidden else 1.0

    def layer(frames: Array) -> Array:
        matrices = as_matrices(world(frames))
        linear = matrices[:, :3, :3] / prior_scale
        axes, lengths = axes_and_lengths(linear)
        box = linear @ box_axes
        hinge = axes_and_lengths(box)[0][:, :, flip.axis]
        angle, lift, shown = _angles(flip, frames, (frames - start) / (end - start))
        # Seen along the hinge, a corner dips by at most sin(angle) times its reach to the side.
        reach = np.abs(np.cross(UP, hinge)[:, None] @ box)[:, 0] @ flip.half_size
        rise = UP * (reach[:, None] * np.abs(np.sin(angle)) + lift)
        if flip.reverse:
            angle = -angle
        if mix is Mix.WORLD:
            turn = quaternions.from_vector(hinge * angle * np.sign(np.linalg.det(box))[:, None])
            centre = linear @ flip.centre
            shift = centre - quaternions.rotate(turn, centre) + rise
        else:
            own_hinge = (hinge[:, None] @ axes)[:, 0] * np.sign(np.linalg.det(box_axes))
            turn = quaternions.from_vector(own_hinge * angle)
            centre = lengths * flip.centre
            own_rise = (rise[:, None] @ axes)[:, 0]
            shift = (centre - quaternions.rotate(turn, centre) + own_rise) / (lengths * prior_scale)
        return np.hstack(
            [shift, turn, np.where(shown, 1.0, HIDDEN) / np.full_like(shift, prior_scale)]
        )

    cuts = world.frames
    if flip.span:
        cuts = merge_cuts(merge_cuts(cuts[[0, -1]], np.array([start, end])), cuts)
    return Layer(mix, (yield from fit(layer, cuts, layer_tolerance)), end=end)


def _angles(flip: FlipParams, frames: Array, times: Array) -> tuple[Array, Array, Array]:
    """The angle, the extra height, and whether the object shows. While hidden, it stays put."""
    turned = np.pi * np.asarray(eased(flip.ease, np.clip(times, 0.0, 1.0), flip.bounce))[:, None]
    shown = np.ones_like(turned, dtype=bool)
    if flip.swap:
        shown = (turned >= np.pi / 2 - 1e-9) == (flip.swap == "IN")
    angle = turned - np.pi if flip.swap == "IN" else turned
    if flip.sway:
        angle = angle + flip.sway(frames)[:, None]
    return angle * shown, flip.lift * np.abs(np.sin(turned)) * shown, shown
