"""A piece's motion in closed form. Drivers, nodes and numpy all run this one formula.

At the eased progress t, from 0 to 1, a piece has travelled distance * t along its course and fallen
gravity * t^2. It lands at the positive root of gravity * t^2 - rise * t = drop.
"""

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
_MIN_SIZE = 1e-4
_MIN_SWEEP_WIDTH = 1e-3
# A piece that lands at once still takes this fraction of the flight to tip over.
_MIN_TIP_TIME = 0.05


@dataclass(frozen=True)
class Style:
    """The settings that all pieces have in common, and that a bake fixes."""

    sweeps: bool = False
    ease: str = "LINEAR"
    bounce: float = 0.5
    assembles: bool = False
    shrink: float = 0.0
    gravity: float = 0.0
    """How far a piece has fallen at the end."""
    lands: bool = False
    is_triggered: bool = False
    """Whether a piece's order is the Progress at which it starts, whatever the sweep's width."""


class Sliders(NamedTuple):
    """The values that users can animate after the bake."""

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


def piece_state(style: Style, sliders: Sliders, piece: Any, maths: Maths = NUMBERS) -> PieceState:
    """`piece` has the scalar fields of a `Flight`, as values of the kind that `maths` works on."""
    time = sliders.progress
    if style.sweeps:
        width = maths.call("max", sliders.sweep_width, _MIN_SWEEP_WIDTH)
        if style.is_triggered:
            # Progress runs down to assemble, so a piece then starts at the end of its flight.
            time = (time - piece.order) / width + float(style.assembles)
        else:
            time = (time - piece.order * (1 - width)) / width
        time = maths.keep("time", maths.clamp(time))
    elif style.ease != "LINEAR" or style.shrink:
        time = maths.clamp(time)
    flown = time
    if style.ease != "LINEAR":
        # Pieces that assemble play the easing on their way in, so a spring overshoots at home.
        curve = eased(style.ease, 1 - time if style.assembles else time, style.bounce, maths)
        flown = maths.keep("eased", 1 - curve if style.assembles else curve)
    size = 1.0
    if style.shrink:
        size = maths.call("max", 1 - style.shrink * time, _MIN_SIZE)
    if not style.lands:
        angle = piece.spin * sliders.spin * flown
        return PieceState(sliders.distance * flown, style.gravity * flown * flown, angle, size)
    return _landing_state(style, sliders, piece, flown, size, maths)


def _landing_state(
    style: Style, sliders: Sliders, piece: Any, flown: Any, size: Any, maths: Maths
) -> PieceState:
    """The piece stops where its parabola meets the floor, and has turned to lie flat by then."""
    rise = piece.rise * sliders.distance
    gravity = style.gravity
    root = maths.call("sqrt", rise * rise + 4 * gravity * piece.drop)
    landing = maths.keep("landing", (rise + root) / (2 * gravity))
    airtime = maths.call("max", maths.call("min", landing, 1.0), _MIN_TIP_TIME)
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
    """The points after the motion. `pieces` gives the piece that each one belongs to."""
    count = len(flight.centre)
    travel, fall, angle, size = (
        np.broadcast_to(value, count)[pieces, None] for value in piece_state(style, sliders, flight)
    )
    centre = flight.centre[pieces]
    turn = quaternions.from_vector(flight.axis[pieces] * angle)
    place = centre + travel * flight.course[pieces] - fall * up
    return np.asarray(place + size * quaternions.rotate(turn, points - centre))
