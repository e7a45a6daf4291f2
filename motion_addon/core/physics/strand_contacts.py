"""Find the planes that keep a strand of round links out of its obstacles."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Self

import numpy as np

from ..geometry.vectors import UP, Array, dot, norm, unit
from .collision import Collider, Contacts, Floor, Obstacles
from .strand import ContactPlanes, StrandProblem, StrandSolution

DEPTH = 0.0125
"""How far a solve may leave a strand inside a surface, as a share of its radius."""

_BEAD_SPACING = 1.5
_MAX_BEADS = 640
_MAX_TRIES = 4
# Beside a pin that is inside something, the strand need only climb out this steeply.
_STEEPEST_ESCAPE = 0.7
# In one step, as a share of a link.
_DEEPEST_PUSH = 0.25
# Lifting a shallow contact out all at once would throw it.
_RECOVERY = 0.1


class StrandContacts:
    """Meshes are asked about beads along the links. A floor only needs the joints."""

    def __init__(self, obstacles: Obstacles, links: int, link: float, pins: Array) -> None:
        self._radius, self._link, self._links, self._pins = obstacles.radius, link, links, pins
        self._floors = [c.height for c in obstacles.colliders if isinstance(c, Floor)]
        self._meshes = [c for c in obstacles.colliders if not isinstance(c, Floor)]
        wanted = math.ceil(link / (_BEAD_SPACING * obstacles.radius))
        self._per_link = max(1, min(wanted, _MAX_BEADS // links))
        self._places = np.arange(links * self._per_link + 1) / self._per_link
        self._bead_links, self._bead_shares = self._on_links(self._places)
        self._joint_places = np.arange(links + 1.0)
        self._joint_links, self._joint_shares = self._on_links(self._joint_places)
        self._loose = np.ones(links + 1)
        self._loose[pins] = 0.0
        self._escape = _STEEPEST_ESCAPE * link * np.abs(self._places - pins[:, None])
        self._allowed: list[Array] = []
        """For each obstacle, how near each bead may come in this step."""

    @classmethod
    def among(
        cls, obstacles: Obstacles | None, links: int, link: float, pins: Array
    ) -> Self | None:
        return cls(obstacles, links, link, pins) if obstacles else None

    def keep_clear(
        self,
        load: StrandProblem,
        solve: Callable[[Array], StrandSolution],
        tension: Array,
        old: Array,
        heading: Array,
        frames: tuple[float, float],
    ) -> StrandSolution:
        """Solve, from a guess at the tension, until the load has all the planes that it needs."""
        load.planes = self.ahead(old, heading, *frames)
        for tries_left in reversed(range(_MAX_TRIES)):
            balance = solve(tension)
            missed = self._missed(old, balance.joints, *frames)
            missed = missed and self._news(missed, load.planes, balance.joints)
            if missed is None or not tries_left:
                break
            load.planes, tension = ContactPlanes.joined([load.planes, missed]), balance.tension
        planes = ContactPlanes.joined([load.planes, missed])
        if planes is None or (balance.converged and missed is None):
            return balance
        # A wrong length heals in the next step, but a joint behind a thin wall stays there.
        return balance._replace(joints=self._pushed_out(balance.joints, planes), converged=False)

    def ahead(self, old: Array, new: Array, before: float, frame: float) -> ContactPlanes | None:
        """What the strand may meet on its way from `old` to somewhere near `new`."""
        self._allowed = []
        parts: list[ContactPlanes | None] = [
            self._above(height, old, new) for height in self._floors
        ]
        if self._meshes:
            beads = self._beads(old)
            reach = self._reach(2 * norm(self._beads(new) - beads)[:, 0])
            for mesh in self._meshes:
                touch = mesh.closest(beads, reach, before, frame)
                heights = self._heights(touch, beads)
                at_pins = heights[self._pins * self._per_link]
                self._allowed.append(self._clearance(heights, at_pins, self._escape))
                parts.append(self._planes(touch, beads, self._allowed[-1]))
        return ContactPlanes.joined(parts)

    def is_in_the_way(self, joints: Array, frame: float) -> bool:
        sunk = any(joints[:, 2].min() < min(h, *joints[self._pins, 2]) for h in self._floors)
        return sunk or len(self.blocked_links(joints, frame)) > 0

    def blocked_links(self, joints: Array, frame: float) -> Array:
        """The links that pass through a mesh, other than to leave a pin."""
        beads, blocked = self._beads(joints), np.zeros(len(self._places), dtype=bool)
        for mesh in self._meshes:
            heights = self._heights(
                mesh.closest(beads, self._reach(0 * beads[:, 0]), frame, frame), beads
            )
            embedded = self._radius - heights[self._pins * self._per_link, None]
            free = (embedded - self._escape).max(axis=0) <= 0
            crossed = mesh.sweep(beads[:-1], beads[1:], 0.0, frame, frame).which
            blocked[crossed[free[crossed] & free[crossed + 1]]] = True
            blocked |= free & (heights < 0)
        return np.unique(self._bead_links[blocked])

    def _missed(self, old: Array, new: Array, before: float, frame: float) -> ContactPlanes | None:
        """What it ran into although `ahead` did not show it, as a wall beside a floor."""
        parts = []
        for height, allowed in zip(self._floors, self._allowed, strict=False):
            least = height + allowed
            if (new[:, 2] - least).min() < -2 * DEPTH * self._radius:
                parts.append(self._level_planes(np.flatnonzero(new[:, 2] < least), least))
        if self._meshes:
            beads = self._beads(old), self._beads(new)
            for mesh, allowed in zip(self._meshes, self._allowed[len(self._floors) :], strict=True):
                planes = self._passed(mesh, allowed, *beads, before, frame)
                if planes is None:
                    touch = mesh.closest(beads[1], self._reach(0 * allowed), frame, frame)
                    planes = self._planes(touch, beads[1], allowed)
                if planes:
                    parts.append(planes.only(planes.gaps(new) < -2 * DEPTH * self._radius))
        return ContactPlanes.joined(parts)

    def _news(
        self, missed: ContactPlanes, known: ContactPlanes | None, joints: Array
    ) -> ContactPlanes | None:
        """Where the strand is squeezed, the solve already knew that it could not keep clear."""
        deepest = np.zeros(self._links)
        if known:
            np.minimum.at(deepest, known.link, known.gaps(joints))
        is_deeper = missed.gaps(joints) < deepest[missed.link] - DEPTH * self._radius
        return ContactPlanes.joined([missed.only(is_deeper)])

    def _pushed_out(self, joints: Array, planes: ContactPlanes) -> Array:
        moved = joints.copy()
        for _ in range(8):
            gaps = planes.gaps(moved)
            # Where several planes push one joint, the deepest is written last.
            deep = np.argsort(-gaps)[np.count_nonzero(gaps >= -DEPTH * self._radius) :]
            shifts = -gaps[deep, None] * planes.normal[deep]
            for end in (0, 1):
                moved[planes.link[deep] + end] += shifts * (planes.share[deep, None] != 1 - end)
            moved[self._pins] = joints[self._pins]
        return moved

    def _on_links(self, places: Array) -> tuple[Array, Array]:
        links = np.minimum(places.astype(int), self._links - 1)
        return links, places - links

    def _beads(self, joints: Array) -> Array:
        start = joints[self._bead_links]
        return np.asarray(
            start + self._bead_shares[:, None] * (joints[self._bead_links + 1] - start)
        )

    def _reach(self, moves: Array) -> Array:
        return np.asarray(1.25 * self._radius + self._link / self._per_link + moves)

    def _heights(self, touch: Contacts, beads: Array) -> Array:
        heights = np.full(len(beads), np.inf)
        carried = beads[touch.which] + touch.travel
        heights[touch.which] = dot(carried - touch.point, touch.normal)[:, 0]
        return heights

    def _clearance(self, heights: Array, at_pins: Array, escape: Array) -> Array:
        radius = self._radius
        now = np.minimum(heights, radius)
        eased = np.maximum(now + _RECOVERY * (radius - now), (1 - 2 * DEPTH) * radius)
        clearance = np.minimum(eased, now + _DEEPEST_PUSH * self._link)
        if at_pins.min() < radius:
            clearance = np.minimum(clearance, (at_pins[:, None] + escape).min(axis=0))
        return np.asarray(clearance)

    def _above(self, height: float, old: Array, new: Array) -> ContactPlanes:
        heights, escape = old[:, 2] - height, self._escape[:, :: self._per_link]
        allowed = self._clearance(heights, new[self._pins, 2] - height, escape)
        allowed[self._pins] = -np.inf
        self._allowed.append(allowed)
        near = np.flatnonzero(2 * new[:, 2] - old[:, 2] - height - allowed < self._link)
        return self._level_planes(near, height + allowed)

    def _level_planes(self, joints: Array, least: Array) -> ContactPlanes:
        still = np.zeros((len(joints), 3))
        links, shares = self._joint_links[joints], self._joint_shares[joints]
        return ContactPlanes(links, shares, still + UP, least[joints], still)

    def _passed(
        self, mesh: Collider, allowed: Array, old: Array, new: Array, before: float, frame: float
    ) -> ContactPlanes | None:
        which, point, normal, travel = mesh.sweep(old, new, self._radius / 2, before, frame)
        if not len(which):
            return None
        least = dot(point, normal)[:, 0] + allowed[which]
        planes = self._unpinned(self._places[which], normal, least, travel, allowed[which] > 0)
        return planes if len(planes.link) else None

    def _planes(self, touch: Contacts, beads: Array, allowed: Array) -> ContactPlanes | None:
        which, point, normal, travel = touch
        if not len(which):
            return None
        adjacent = which[1:] - which[:-1] == 1
        offsets = dot(point, normal)[:, 0]
        flat = adjacent & (dot(normal[1:], normal[:-1])[:, 0] > 1 - 1e-6)
        flat &= np.abs(dot(point[1:] - point[:-1], normal[1:])[:, 0]) < DEPTH * self._radius
        # Inside a link, a bead between two on its own plane says nothing new.
        needed = np.ones(len(which), dtype=bool)
        needed[1:-1] = ~(flat[1:] & flat[:-1]) | (which[1:-1] % self._per_link == 0)
        places, least = self._places[which], offsets + allowed[which]
        pairs = np.flatnonzero(adjacent & ~flat)
        ridges = self._ridges(touch, beads, allowed, pairs) if len(pairs) else None
        return ContactPlanes.joined([self._unpinned(places, normal, least, travel, needed), ridges])

    def _ridges(
        self, touch: Contacts, beads: Array, allowed: Array, pairs: Array
    ) -> ContactPlanes | None:
        """Where two neighbours' planes meet in a ridge under the link, the link rests on that."""
        first, both = touch.which[pairs], pairs[:, None] + [0, 1]
        normals, points = touch.normal[both], touch.point[both]
        slopes = dot(normals, (beads[first + 1] - beads[first])[:, None])[..., 0]
        ridge = (slopes[:, 0] < 0) & (slopes[:, 1] > 0)
        ridge &= dot(normals[:, 0], normals[:, 1])[:, 0] > -0.95
        if not ridge.any():
            return None
        first, both, normals, points, slopes = (
            values[ridge] for values in (first, both, normals, points, slopes)
        )
        # The blend of the two planes that is level with the link.
        weights = np.abs(slopes[:, ::-1])
        blend = np.einsum("pi,pij->pj", weights, normals)
        offset = (weights * dot(points, normals)[..., 0]).sum(axis=1) / norm(blend)[:, 0]
        normal, travel = unit(blend), touch.travel[both].mean(axis=1)
        foot = beads[first] + travel
        foot -= (dot(foot, normal) - offset[:, None]) * normal
        misses = dot(foot[:, None] - points, normals)[..., 0]
        share = np.clip(-(misses * slopes).sum(axis=1) / (slopes**2).sum(axis=1), 0.0, 1.0)
        places = self._places[first] + share / self._per_link
        least = offset + np.minimum(allowed[first], allowed[first + 1])
        return self._unpinned(places, normal, least, travel, np.ones(len(first), dtype=bool))

    def _unpinned(
        self, places: Array, normal: Array, least: Array, travel: Array, keep: Array
    ) -> ContactPlanes:
        """A link cannot give way right at a pin, nor between two."""
        keep = keep & (np.interp(places, self._joint_places, self._loose) > 0.1)
        return ContactPlanes(*self._on_links(places[keep]), normal[keep], least[keep], travel[keep])
