"""Keep the keys of a very large bake within memory.

A bake normally has a key on every frame. Blender takes 72 bytes for each key of each channel, and
while baking again it holds the old keys, their evaluated copy and the new keys at once. A large
bake therefore keys a loop only once, and merges neighbouring pieces of its tracks.

Method: bottom-up merging. Runs of 2, 4, 8, ... pieces are each replaced by the least-squares cubic
through their ends, if that stays within the tolerance at samples of the original pieces.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..bezier import bernstein
from ..errors import MotionError
from ..geometry.vectors import Array
from ..remarks import remark
from .layers import Layer
from .track import Track

MAX_KEYED_FRAMES = 10_000_000
"""The frames that one bake may key, summed over its objects."""

# A bake that keys no more frames than this is left as it is, unless its pieces are too many.
_LARGE_FRAMES = 250_000
# With seven channels to a piece, three copies of these come to 2.7 GB.
_MAX_PIECES = 1_800_000
# The multiples of a track's tolerance that are tried, until it has few enough pieces.
_LOOSENINGS = (1, 2, 4, 8, 16, 32, 64)
# However short a track is, its shape may take this many pieces.
_MIN_PIECES = 64
# Where each original piece is compared with the cubic that would replace it.
_PLACES = np.arange(3) / 3


@dataclass(frozen=True)
class LoopedLayer(Layer):
    """A layer whose track is one period, which repeats until the layer's end."""

    before: Array | None = None
    """The values before the track starts, if they are not its first."""

    @property
    def stop(self) -> float:
        assert self.end is not None
        return self.end

    def __call__(self, frames: Array) -> Array:
        first, last = self.track.frames[[0, -1]]
        rows = self.track(first + (np.clip(frames, first, self.stop) - first) % (last - first))
        if self.before is not None:
            rows[frames < first] = self.before
        return rows


def check_keyed_frames(keyed_frames: float) -> None:
    if keyed_frames > MAX_KEYED_FRAMES:
        raise MotionError(
            f"The objects would be keyed for {keyed_frames:,.0f} frames in all, and the limit is "
            f"{MAX_KEYED_FRAMES:,}. Move fewer objects, or shorten the motion or the scene."
        )


def is_large(keyed_frames: float) -> bool:
    return keyed_frames > _LARGE_FRAMES


class KeyBudget:
    """Shares out the pieces that a bake may have, in proportion to the length of each track."""

    def __init__(self, keyed_frames: float, max_pieces: int = _MAX_PIECES) -> None:
        """`keyed_frames` is the total length of all the tracks. Too many are refused."""
        check_keyed_frames(keyed_frames)
        self._is_large = is_large(keyed_frames)
        self._pieces_per_frame = max_pieces / max(keyed_frames, 1.0)

    def fitted(self, layer: Layer) -> Layer:
        return replace(layer, track=self.fitted_track(layer.track))

    def fitted_track(self, track: Track) -> Track:
        allowed = max(self._pieces_per_frame * np.ptp(track.frames), _MIN_PIECES)
        if not self._is_large and len(track.controls) <= allowed:
            return track
        for factor in _LOOSENINGS:
            merged = thinned(track, factor * track.tolerance)
            if len(merged.controls) > allowed:
                continue
            if factor > 1:
                remark(
                    f"To fit in memory, the keys are up to {factor} times less exact than usual. "
                    "Move fewer objects, or shorten the motion or the scene.",
                    topic="key budget",
                    severity=factor,
                )
            return merged
        raise MotionError(
            "The motion is too irregular to be keyed for so many objects and frames. "
            "Move fewer objects, or shorten the motion or the scene."
        )


def thinned(track: Track, tolerance: Array) -> Track:
    """The same motion in fewer pieces, within `tolerance` for each channel. Jumps stay jumps."""
    count, _, channels = track.controls.shape
    ends = track.controls[:, -1]
    following = np.vstack([track.controls[1:, 0], track.last])
    jumps = (np.abs(following - ends) > tolerance).any(axis=1)
    times = track.frames[:-1, None] + np.diff(track.frames)[:, None] * _PLACES
    values = bernstein(_PLACES) @ track.controls
    controls = track.controls.copy()
    is_kept = np.ones(count, dtype=bool)
    run = 2
    while run <= count:
        runs = count // run
        used = runs * run
        edges = track.frames[: used + 1 : run]
        fractions = (times[:used].reshape(runs, -1) - edges[:-1, None]) / np.diff(edges)[:, None]
        samples = values[:used].reshape(runs, -1, channels)
        cubics, errors = _cubics_through(fractions, samples, following[run - 1 : used : run])
        fits = (errors <= tolerance).all(axis=1) & ~jumps[:used].reshape(runs, run).any(axis=1)
        if not fits.any():
            break
        controls[:used:run][fits] = cubics[fits]
        is_kept[:used].reshape(runs, run)[fits, 1:] = False
        run *= 2
    frames = np.append(track.frames[:-1][is_kept], track.frames[-1])
    return Track(frames, controls[is_kept], track.last.copy(), track.tolerance)


def _cubics_through(fractions: Array, samples: Array, ends: Array) -> tuple[Array, Array]:
    """For each run, the cubic from its first sample to its end, and that cubic's greatest errors.

    `fractions` is (runs, samples), `samples` (runs, samples, channels), `ends` (runs, channels).
    """
    weights = bernstein(fractions.ravel()).reshape(*fractions.shape, 4)
    start, end = samples[:, :1], ends[:, None]
    # Relative to the start, so that a channel that stands still stays exactly flat.
    wanted = samples - start - weights[:, :, 3:] * (end - start)
    inner = weights[:, :, 1:3]
    transposed = inner.swapaxes(1, 2)
    handles = np.linalg.solve(transposed @ inner, transposed @ wanted)
    errors = np.abs(inner @ handles - wanted).max(axis=1)
    return np.concatenate([start, start + handles, end], axis=1), errors
