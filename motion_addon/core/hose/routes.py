"""A rope's route: which joints its clips hold, its place in a bundle, and a coil to start in."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..geometry.polyline import distances, resample
from ..geometry.vectors import UP, Array, cross, norm, perpendicular, reject, unit

_MIN_LINKS_PER_SPAN = 2
# With a loose end, the hose up to the last clip is this many times as long as its route.
_SLACK = 1.2
COIL_DISTANCE = 1.8
"""From the anchor to the centre of its coil, in the coil's radii."""
# The distance between neighbours in a bundle, and between the turns of a coil, in radii.
_SPACING = 2.05
_POINTS_PER_TURN = 48
_MAX_COIL_POINTS = 16_384
# A coil's turns are off its centre by this many of the rope's radii, so that they lie across each
# other. Turns that are stacked exactly would topple.
_COIL_SCATTER = 2.5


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


def bundle_offsets(routes: Sequence[Array], clips: Sequence[int], radii: Array) -> list[Array]:
    """For each rope, where it passes each of its clips, so that those at one clip lie side by side.

    A route has the positions of the anchor, of so many `clips`, and of any target.
    """
    offsets = [np.zeros((count, 3)) for count in clips]
    waiting = [(rope, clip) for rope, count in enumerate(clips) for clip in range(count)]
    while waiting:
        first, at = waiting[0]
        around = routes[first][at : at + 3]
        bundle: dict[int, int] = {}
        for rope, clip in waiting:
            if math.dist(routes[rope][clip + 1], around[1]) < radii[rope] + radii[first]:
                bundle.setdefault(rope, clip)
        waiting = [(rope, clip) for rope, clip in waiting if bundle.get(rope) != clip]
        along = unit(unit(np.diff(around, axis=0)).sum(axis=0), unit(around[1] - around[0], UP))
        side = unit(cross(along, UP), perpendicular(along), shortest=1e-3)
        places = _packed(len(bundle)) @ np.array([side, cross(side, along)])
        for (rope, clip), place in zip(bundle.items(), places, strict=True):
            offsets[rope][clip] = _SPACING * radii[list(bundle)].max() * place
    return offsets


def _packed(count: int) -> Array:
    """A compact patch of a hexagonal lattice with unit spacing, about the origin."""
    steps = np.arange(-math.isqrt(count), math.isqrt(count) + 1)
    cells = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    lattice = cells @ np.array([[1.0, 0.0], [0.5, math.sqrt(0.75)]])
    patch = lattice[np.argsort(norm(lattice - [0.2, 0.05])[:, 0])[:count]]
    return np.asarray(patch - patch.mean(axis=0))


def coiled(route: Array, toward: Array, length: float, radius: float, coil_radius: float) -> Array:
    """A line from the route's first point onto a coil, down that, and on through the other points.

    The coil takes all the length that is spare. It stands level with the first point, `toward`
    that side of it, and rope comes off its top when that point is pulled away.
    """
    inward = unit(reject(toward, UP), np.array([1.0, 0.0, 0.0]), shortest=1e-6)
    coil_radius = max(coil_radius, (_COIL_SCATTER + 2) * radius)
    most = 1.5 * length / (2 * np.pi * coil_radius)
    turns = np.linspace(0.0, most, int(min(_POINTS_PER_TURN * most, _MAX_COIL_POINTS)) + 2)
    # The scatter goes round by the golden angle in each turn, so it never repeats.
    scatter = _COIL_SCATTER * radius * np.exp(2.4j * turns)
    # The lead meets the top turn as a tangent, where that turn is the outermost.
    tangent = np.exp(1j * math.acos(1 / COIL_DISTANCE))
    flat = coil_radius * COIL_DISTANCE - tangent * (
        coil_radius * np.exp(2j * np.pi * turns) + scatter
    )
    coil = route[0] + np.column_stack([flat.real, flat.imag]) @ [inward, cross(UP, inward)]
    heights = _SPACING * radius * turns
    needed = distances(coil) + abs(flat[0]) / 2 + np.hypot(abs(flat[0]) / 2, heights)
    if len(route) > 1:
        needed = needed + norm(route[1] - coil)[:, 0] + distances(route[1:])[-1]
    count = int(np.argmax(needed > length))
    if not count:
        return resample(route if len(route) > 1 else np.vstack([route, coil[0]]), len(coil))
    wound = coil[:count] + heights[:count][::-1, None] * UP
    # It rises clear of the lower turns first.
    rise = (route[0] + coil[0]) / 2 + heights[count - 1] * UP
    return resample(np.vstack([route[0], rise, wound, route[1:]]), len(coil))
