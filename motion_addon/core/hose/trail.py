"""A body of rigid links that follows the trail of its head.

The motion is kinematic. The head's path is recorded as a polyline, with a frame that is carried
along it by parallel transport and eased upright. From the head back, each joint is then the first
place where the polyline leaves a sphere of one link's radius around the joint before.

The trail is (points, 10), with the head last. Joints are (segments + 1, 3), with the head last too.
"""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.polyline import distances, interpolate, link_lengths
from ..geometry.vectors import Array, cross, norm, reject, unit
from ..jobs import Job
from .arc_chain import ArcPlane
from .body import Body

# A row of the trail: the distance along it, the point, and the side and up axes of the stretch that
# leads to the point.
_ALONG, _POINT, _AXES = 0, slice(1, 4), slice(4, 10)
_SIDE = slice(4, 7)
# As fractions of the length: the finest detail kept, and the distance in which a lean is righted.
_MIN_SPACING = 1 / 4000
_RIGHTING_DISTANCE = 0.25
# Behind the tail, the trail is kept for one body length and this many links.
_SPARE_LINKS = 4
_REVERSAL_COSINE = -0.999
_SAMPLES_PER_WAVE = 48
_MAX_WAVE_SAMPLES = 8192


@dataclass(frozen=True)
class Slither:
    """A wave that stands still on the trail, so the body winds through it as a snake does."""

    width: float
    wavelength: float


class TrailBody(Body):
    def __init__(self, segments: int, length: float, heading: Array, slither: Slither) -> None:
        """Without a drawn line, the body starts straight, facing `heading`."""
        self._segments = segments
        self._length = length
        self._heading = unit(heading, np.array([0.0, 1.0, 0.0]))
        self._slither = slither
        self.held = (segments,)
        self.link = length / segments

    def start(self, pins: Array, frame: float, shape: Array | None) -> Job[None]:
        line = pins + [[-self._length], [0.0]] * self._heading if shape is None else shape
        line = line[np.append(True, link_lengths(line) > 1e-9 * self._length)]
        line = line + pins[0] - line[-1]
        first = ArcPlane.arching_up(line[1] - line[0])
        axes = np.concatenate([first.side, cross(first.side, first.chord)])
        self._trail = np.column_stack([distances(line[:2]), line[:2], [axes, axes]])
        for point in line[2:]:
            self._extend(point)
        self._trail[:, _ALONG] -= self._trail[-1, _ALONG]
        self._place_joints()
        yield 1.0

    def resume(self, joints: Array, axes: Array) -> None:
        rows = axes.reshape(-1, 6)
        self._trail = np.column_stack([distances(joints), joints, np.vstack([rows[:1], rows])])
        self._trail[:, _ALONG] -= self._trail[-1, _ALONG]
        self._place_joints()

    def step(self, pins: Array, frames: tuple[float, float], seconds: float) -> None:
        if math.dist(pins[0], self._trail[-1, _POINT]) > 1e-7 * self._length:
            self._extend(pins[0])
            self._place_joints()

    def carry(self, offset: Array) -> None:
        super().carry(offset)
        self._trail[:, _POINT] += offset

    def fit_cycle(self, pins: Array) -> None:
        """Adjust the wavelength, so that one cycle covers a whole number of waves."""
        distance = float(link_lengths(pins[:, 0]).sum())
        if distance > self._slither.wavelength / 4:
            waves = max(1, round(distance / self._slither.wavelength))
            self._slither = replace(self._slither, wavelength=distance / waves)

    def sides(self) -> Array:
        directions = unit(np.diff(self.joints, axis=0))
        side, up = self._axes[:, :3], self._axes[:, 3:]
        # In a tight corner a link may point along one of these, but not along both.
        return unit(reject(side, directions) + cross(directions, up), side)

    def _extend(self, point: Array) -> None:
        trail = self._trail
        if len(trail) > 2 and trail[-1, _ALONG] - trail[-2, _ALONG] < _MIN_SPACING * self._length:
            trail = trail[:-1]
        last = trail[-1]
        side, up = last[_AXES].reshape(2, 3)
        forward = cross(up, side)
        move = point - last[_POINT]
        distance = float(norm(move)[0])
        direction = unit(move, forward)
        # A head that turns straight back does so about its upright.
        reverses = direction @ forward < _REVERSAL_COSINE
        side = -side if reverses else _transported(side, forward, direction)
        side = unit(reject(side, direction), side)
        # Roll until the side is level. It already is in a vertical loop, so that causes no roll.
        roll = min(distance / (_RIGHTING_DISTANCE * self._length), 1.0) * side[2]
        side = side * math.cos(roll) + cross(direction, side) * math.sin(roll)
        row = [last[_ALONG] + distance, *point, *side, *cross(side, direction)]
        self._trail = np.vstack([trail, row])

    def _place_joints(self) -> None:
        """Put the joints on the trail, and forget the trail that is far behind them."""
        trail = self._trail
        path = self._slithering_path() if self._slither.width else trail
        rows = _walk_back(path, self.link, self._segments)
        along = rows[:, _ALONG]
        self.joints = rows[:, _POINT]
        self._axes = interpolate((along[1:] + along[:-1]) / 2, trail[:, _ALONG], trail[:, _AXES])
        margin = _SPARE_LINKS * self.link + self._length
        oldest = np.searchsorted(trail[:, _ALONG], along[0] - margin) - 1
        self._trail = trail[max(oldest, 0) :]

    def _slithering_path(self) -> Array:
        """The trail with the wave on it, which grows from nothing at the head."""
        trail, wavelength = self._trail, self._slither.wavelength
        wanted = _SAMPLES_PER_WAVE * self._length / wavelength
        count = int(np.clip(wanted, 4 * self._segments, _MAX_WAVE_SAMPLES))
        behind = np.linspace(1.5 * self._length, 0.0, count)
        along = trail[-1, _ALONG] - behind
        points = interpolate(along, trail[:, _ALONG], trail[:, _POINT])
        # Before its first point, the trail is continued in a straight line.
        lead = unit(trail[1, _POINT] - trail[0, _POINT])
        points += np.minimum(along - trail[0, _ALONG], 0.0)[:, None] * lead
        # The side is averaged over a quarter of a wave, so that a corner does not tear the wave.
        around = along + wavelength * np.linspace(-0.125, 0.125, 5)[:, None]
        sides = interpolate(around.ravel(), trail[:, _ALONG], trail[:, _SIDE]).reshape(5, -1, 3)
        grown = np.minimum(2 * behind / wavelength, 1.0)
        swing = np.sin(2 * np.pi * along / wavelength) * grown * grown * (3 - 2 * grown)
        points += self._slither.width * swing[:, None] * sides.mean(axis=0)
        return np.column_stack([along, points])


def _transported(vector: Array, start: Array, end: Array) -> Array:
    """Parallel transport of a vector that is perpendicular to `start`, in one turn to `end`."""
    return np.asarray(vector - (vector @ end) / (1 + start @ end) * (start + end))


def _walk_back(line: Array, link: float, links: int) -> Array:
    """From the last point back, each place where the line first gets a link away.

    Returns rows of the distance along and the position, in the order of the line. The loop uses
    plain floats, which are far quicker than numpy for one point at a time.
    """
    along = line[:, _ALONG].tolist()
    points = line[:, _POINT].tolist()
    arc_lengths = distances(line[:, _POINT]).tolist()
    index = len(points) - 1
    joint = points[-1]
    rows = [[along[-1], *joint]]
    for _ in range(links):
        while index:
            shortfall = link - math.dist(points[index], joint)
            if not shortfall > 0:
                break
            # No point that is less than the shortfall back along the line can be far enough away.
            latest = arc_lengths[index] - shortfall
            index = max(bisect.bisect_right(arc_lengths, latest, 0, index) - 1, 0)
        # Solve |a + t (b - a) - joint| = link for the larger t.
        ax, ay, az = points[index + 1]
        bx, by, bz = points[index]
        x, y, z = ax - joint[0], ay - joint[1], az - joint[2]
        dx, dy, dz = bx - ax, by - ay, bz - az
        quadratic = dx * dx + dy * dy + dz * dz + 1e-300
        half_linear = x * dx + y * dy + z * dz
        constant = x * x + y * y + z * z - link * link
        discriminant = half_linear * half_linear - quadratic * constant
        t = (math.sqrt(max(discriminant, 0.0)) - half_linear) / quadratic
        joint = [ax + t * dx, ay + t * dy, az + t * dz]
        rows.append([along[index + 1] + t * (along[index] - along[index + 1]), *joint])
    return np.array(rows[::-1])
