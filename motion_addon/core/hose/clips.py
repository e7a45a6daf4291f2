"""Which joints of a hose its clips hold."""

from __future__ import annotations

import numpy as np

from ..geometry.polyline import distances
from ..geometry.vectors import Array, norm

_MIN_LINKS_PER_SPAN = 2
# With a loose end, the hose up to the last clip is this many times as long as its route.
_SLACK = 1.2


def clip_joints(
    spans: Array, segments: int, length: float, fittings: tuple[bool, bool], *, loose: bool
) -> list[int]:
    """The joint for each clip, chosen so that all the spans are about equally slack.

    `spans` are the distances from each pin to the next. Each link in turn goes to the span that has
    the most distance for each of its links.
    """
    if loose:
        spans = np.append(spans, max(length / _SLACK - spans.sum(), 0.0))
    links = np.full(len(spans), _MIN_LINKS_PER_SPAN)
    # A fitting holds one link of its span straight.
    start_is_fitted, end_is_fitted = fittings
    links[0] += int(start_is_fitted)
    links[-1] += int(end_is_fitted)
    for _ in range(segments - links.sum()):
        links[np.argmax((spans + 1e-9 * length) / links)] += 1
    return [int(joint) for joint in np.cumsum(links)[:-1]]


def spans_along(line: Array, clips: Array) -> Array:
    """The lengths of a line's parts, if it is cut at the point nearest each clip in turn."""
    along = distances(line)
    nearest = [0]
    for clip in clips:
        nearest.append(nearest[-1] + int(np.argmin(norm(line[nearest[-1] :] - clip))))
    return np.asarray(np.diff(along[[*nearest, -1]]))
