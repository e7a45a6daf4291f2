"""Fit Bezier keys to any motion that can be sampled, so that subframes are right too.

The method is least-squares cubics with adaptive bisection. Each piece between two cuts is sampled
at six places t. Its ends P0 and P3 are the first and the last sample, and its handles P1 and P2
minimise the sum of |B(t) - sample(t)|² over the four inner places, where B is the Bezier cubic. A
piece that misses by more than the tolerance is halved, and its halves reuse its samples.
The error is judged from the samples alone, so a wave of eight cycles a frame goes unseen.

Samples have the shape (pieces, 6, channels), and control points (pieces, 4, channels).
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from ..bezier import bernstein
from ..errors import MotionError
from ..geometry.vectors import FLOAT32_EPSILON, Array
from ..jobs import Job, nth_of, subrange
from ..remarks import remark
from .chunks import chunks
from .track import Track

MotionFunction: TypeAlias = Callable[[Array], Array]
"""From frames, in any order, to one row of channel values for each."""

# Where each piece is sampled. Quarters alone would miss an error that is odd about the middle.
_PLACES = np.array([0.0, 0.125, 0.25, 0.5, 0.75, 1.0])
# The same places in both halves of a piece, in sixteenths, and which of those are new.
_HALVES = np.array([[0, 1, 2, 4, 6, 8], [8, 9, 10, 12, 14, 16]])
_KNOWN = (16 * _PLACES).astype(int)
_FRESH = np.setdiff1d(_HALVES, _KNOWN)
_BASIS = bernstein(_PLACES[1:-1])
_INNER = np.hstack([np.eye(len(_BASIS)), -_BASIS[:, 3:]])
_HANDLES = np.linalg.pinv(_BASIS[:, 1:3]) @ _INNER
# From the samples after the first, less the first, to two handles and the inner samples' errors.
_SOLVE = np.vstack([_HANDLES, _BASIS[:, 1:3] @ _HANDLES - _INNER])
# Noise never fits. This bounds the keys that it can cost.
_MAX_SPLITS_PER_PIECE = 16
_SPARE_SPLITS = 256
# Between the samples the error is somewhat larger than at them.
_ERROR_MARGIN = 2


def finest_step(frames: Array) -> float:
    """The shortest piece. Blender merges keys within 0.01 frames, and keeps time as float32."""
    return max(1 / 64, 8 * float(np.spacing(np.float32(np.abs(frames).max()))))


def whole_frames(start: float, end: float) -> Array:
    """Both ends and the whole frames between them."""
    ends = np.array([start, max(end, start + finest_step(np.array([start])))], dtype=float)
    return merge_cuts(ends, np.arange(np.ceil(start), end))


def merge_cuts(cuts: Array, more: Array) -> Array:
    """`cuts`, and those of `more` that lie inside them and leave no piece too short."""
    shortest = 0.99 * finest_step(cuts)
    more = np.unique(more[(more > cuts[0]) & (more < cuts[-1])])
    after = np.searchsorted(cuts, more)
    more = more[np.minimum(cuts[after] - more, more - cuts[after - 1]) >= shortest]
    return np.asarray(np.union1d(cuts, more[np.diff(more, prepend=-np.inf) >= shortest]))


def travel_tolerance(values: Array, fraction: float) -> Array:
    """A fraction of how far these channels move, and no finer than float32 can tell."""
    noise = 4 * FLOAT32_EPSILON * np.abs(values).max()
    return np.full(values.shape[1], max(fraction * np.ptp(values, axis=0).max(), noise, 1e-9))


def scale_tolerance(values: Array, fraction: float) -> Array:
    """A fraction of each channel's greatest size."""
    return np.asarray(np.maximum(fraction * np.abs(values).max(axis=0), 1e-12))


def fit(
    motion: MotionFunction,
    cuts: Array,
    tolerance: Callable[[Array], Array],
    *,
    batch: int = 2048,
    max_splits: float = np.inf,
) -> Job[Track]:
    """A track that is exact at the cuts, halving each piece until it is within tolerance.

    `tolerance` gives each channel's allowed error from a first pass of samples. If the motion is
    so noisy that the splits run out, a remark says where the track misses and by how much.
    """
    starts, widths = cuts[:-1], np.diff(cuts)
    grid = np.append((starts[:, None] + widths[:, None] * _PLACES[:-1]).ravel(), cuts[-1])
    first = yield from subrange(_sample(motion, grid, batch), 0.0, 0.8)
    allowed = tolerance(first)
    samples = first[5 * np.arange(len(starts))[:, None] + np.arange(6)]
    shortest = 0.99 * finest_step(cuts)
    budget = min(_MAX_SPLITS_PER_PIECE * len(starts) + _SPARE_SPLITS, max_splits)
    done_starts, done_controls = [], []
    progress = 0.8
    while True:
        controls, error = _cubics(samples)
        failing = np.any(error > allowed, axis=1)
        finest = failing & (widths < 2 * shortest)
        controls[finest] = _lines_or_holds(samples[finest], allowed)
        split = failing & ~finest
        budget -= int(split.sum())
        if budget < 0:
            _remark_on_misses(starts[split], widths[split], error[split] / allowed)
            split[:] = False
        done_starts.append(starts[~split])
        done_controls.append(controls[~split])
        if not split.any():
            break
        starts, widths, coarse = starts[split], widths[split] / 2, samples[split]
        between = (starts[:, None] + widths[:, None] * _FRESH / 8).ravel()
        earlier, progress = progress, (progress + 1) / 2
        fresh = yield from subrange(_sample(motion, between, batch), earlier, progress)
        fine = np.empty((len(coarse), 17, coarse.shape[2]))
        fine[:, _KNOWN], fine[:, _FRESH] = coarse, fresh.reshape(len(coarse), len(_FRESH), -1)
        samples = np.concatenate([fine[:, half] for half in _HALVES])
        starts, widths = np.concatenate([starts, starts + widths]), np.tile(widths, 2)
    edges = np.concatenate(done_starts)
    order = np.argsort(edges)
    return Track(
        np.append(edges[order], cuts[-1]),
        np.concatenate(done_controls)[order],
        first[-1].copy(),
        allowed,
    )


def fit_in_chunks(
    motion: MotionFunction, cuts: Array, allowed: Array, *, max_pieces: int, batch: int = 2048
) -> Job[Track]:
    """`fit` for a long motion of many channels, with at most `max_pieces` pieces.

    `allowed` is each channel's tolerance. The controls are float32, as keys are.
    """
    if len(cuts) - 1 > max_pieces:
        cuts = whole_frames(cuts[0], cuts[-1])
    spare = max(max_pieces - (len(cuts) - 1), 0)
    parts = chunks(len(cuts) - 1, len(allowed))

    def fitted(*, is_rationed: bool) -> Job[list[Track]]:
        """A track for each part, or none if the splits run out."""
        tracks = []
        left = spare
        for index, part in enumerate(parts):
            own_cuts = cuts[part.start : part.stop + 1]
            ration = left // (len(parts) - index) if is_rationed else np.inf
            fitting = fit(motion, own_cuts, lambda _: allowed, batch=batch, max_splits=ration)
            track = yield from nth_of(fitting, index, len(parts))
            left -= len(track.frames) - len(own_cuts)
            if left < 0:
                return []
            tracks.append(replace(track, controls=track.controls.astype(np.float32)))
        return tracks

    # Splits are shared out evenly only if there are too few, since one part may need most of them.
    tracks = yield from subrange(fitted(is_rationed=False), 0.0, 0.9)
    if not tracks:
        tracks = yield from subrange(fitted(is_rationed=True), 0.9, 1.0)
    edges = np.concatenate([track.frames[:-1] for track in tracks])
    controls = np.concatenate([track.controls for track in tracks])
    return Track(np.append(edges, cuts[-1]), controls, tracks[-1].last.astype(np.float32), allowed)


def _remark_on_misses(starts: Array, widths: Array, excess: Array) -> None:
    """`excess` is the error in multiples of the tolerance, by piece and channel."""
    first, last = np.floor(starts.min()), np.ceil((starts + widths).max())
    worst = float(excess.max())
    remark(
        f"The motion from frame {first:.0f} to {last:.0f} is too noisy to key exactly. Between "
        f"frames, the keys are off by up to {np.ceil(worst):,.0f} times their usual tolerance. "
        "Smooth the animation that the effect follows.",
        topic="fitting",
        severity=worst,
    )


def _sample(motion: MotionFunction, frames: Array, batch: int) -> Job[Array]:
    rows = []
    for start in range(0, len(frames), batch):
        rows.append(motion(frames[start : start + batch]))
        yield min((start + batch) / len(frames), 1.0)
    values = np.concatenate(rows)
    broken = ~np.isfinite(values).all(axis=1)
    if broken.any():
        raise MotionError(
            f"The motion is not a finite number at frame {frames[broken][0]:g}. "
            "Check the transforms, keys and drivers of the inputs."
        )
    return values


def _cubics(samples: Array) -> tuple[Array, Array]:
    """The cubic through each piece's ends that is nearest its inner samples, and its error."""
    start = samples[:, :1]
    # One large product, since many small ones cost more in calls than in sums.
    solved = np.tensordot(_SOLVE, samples[:, 1:] - start, (1, 1)).swapaxes(0, 1)
    error = np.abs(solved[:, 2:], out=solved[:, 2:]).max(axis=1)
    return np.concatenate(
        [start, start + solved[:, :2], samples[:, -1:]], axis=1
    ), _ERROR_MARGIN * error


def _lines_or_holds(samples: Array, allowed: Array) -> Array:
    """For pieces too short to split: a straight line, or a hold where the motion jumps."""
    steps = np.abs(np.diff(samples, axis=1))
    largest = steps.max(axis=1)
    jumps = np.any((largest > 0.9 * steps.sum(axis=1)) & (largest > 4 * allowed), axis=1)
    change = (samples[:, -1:] - samples[:, :1]) * ~jumps[:, None, None]
    return np.asarray(samples[:, :1] + np.linspace(0.0, 1.0, 4)[:, None] * change)
