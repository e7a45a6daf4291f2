"""Fit keys to a simulation's results, which are known only at its evenly spaced steps.

The pieces are cubic Hermite splines with central-difference (Catmull-Rom) slopes. Each frame gets
one piece. Where that misses a step by more than the tolerance, the frame gets one for each step.

`frames` is (steps,), with `per_frame` steps to a frame, and starts and ends on whole frames.
`rows` is (steps, channels), and `tolerance` is (channels,).

The slope limit is from Fritsch and Carlson, "Monotone piecewise cubic interpolation", SIAM J.
Numer. Anal. 17, 1980.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..bezier import bernstein
from ..geometry.vectors import Array
from .track import Track

# A slope may be this many times the smaller of the differences on its two sides.
_MAX_SLOPE_RATIO = 3
# How far the handles of a one-step piece may lie from its chord, in tolerances.
_MAX_BULGE = 4


def fit_steps(frames: Array, rows: Array, tolerance: Array, per_frame: int, *, loop: bool) -> Track:
    """For independent channels, each of which stays within its tolerance at every step."""
    incoming, outgoing = _differences(rows, loop=loop)
    # Beside a jump or a bounce, the full slope would overshoot.
    max_slope = _MAX_SLOPE_RATIO * np.minimum(np.abs(incoming), np.abs(outgoing))
    slopes = np.clip((incoming + outgoing) / 2, -max_slope, max_slope)

    def step_pieces(starts: Array) -> Array:
        pieces = _hermite(rows, slopes, starts, 1)
        chords = pieces[:, :1] + np.linspace(0, 1, 4)[:, None] * outgoing[starts, None]
        # A piece that bulges far from its chord would round off a real corner, so it is straight.
        is_smooth = np.abs(pieces - chords).max(axis=1, keepdims=True) < _MAX_BULGE * tolerance
        return np.where(is_smooth, pieces, chords)

    def misses(fitted: Array) -> Array:
        return np.asarray(np.any(np.abs(fitted - rows[:-1]) > tolerance, axis=1))

    edges, controls = _pieces(rows, slopes, per_frame, misses, step_pieces)
    return Track(frames[edges], controls, rows[-1], tolerance)


def fit_coupled_steps(
    frames: Array,
    rows: Array,
    tolerance: Array,
    per_frame: int,
    misses: Callable[[Array], Array],
    *,
    loop: bool,
) -> Track:
    """For channels whose errors add up, such as the rotations along a chain.

    No slope is limited, because errors cancel only if all channels are treated alike. `misses`
    gets the fitted rows of all steps but the last, and returns which of them are too far off.
    """
    incoming, outgoing = _differences(rows, loop=loop)
    slopes = (incoming + outgoing) / 2

    def step_pieces(starts: Array) -> Array:
        return _hermite(rows, slopes, starts, 1)

    edges, controls = _pieces(rows, slopes, per_frame, misses, step_pieces)
    return Track(frames[edges], controls, rows[-1], tolerance)


def _differences(rows: Array, *, loop: bool) -> tuple[Array, Array]:
    """For each row, the change from the previous row, and the change to the next."""
    changes = np.diff(rows, axis=0)
    incoming = np.vstack([changes[-1:] if loop else changes[:1], changes])
    outgoing = np.vstack([changes, changes[:1] if loop else changes[-1:]])
    return incoming, outgoing


def _pieces(
    rows: Array,
    slopes: Array,
    per_frame: int,
    misses: Callable[[Array], Array],
    step_pieces: Callable[[Array], Array],
) -> tuple[Array, Array]:
    """The steps at the edges of the pieces, and the pieces' Bezier controls."""
    steps = np.arange(len(rows) - 1)
    frame_pieces = _hermite(rows, slopes, steps[::per_frame], per_frame)
    fitted = (bernstein(np.arange(per_frame) / per_frame) @ frame_pieces).reshape(len(steps), -1)
    frame_is_split = np.asarray(misses(fitted).reshape(-1, per_frame).any(axis=1))
    starts = np.flatnonzero(np.repeat(frame_is_split, per_frame) | (steps % per_frame == 0))
    controls = frame_pieces[starts // per_frame]
    is_one_step = frame_is_split[starts // per_frame]
    if is_one_step.any():
        controls[is_one_step] = step_pieces(starts[is_one_step])
    return np.append(starts, len(steps)), controls


def _hermite(values: Array, slopes: Array, starts: Array, span: int) -> Array:
    """Bezier controls for pieces that are `span` steps long. The slopes are per step."""
    start, end = values[starts], values[starts + span]
    leaving, arriving = slopes[starts] * (span / 3), slopes[starts + span] * (span / 3)
    return np.stack([start, start + leaving, end - arriving, end], axis=1)
