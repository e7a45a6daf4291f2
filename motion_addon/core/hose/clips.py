"""Which joints of a hose its clips hold."""

from __future__ import annotations

import numpy as np

from ..geometry.polyline import distances
from ..geometry.vectors import Array, norm

_MIN_LINKS = 2
# Of the way to the last clip, if the rest hangs loose.
_SLACK = 1.2


def clip_joints(
    spans: Array, segments: int, length: float, fittings: tuple[bool, bool], *, loose: bool
) -> list[int]:
    """`spans` are the ways from each pin to the next. Each gets the same share of slack."""
    if loose:
        spans = np.append(spans, max(length / _SLACK - spans.sum(), 0.0))
    links = np.full(len(spans), _MIN_LINKS)
    links[0] += fittings[0]
    links[-1] += fittings[1]
    for _ in range(segments - links.sum()):
        links[np.argmax((spans + 1e-9 * length) / links)] += 1
    return [int(joint) for joint in np.cumsum(links)[:-1]]


def spans_along(line: Array, clips: Array) -> Array:
    """The ways along a line from its start to the place nearest each clip in turn, and on."""
    along, nearest = distances(line), [0]
    for clip in clips:
        nearest.append(nearest[-1] + int(np.argmin(norm(line[nearest[-1] :] - clip))))
    return np.asarray(np.diff(along[[*nearest, -1]]))
