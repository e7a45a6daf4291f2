"""Fit keys to a simulation's results, which are known only at its evenly spaced steps.

The pieces are cubic Hermite splines with central-difference (Catmull-Rom) slopes. Each frame gets
one piece. Where that misses a step by more than the tolerance, the frame gets one for each step,
as far as the number of keys allows.

`frames` is (steps,), with `per_frame` steps to a frame, and starts and ends on whole frames.
`rows` is (steps, channels), and `tolerance` is (channels,).

The slope limit is from Fritsch and Carlson, "Monotone piecewise cubic interpolation", SIAM J.
Numer. Anal. 17, 1980.
"""

from __future__ import annotations

import bisect
from collections.abc import Callable

import numpy as np

from ..bezier import bernstein
from ..geometry.vectors import Array
from ..remarks import remark
from .chunks import by_chunks
from .track import FLAT_STEPS, MAX_KEYS, Track

# A slope may be this many times the smaller of the differences on its two sides.
_MAX_SLOPE_RATIO = 3
# How far the handles of a one-step piece may lie from its chord, in tolerances.
_MAX_BULGE = 4


def fit_steps(
    frames: Array,
    rows: Array,
    tolerance: Array,
    per_frame: int,
    *,
    loop: bool,
    max_keys: int | None = None,
) -> Track:
    """For independent channels, each of which stays within its tolerance at every step.

    If that takes more than `max_keys`, they are only sure to be exact on whole frames.
    """
    incoming, outgoing = _differences(rows, np.arange(len(rows)), loop=loop)
    # Beside a jump or a bounce, the full slope would overshoot.
    max_slope = _MAX_SLOPE_RATIO * np.minimum(np.abs(incoming), np.abs(outgoing))
    slopes = np.clip((incoming + outgoing) / 2, -max_slope, max_slope)

    def frame_excess(span: int) -> Array:
        """The worst error in each frame, in tolerances, with pieces of `span` steps."""
        pieces = _hermite(rows, slopes.__getitem__, np.arange(0, len(rows) - 1, span), span)
        errors = np.abs(_at_steps(pieces, span) - rows[:-1]) / tolerance
        return np.asarray(errors.reshape(-1, per_frame * rows.shape[1]).max(axis=1))

    is_split = frame_excess(per_frame) > 1
    spans = np.where(is_split, 1, per_frame)
    if max_keys is not None:
        # A channel takes no keys while it stands still.
        travel = np.abs(outgoing[:-1]).reshape(len(spans), per_frame, -1).sum(axis=1)
        keys_per_piece = np.count_nonzero(travel > tolerance / FLAT_STEPS, axis=1)
        if is_split.any() and np.sum(keys_per_piece * (per_frame // spans)) > max_keys:
            spans = _affordable_spans(frame_excess, per_frame, max_keys, keys_per_piece)
    edges = _edges(spans, per_frame)
    controls = _hermite(rows, slopes.__getitem__, edges[:-1], np.diff(edges))

    is_one_step = (is_split & (spans == 1))[edges[:-1] // per_frame]
    starts = edges[:-1][is_one_step]
    pieces = controls[is_one_step]
    chords = pieces[:, :1] + np.linspace(0, 1, 4)[:, None] * outgoing[starts, None]
    # A piece that bulges far from its chord would round off a real corner, so it is straight.
    is_smooth = np.abs(pieces - chords).max(axis=1, keepdims=True) < _MAX_BULGE * tolerance
    controls[is_one_step] = np.where(is_smooth, pieces, chords)
    return Track(frames[edges], controls, rows[-1], tolerance)


def fit_coupled_steps(
    frames: Array,
    rows: Array,
    tolerance: Array,
    per_frame: int,
    excess: Callable[[Array, slice], Array],
    *,
    loop: bool,
    max_keys: int = MAX_KEYS,
) -> Track:
    """For channels whose errors add up, such as the rotations along a chain.

    No slope is limited, because errors cancel only if all channels are treated alike. `excess` gets
    fitted rows and the slice of their steps, and returns each row's error in tolerances. The
    controls are float32, as keys are.
    """
    frame_count = (len(rows) - 1) // per_frame
    row_size = rows.shape[1]

    def slopes(steps: Array) -> Array:
        incoming, outgoing = _differences(rows, steps, loop=loop)
        return np.asarray((incoming + outgoing) / 2)

    def frame_excess(span: int) -> Array:
        """The worst error in each frame, with pieces of `span` steps."""

        def worst(part: slice) -> Array:
            steps = slice(part.start * per_frame, part.stop * per_frame)
            pieces = _hermite(rows, slopes, np.arange(steps.start, steps.stop, span), span)
            errors = excess(_at_steps(pieces, span), steps)
            return np.asarray(errors.reshape(-1, per_frame).max(axis=1))

        return by_chunks(worst, frame_count, per_frame * row_size)

    spans = np.where(frame_excess(per_frame) > 1, 1, per_frame)
    # A channel that stands still takes no keys.
    moving_channels = np.count_nonzero(np.ptp(rows, axis=0) > tolerance / FLAT_STEPS)
    if np.any(spans < per_frame) and moving_channels * np.sum(per_frame // spans) > max_keys:
        spans = _affordable_spans(frame_excess, per_frame, max_keys, int(moving_channels))
    edges = _edges(spans, per_frame)
    starts = edges[:-1]
    lengths = np.diff(edges)

    def controls(part: slice) -> Array:
        return _hermite(rows, slopes, starts[part], lengths[part]).astype(np.float32)

    all_controls = by_chunks(controls, len(starts), 4 * row_size)
    return Track(frames[edges], all_controls, rows[-1].astype(np.float32), tolerance)


def _affordable_spans(
    frame_excess: Callable[[int], Array], per_frame: int, max_keys: int, keys_per_piece: Array | int
) -> Array:
    """The steps per piece in each frame that make the worst error smallest within `max_keys`.

    Each frame gets at least one piece, whatever that costs.
    """
    choices = np.array([span for span in range(per_frame, 0, -1) if per_frame % span == 0])
    errors = [frame_excess(span) for span in choices[:-1].tolist()]
    # Pieces of one step pass through every step.
    table = np.array([*errors, np.zeros_like(errors[0])])

    def spans_within(limit: float) -> Array:
        return np.asarray(choices[np.argmax(table <= limit, axis=0)])

    def is_affordable(limit: float) -> bool:
        return bool(np.sum(keys_per_piece * (per_frame // spans_within(limit))) <= max_keys)

    limits = np.unique(np.maximum(table, 1.0)).tolist()
    limit = limits[bisect.bisect_left(limits, True, hi=len(limits) - 1, key=is_affordable)]
    if limit > 1:
        remark(
            "There is too much fast motion to key it all exactly. Between frames, the keys are off "
            f"by up to {np.ceil(limit):,.0f} times their usual tolerance. Bake fewer frames.",
            topic="fitting",
            severity=limit,
        )
    return spans_within(limit)


def _differences(rows: Array, steps: Array, *, loop: bool) -> tuple[Array, Array]:
    """At these steps, the change from the previous row, and the change to the next."""
    count = len(rows) - 1
    if loop:
        before, after = (steps - 1) % count, steps % count
    else:
        before, after = np.maximum(steps - 1, 0), np.minimum(steps, count - 1)
    return rows[before + 1] - rows[before], rows[after + 1] - rows[after]


def _edges(spans: Array, per_frame: int) -> Array:
    """The steps at the edges of the pieces, given the steps per piece in each frame."""
    steps = np.arange(len(spans) * per_frame)
    return np.append(np.flatnonzero(steps % np.repeat(spans, per_frame) == 0), len(steps))


def _hermite(
    values: Array, slopes: Callable[[Array], Array], starts: Array, span: Array | int
) -> Array:
    """Bezier controls for pieces that are `span` steps long. The slopes are per step."""
    ends: Array = starts + span
    start, end = values[starts], values[ends]
    third = (np.reshape(span, (-1, 1)) / 3).astype(values.dtype)
    leaving, arriving = slopes(starts) * third, slopes(ends) * third
    return np.stack([start, start + leaving, end - arriving, end], axis=1)


def _at_steps(pieces: Array, span: int) -> Array:
    """The rows that pieces of `span` steps give at each of their steps but the last."""
    return np.asarray(bernstein(np.arange(span) / span) @ pieces).reshape(len(pieces) * span, -1)
