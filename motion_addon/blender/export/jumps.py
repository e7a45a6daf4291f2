"""Find the frames at which animation jumps, so that linear keys do not smear a jump."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...core.animation.fitting import finest_step, merge_cuts
from ...core.geometry.vectors import Array
from .. import compat
from ..animation import drivers
from ..animation.keys import jump_frames, strips_of

_MAX_JUMPS_PER_FRAME = 4
_MAX_REPEATS = 100_000
_STEPPED_TIME = re.compile(r"\b(floor|ceil|round|trunc|int|fmod)\(.*\bframe\b")


def with_jumps(frames: Array, animated: Iterable[Any], offset: float, stretch: float) -> Array:
    """These frames, and one on each side of every jump in the animation of these data-blocks.

    The animation's own frame is `offset + stretch * frame`.
    """
    first, last = offset + stretch * frames[[0, -1]]
    found = [each for data in animated for each in _jumps_of(data, first, last)]
    jumps = (np.unique(np.concatenate([[], *found])) - offset) / stretch
    jumps = jumps[(jumps >= frames[0]) & (jumps <= frames[-1])]
    if not len(jumps) or len(jumps) > _MAX_JUMPS_PER_FRAME * len(frames):
        return frames
    # Sample just after a subframe key, since its frame may fall short once rounded to float32.
    instant = finest_step(frames)
    at = np.where(jumps % 1 == 0, jumps, jumps + instant / 8)
    # A mirrored cycle, a reversed strip and a strip's end jump just after their frame.
    for more in (at, at - 1.5 * instant, at + 1.5 * instant):
        frames = merge_cuts(frames, more)
    return frames


def _jumps_of(data: Any, first: float, last: float) -> Iterator[Array]:
    animation = getattr(data, "animation_data", None)
    if animation is None:
        return
    for curve in compat.played_curves(animation):
        yield from _curve_jumps(curve, first, last)
    for curve in drivers.all_on(data):
        if curve.driver.expression == "frame":
            yield from _curve_jumps(curve, first, last)
        elif _STEPPED_TIME.search(curve.driver.expression):
            yield _multiples(0.0, 1.0, first, last)
    for strip in strips_of(animation) if animation.use_nla else ():
        yield from _strip_jumps(strip, first, last)


def _curve_jumps(curve: Any, first: float, last: float) -> Iterator[Array]:
    yield (held := jump_frames(curve))
    yield from _steps(curve.modifiers, first, last)
    for modifier in curve.modifiers:
        start, end = curve.range()
        if modifier.type != "CYCLES" or modifier.mute or end <= start:
            continue
        modes = {modifier.mode_before, modifier.mode_after}
        repeated = [held - start]
        if "MIRROR" in modes:
            repeated.append(end - held)
        points = curve.keyframe_points
        if "REPEAT" in modes and points and not math.isclose(points[0].co.y, points[-1].co.y):
            repeated.append(np.zeros(1))
        starts = _multiples(start, end - start, first - (end - start), last)
        yield np.add.outer(starts, np.concatenate(repeated)).ravel()


def _strip_jumps(strip: Any, first: float, last: float) -> Iterator[Array]:
    yield np.array([strip.frame_start, strip.frame_end])
    yield from _steps(strip.modifiers, first, last)
    start, end = strip.action_frame_start, strip.action_frame_end
    curves = compat.played_curves(strip)
    held = np.concatenate([[], *(each for c in curves for each in _curve_jumps(c, start, end))])
    if strip.use_animated_time and len(held):
        yield _multiples(0.0, 1.0, first, last)
    held = np.unique(held[(held >= start) & (held <= end)])
    within = np.append(end - held if strip.use_reverse else held - start, 0.0) * strip.scale
    period = (end - start) * strip.scale
    starts = _multiples(strip.frame_start, period, strip.frame_start, min(strip.frame_end, last))
    yield np.add.outer(starts, within).ravel()


def _steps(modifiers: Any, first: float, last: float) -> Iterator[Array]:
    for modifier in modifiers:
        if modifier.type == "STEPPED" and not modifier.mute:
            yield _multiples(modifier.frame_offset, modifier.frame_step, first, last)


def _multiples(origin: float, step: float, first: float, last: float) -> Array:
    """The frames from `first` to `last` that lie a whole number of steps from the origin."""
    if last - first >= step * _MAX_REPEATS or step <= 0:
        return np.empty(0)
    counts = np.arange(math.ceil((first - origin) / step), math.floor((last - origin) / step) + 1)
    return np.asarray(origin + step * counts)
