"""Tell how a sampled channel goes on beyond its keys: it rests, it repeats, or it runs straight."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..jobs import finish
from .fitting import finest_step, fit, merge_cuts
from .track import Keys, Track

# Two values are compared, and each has been fitted twice: as sampled, and then as a channel.
_SLACK = 4.0
# The fraction of that error within which a channel counts as quite still.
_STILL = 0.01
# In frames. A long handle keeps its slope in float32.
_HANDLE_LENGTH = 8.0


class Cycle(NamedTuple):
    start: float
    period: float


@dataclass(frozen=True)
class Continuation:
    keys: Keys
    cycle: str | None = None
    """The mode of a Cycles modifier."""
    extrapolation: str = "CONSTANT"


def continuation(
    track: Track, keyed: tuple[float, float], sampled: tuple[float, float], cycles: list[Cycle]
) -> Continuation | None:
    """Keys that play a one-channel track for ever, or None if no keys can.

    The track covers `sampled`, which reaches beyond the `keyed` frames by a margin on both sides.
    Whatever the channel does throughout a margin, it is taken to go on doing.
    """
    allowed = _SLACK * float(track.tolerance[0])
    margins = (keyed[0], sampled[0]), (keyed[1], sampled[1])
    # Even a slight swing is kept, since a chain of bones adds up the swings of all its joints.
    if any(_slope(track, *margin, _STILL * allowed) != 0 for margin in margins):
        for cycle in cycles:
            if mode := _cycle_mode(track, cycle, sampled, allowed):
                one_period = _between(track, cycle.start, cycle.start + cycle.period)
                return Continuation(one_period.keys(0, keep_ends=True), mode)
    before, after = (_slope(track, *margin, allowed) for margin in margins)
    if before is None or after is None:
        return None
    if before == 0 and after == 0:
        return Continuation(_between(track, *keyed).keys(0))
    keys = _between(track, *keyed).keys(0, keep_ends=True)
    left, right = keys.left.copy(), keys.right.copy()
    left[0] = keys.points[0] - _HANDLE_LENGTH * np.array([1.0, before])
    right[-1] = keys.points[-1] + _HANDLE_LENGTH * np.array([1.0, after])
    return Continuation(replace(keys, left=left, right=right), extrapolation="LINEAR")


def _slope(track: Track, near: float, far: float, allowed: float) -> float | None:
    """The slope between two frames, or None if the channel does not run straight there."""
    frames = np.linspace(near, far, 4 * round(abs(far - near)) + 1)
    change = track(frames)[:, 0] - track(frames[:1])[0, 0]
    if np.abs(change).max() <= allowed:
        return 0.0
    slope = float(change[-1] / (far - near))
    return slope if np.abs(change - slope * (frames - near)).max() <= allowed else None


def _cycle_mode(
    track: Track, cycle: Cycle, sampled: tuple[float, float], allowed: float
) -> str | None:
    # These stay clear of whole and half frames, where a jump would fall on either side.
    frames = np.arange(sampled[0] + 0.15, sampled[1] - cycle.period, 0.25)
    steps = (track(frames + cycle.period) - track(frames))[:, 0]
    if np.abs(steps).max() <= allowed:
        return "REPEAT"
    first, last = track(np.array([cycle.start, cycle.start + cycle.period]))[:, 0]
    return "REPEAT_OFFSET" if np.abs(steps - (last - first)).max() <= allowed else None


def _between(track: Track, start: float, end: float) -> Track:
    first, last = np.searchsorted(track.frames, [start, end]).clip(max=len(track.controls))
    if track.frames[first] == start and track.frames[last] == end:
        at_end = track(np.array([end]))[0]
        frames, controls = track.frames[first : last + 1], track.controls[first:last]
        return Track(frames, controls, at_end, track.tolerance)
    ends = np.array([start, max(end, start + finest_step(track.frames))])
    return finish(fit(track, merge_cuts(ends, track.frames), lambda _: track.tolerance))
