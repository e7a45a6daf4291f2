"""How far along its flight a piece is. Drivers, nodes and numpy all run this one formula."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..animation.easing import eased
from ..animation.formula import NUMBERS, Maths
from ..geometry import quaternions
from ..geometry.vectors import Array
from .trajectories import Flight

# Exporters lose a rotation at scale 0.
_SMALLEST = 1e-4
_NARROWEST_SWEEP = 1e-3
# A piece that lands at once still takes this share of the flight to tip over.
_QUICKEST_TIP = 0.05


@dataclass(frozen=True)
class Style:
    """What all pieces share, and what is fixed in a bake."""

    sweeps: bool = False
    ease: str = "LINEAR"
    bounce: float = 0.5
    assembles: bool = False
    shrink: float = 0.0
    gravity: float = 0.0
    """How far a piece has fallen at the end."""
    lands: bool = False


class Sliders(NamedTuple):
    """What users key."""

    progress: Any
    distance: Any
    spin: Any
    sweep_width: Any


class PieceState(NamedTuple):
    """A piece is at `centre + travel * course - fall * up`, turned about its axis."""

    travel: Any
    fall: Any
    angle: Any
    size: Any


def stage(style: Style, sliders: Sliders, piece: Any, maths: Maths = NUMBERS) -> PieceState:
    """`piece` has the numbers of a `Flight`."""
    time = sliders.progress
    if style.sweeps:
        width = maths.call("max", sliders.sweep_width, _NARROWEST_SWEEP)
        time = maths.keep("time", maths.clamp((time - piece.order * (1 - width)) / width))
    elif style.ease != "LINEAR" or style.shrink:
        time = maths.clamp(time)
    flown = time
    if style.ease != "LINEAR":
        # Pieces that assemble play the easing on their way in, so a spring overshoots at home.
        curve = eased(style.ease, 1 - time if style.assembles else time, style.bounce, maths)
        flown = maths.keep("eased", 1 - curve if style.assembles else curve)
    size = 1.0
    if style.shrink:
        size = maths.call("max", 1 - style.shrink * time, _SMALLEST)
    if not style.lands:
        angle = piece.spin * sliders.spin * flown
        return PieceState(sliders.distance * flown, style.gravity * flown * flown, angle, size)
    rise, gravity = piece.rise * sliders.distance, style.gravity
    root = maths.call("sqrt", rise * rise + 4 * gravity * piece.drop)
    landing = maths.keep("landing", (rise + root) / (2 * gravity))
    airtime = maths.call("max", maths.call("min", landing, 1.0), _QUICKEST_TIP)
    tipped = maths.keep("tipped", maths.clamp(flown / airtime))
    flown = maths.keep("flown", maths.call("min", flown, landing))
    # Whole turns on top of the tilt, so that it comes to lie flat.
    turns = (piece.spin * sliders.spin * airtime - piece.tilt) / math.tau
    angle = (piece.tilt + math.tau * maths.call("floor", turns + 0.5)) * eased("IN_OUT", tipped)
    fall = gravity * flown * flown + piece.depth * (1 - size) * tipped
    return PieceState(sliders.distance * flown, fall, angle, size)


def moved(
    points: Array, pieces: Array, flight: Flight, up: Array, style: Style, sliders: Sliders
) -> Array:
    """Where points are, each on the piece of this number."""
    count = len(flight.centre)
    travel, fall, angle, size = (
        np.broadcast_to(value, count)[pieces, None] for value in stage(style, sliders, flight)
    )
    centre, turn = flight.centre[pieces], quaternions.from_vector(flight.axis[pieces] * angle)
    place = centre + travel * flight.course[pieces] - fall * up
    return np.asarray(place + size * quaternions.rotate(turn, points - centre))
