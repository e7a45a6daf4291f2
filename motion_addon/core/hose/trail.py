"""A body of rigid links that follows the trail of its head."""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.polyline import distances, interpolate, link_lengths
from ..geometry.vectors import Array, cross, norm, reject, unit
from ..jobs import Job
from .arc_chain import Plane
from .body import Body

# A row of the trail. The axes are those of the line that leads to the point.
_ALONG, _POINT, _AXES = 0, slice(1, 4), slice(4, 10)
# As a share of the length: the finest detail kept, and the way in which a lean rights itself.
_GRAIN, _RIGHTING = 1 / 4000, 0.25
_SPARE_LINKS = 4


@dataclass(frozen=True)
class Slither:
    """A wave that stands still on the trail, so the body winds through it as a snake does."""

    width: float
    wavelength: float


class TrailBody(Body):
    def __init__(self, segments: int, length: float, heading: Array, slither: Slither) -> None:
        """Without a drawn line, the body starts straight, facing `heading`."""
        self._segments, self._length = segments, length
        self._heading, self._slither = unit(heading, np.array([0.0, 1.0, 0.0])), slither
        self.held, self.link = (segments,), length / segments

    def start(self, pins: Array, frame: float, shape: Array | None) -> Job[None]:
        line = pins + [[-self._length], [0.0]] * self._heading if shape is None else shape
        line = line[np.append(True, link_lengths(line) > 1e-9 * self._length)]
        line = line + pins[0] - line[-1]
        first = Plane.arching_up(line[1] - line[0])
        axes = np.concatenate([first.side, cross(first.side, first.chord)])
        self._trail = np.column_stack([distances(line[:2]), line[:2], [axes, axes]])
        for point in line[2:]:
            self._extend(point)
        self._trail[:, _ALONG] -= self._trail[-1, _ALONG]
        self._place()
        yield 1.0

    def resume(self, joints: Array, axes: Array) -> None:
        rows = axes.reshape(-1, 6)
        self._trail = np.column_stack([distances(joints), joints, np.vstack([rows[:1], rows])])
        self._trail[:, _ALONG] -= self._trail[-1, _ALONG]
        self._place()

    def step(self, pins: Array, frames: tuple[float, float], seconds: float) -> None:
        if math.dist(pins[0], self._trail[-1, _POINT]) > 1e-7 * self._length:
            self._extend(pins[0])
            self._place()

    def carry(self, offset: Array) -> None:
        super().carry(offset)
        self._trail[:, _POINT] += offset

    def fit_cycle(self, pins: Array) -> None:
        way = float(link_lengths(pins[:, 0]).sum())
        if way > self._slither.wavelength / 4:
            waves = max(1, round(way / self._slither.wavelength))
            self._slither = replace(self._slither, wavelength=way / waves)

    def sides(self) -> Array:
        directions = unit(np.diff(self.joints, axis=0))
        side, up = self._axes[:, :3], self._axes[:, 3:]
        # In a tight corner a link may point along one of these, but not along both.
        return unit(reject(side, directions) + cross(directions, up), side)

    def _extend(self, point: Array) -> None:
        trail = self._trail
        if len(trail) > 2 and trail[-1, _ALONG] - trail[-2, _ALONG] < _GRAIN * self._length:
            trail = trail[:-1]
        last = trail[-1]
        move, (side, up) = point - last[_POINT], last[_AXES].reshape(2, 3)
        forward, distance = cross(up, side), float(norm(move)[0])
        direction = unit(move, forward)
        # A head that turns straight back does so about its upright.
        side = -side if direction @ forward < -0.999 else _turned(side, forward, direction)
        side = unit(reject(side, direction), side)
        # This pull vanishes all through an upright loop, so that is not rolled out of.
        roll = min(distance / (_RIGHTING * self._length), 1.0) * side[2]
        side = side * math.cos(roll) + cross(direction, side) * math.sin(roll)
        row = [last[_ALONG] + distance, *point, *side, *cross(side, direction)]
        self._trail = np.vstack([trail, row])

    def _place(self) -> None:
        trail = self._trail
        way = self._winding() if self._slither.width else trail[:, :4]
        steps = _walk_back(way, self.link, self._segments)
        along, self.joints = steps[:, 0], steps[:, 1:]
        self._axes = interpolate((along[1:] + along[:-1]) / 2, trail[:, _ALONG], trail[:, _AXES])
        margin = _SPARE_LINKS * self.link + self._length
        self._trail = trail[max(np.searchsorted(trail[:, _ALONG], along[0] - margin) - 1, 0) :]

    def _winding(self) -> Array:
        """The trail with the wave on it, which grows from nothing at the head."""
        trail, wavelength = self._trail, self._slither.wavelength
        count = int(np.clip(48 * self._length / wavelength, 4 * self._segments, 8192))
        behind = np.linspace(1.5 * self._length, 0.0, count)
        along = trail[-1, _ALONG] - behind
        points = interpolate(along, trail[:, _ALONG], trail[:, _POINT])
        lead = unit(trail[1, _POINT] - trail[0, _POINT])
        points += np.minimum(along - trail[0, _ALONG], 0.0)[:, None] * lead
        # An average over a stretch, so that a corner does not tear the wave.
        around = along + wavelength * np.linspace(-0.125, 0.125, 5)[:, None]
        sides = interpolate(around.ravel(), trail[:, _ALONG], trail[:, 4:7]).reshape(5, -1, 3)
        grown = np.minimum(2 * behind / wavelength, 1.0)
        swing = np.sin(2 * np.pi * along / wavelength) * grown * grown * (3 - 2 * grown)
        points += self._slither.width * swing[:, None] * sides.mean(axis=0)
        return np.column_stack([along, points])


def _turned(vector: Array, start: Array, end: Array) -> Array:
    """By the shortest turn from `start`, to which it is square, to `end`."""
    return np.asarray(vector - (vector @ end) / (1 + start @ end) * (start + end))


def _walk_back(line: Array, link: float, links: int) -> Array:
    """From the last point back, each place where the line first gets a link away.

    Rows of the distance along and the position, with the last point last.
    """
    along, points = line[:, _ALONG].tolist(), line[:, _POINT].tolist()
    way = distances(line[:, _POINT]).tolist()
    index, joint = len(points) - 1, points[-1]
    rows = [[along[-1], *joint]]
    for _ in range(links):
        while index and (lacking := link - math.dist(points[index], joint)) > 0:
            # No point that is less far along the line can be far enough away.
            index = max(bisect.bisect_right(way, way[index] - lacking, 0, index) - 1, 0)
        (ax, ay, az), (bx, by, bz) = points[index + 1], points[index]
        x, y, z, dx, dy, dz = ax - joint[0], ay - joint[1], az - joint[2], bx - ax, by - ay, bz - az
        square, lean = dx * dx + dy * dy + dz * dz + 1e-300, x * dx + y * dy + z * dz
        root = lean * lean - square * (x * x + y * y + z * z - link * link)
        t = (math.sqrt(max(root, 0.0)) - lean) / square
        joint = [ax + t * dx, ay + t * dy, az + t * dz]
        rows.append([along[index + 1] + t * (along[index] - along[index + 1]), *joint])
    return np.array(rows[::-1])
