"""Contact generation: the planes that keep a strand of round links out of its obstacles.

Meshes are queried at sample spheres along the links, while a floor needs only the joints. The
contacts are speculative: planes are collected before the solve for all that the strand may reach.
A sweep after the solve finds what they missed, and the solve is repeated with those planes too
(Catto, "Continuous Collision", GDC 2013, describes both ideas).

For n links, joints are (n + 1, 3) and samples (n * samples per link + 1, 3). A *place* is a
position along the strand, counted in links. A *clearance* is the height above a surface that a
point must keep, which is normally the radius.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Self

import numpy as np

from ..geometry.vectors import UP, Array, dot, norm, unit
from .collision import Collider, Contacts, Floor
from .contacts import Obstacles
from .strand import ContactPlanes, StrandProblem, StrandSolution

MAX_PENETRATION = 0.0125
"""How far a solve may leave a strand inside a surface, as a fraction of its radius."""

# In radii.
_SAMPLE_SPACING = 1.5
_MAX_SAMPLES = 640
_MAX_SOLVES = 4
_PROJECTION_PASSES = 8
# Beside a pin that is inside an obstacle, the strand need only climb out at this slope.
_ESCAPE_SLOPE = 0.7
# The farthest that a point is pushed out in one step, as a fraction of a link.
_MAX_DEPENETRATION = 0.25
# The fraction of a shallow penetration that one step removes. Removing it all would throw the rope.
_RECOVERY = 0.1
# Cosines between two normals: above the first they are parallel, and below the second opposed.
_PARALLEL = 1 - 1e-6
_OPPOSED = -0.95
# A point has no contacts unless at least this fraction of its motion comes from unpinned joints.
_MIN_MOBILITY = 0.1


class StrandContacts:
    def __init__(self, obstacles: Obstacles, links: int, link_length: float, pins: Array) -> None:
        """`pins` are the indices of the pinned joints."""
        self._radius = obstacles.radius
        self._links = links
        self._link_length = link_length
        self._pins = pins
        self._floors = [c.height for c in obstacles.colliders if isinstance(c, Floor)]
        self._meshes = [c for c in obstacles.colliders if not isinstance(c, Floor)]
        wanted = math.ceil(link_length / (_SAMPLE_SPACING * obstacles.radius))
        self._per_link = max(1, min(wanted, _MAX_SAMPLES // links))
        self._sample_places = np.arange(links * self._per_link + 1) / self._per_link
        self._sample_links, self._sample_fractions = self._on_links(self._sample_places)
        self._joint_places = np.arange(links + 1.0)
        self._joint_links, self._joint_fractions = self._on_links(self._joint_places)
        self._mobility = np.ones(links + 1)
        self._mobility[pins] = 0.0
        self._escape = _ESCAPE_SLOPE * link_length * np.abs(self._sample_places - pins[:, None])
        """By pin and sample, the most that the sample need rise above the pin."""
        self._floor_clearances: list[Array] = []
        """By floor and joint, for the current step."""
        self._mesh_clearances: list[Array] = []
        """By mesh and sample, for the current step."""

    @classmethod
    def among(
        cls, obstacles: Obstacles | None, links: int, link_length: float, pins: Array
    ) -> Self | None:
        return cls(obstacles, links, link_length, pins) if obstacles else None

    def solve(
        self,
        problem: StrandProblem,
        solve_strand: Callable[[Array], StrandSolution],
        tension: Array,
        old: Array,
        predicted: Array,
        frames: tuple[float, float],
    ) -> StrandSolution:
        """Add planes to `problem` and solve it, until no contact is missed.

        `solve_strand` takes a guess at the tension. The joints move from `old` to somewhere near
        `predicted`.
        """
        problem.planes = self.speculative_planes(old, predicted, frames)
        for solves_left in reversed(range(_MAX_SOLVES)):
            solution = solve_strand(tension)
            missed = self._missed_planes(old, solution.joints, frames)
            if missed is not None:
                missed = self._deeper_than_known(missed, problem.planes, solution.joints)
            if missed is None or not solves_left:
                break
            problem.planes = ContactPlanes.joined([problem.planes, missed])
            tension = solution.tension
        planes = ContactPlanes.joined([problem.planes, missed])
        if planes is None or (solution.converged and missed is None):
            return solution
        # A wrong length heals in the next step, but a joint behind a thin wall would stay there.
        joints = self._projected_out(solution.joints, planes)
        return solution._replace(joints=joints, converged=False)

    def speculative_planes(
        self, old: Array, predicted: Array, frames: tuple[float, float]
    ) -> ContactPlanes | None:
        """What the strand may meet on its way. This also sets the clearances for the step."""
        self._floor_clearances = []
        self._mesh_clearances = []
        parts: list[ContactPlanes | None] = []
        for height in self._floors:
            clearance = self._floor_clearance(height, old, predicted)
            self._floor_clearances.append(clearance)
            gaps = 2 * predicted[:, 2] - old[:, 2] - height - clearance
            near = np.flatnonzero(gaps < self._link_length)
            parts.append(self._floor_planes(near, height + clearance))
        if self._meshes:
            samples = self._samples(old)
            reach = self._reach(2 * norm(self._samples(predicted) - samples)[:, 0])
            for mesh in self._meshes:
                contacts = mesh.closest(samples, reach, *frames)
                heights = self._heights(contacts, samples)
                pin_heights = heights[self._pins * self._per_link]
                clearance = self._clearance(heights, pin_heights, self._escape)
                self._mesh_clearances.append(clearance)
                parts.append(self._mesh_planes(contacts, samples, clearance))
        return ContactPlanes.joined(parts)

    def intersects(self, joints: Array, frame: float) -> bool:
        """Whether the strand passes through a mesh, or dips below both a floor and its pins."""
        lowest = joints[:, 2].min()
        lowest_pin = joints[self._pins, 2].min()
        is_sunk = any(lowest < min(height, lowest_pin) for height in self._floors)
        return is_sunk or len(self.blocked_links(joints, frame)) > 0

    def blocked_links(self, joints: Array, frame: float) -> Array:
        """The links that pass through a mesh, other than to leave a pin that is inside it."""
        samples = self._samples(joints)
        blocked = np.zeros(len(samples), dtype=bool)
        for mesh in self._meshes:
            heights = self._heights(self._closest_now(mesh, samples, frame), samples)
            pin_depths = self._radius - heights[self._pins * self._per_link, None]
            escaped = (pin_depths - self._escape).max(axis=0) <= 0
            crossed = mesh.sweep(samples[:-1], samples[1:], 0.0, frame, frame).indices
            blocked[crossed[escaped[crossed] & escaped[crossed + 1]]] = True
            blocked |= escaped & (heights < 0)
        return np.unique(self._sample_links[blocked])

    def _missed_planes(
        self, old: Array, new: Array, frames: tuple[float, float]
    ) -> ContactPlanes | None:
        """What the strand hit that no speculative plane showed, such as a wall beside a floor."""
        min_gap = -2 * MAX_PENETRATION * self._radius
        parts = []
        for height, clearance in zip(self._floors, self._floor_clearances, strict=True):
            offsets = height + clearance
            if (new[:, 2] - offsets).min() < min_gap:
                parts.append(self._floor_planes(np.flatnonzero(new[:, 2] < offsets), offsets))
        if self._meshes:
            old_samples = self._samples(old)
            new_samples = self._samples(new)
            _, frame = frames
            for mesh, clearance in zip(self._meshes, self._mesh_clearances, strict=True):
                planes = self._swept_planes(mesh, clearance, old_samples, new_samples, frames)
                if planes is None:
                    contacts = self._closest_now(mesh, new_samples, frame)
                    planes = self._mesh_planes(contacts, new_samples, clearance)
                if planes is not None:
                    parts.append(planes.select(planes.gaps(new) < min_gap))
        return ContactPlanes.joined(parts)

    def _deeper_than_known(
        self, missed: ContactPlanes, known: ContactPlanes | None, joints: Array
    ) -> ContactPlanes | None:
        """A squeezed link penetrates its known planes too, and another solve would not help it."""
        deepest = np.zeros(self._links)
        if known is not None:
            np.minimum.at(deepest, known.link, known.gaps(joints))
        is_deeper = missed.gaps(joints) < deepest[missed.link] - MAX_PENETRATION * self._radius
        return ContactPlanes.joined([missed.select(is_deeper)])

    def _projected_out(self, joints: Array, planes: ContactPlanes) -> Array:
        """The joints moved in front of the planes, whatever that does to the lengths."""
        moved = joints.copy()
        for _ in range(_PROJECTION_PASSES):
            gaps = planes.gaps(moved)
            # Where several planes push one joint, the deepest is written last, and so wins.
            deep = np.argsort(-gaps)[np.count_nonzero(gaps >= -MAX_PENETRATION * self._radius) :]
            shifts = -gaps[deep, None] * planes.normal[deep]
            links = planes.link[deep]
            fractions = planes.fraction[deep, None]
            moved[links] += shifts * (fractions != 1)
            moved[links + 1] += shifts * (fractions != 0)
            moved[self._pins] = joints[self._pins]
        return moved

    def _on_links(self, places: Array) -> tuple[Array, Array]:
        """Each place's link, and the fraction along it."""
        links = np.minimum(places.astype(int), self._links - 1)
        return links, places - links

    def _samples(self, joints: Array) -> Array:
        start = joints[self._sample_links]
        end = joints[self._sample_links + 1]
        return np.asarray(start + self._sample_fractions[:, None] * (end - start))

    def _reach(self, moves: Array) -> Array:
        """The query radius for samples that may move so far."""
        return np.asarray(1.25 * self._radius + self._link_length / self._per_link + moves)

    def _closest_now(self, mesh: Collider, samples: Array, frame: float) -> Contacts:
        return mesh.closest(samples, self._reach(np.zeros(len(samples))), frame, frame)

    def _heights(self, contacts: Contacts, samples: Array) -> Array:
        """Each sample's height if it moved with its surface. Infinite with no surface in reach."""
        heights = np.full(len(samples), np.inf)
        carried = samples[contacts.indices] + contacts.surface_motion
        heights[contacts.indices] = dot(carried - contacts.point, contacts.normal)[:, 0]
        return heights

    def _clearance(self, heights: Array, pin_heights: Array, escape: Array) -> Array:
        """The radius, or less for points that already penetrate or are beside a pin that does."""
        radius = self._radius
        now = np.minimum(heights, radius)
        eased = np.maximum(now + _RECOVERY * (radius - now), (1 - 2 * MAX_PENETRATION) * radius)
        clearance = np.minimum(eased, now + _MAX_DEPENETRATION * self._link_length)
        if pin_heights.min() < radius:
            clearance = np.minimum(clearance, (pin_heights[:, None] + escape).min(axis=0))
        return np.asarray(clearance)

    def _floor_clearance(self, height: float, old: Array, predicted: Array) -> Array:
        escape = self._escape[:, :: self._per_link]
        clearance = self._clearance(old[:, 2] - height, predicted[self._pins, 2] - height, escape)
        clearance[self._pins] = -np.inf
        return clearance

    def _floor_planes(self, indices: Array, offsets: Array) -> ContactPlanes:
        """Level planes under the joints at `indices`. `offsets` has an entry for every joint."""
        return ContactPlanes(
            link=self._joint_links[indices],
            fraction=self._joint_fractions[indices],
            normal=np.zeros((len(indices), 3)) + UP,
            offset=offsets[indices],
            travel=np.zeros((len(indices), 3)),
        )

    def _swept_planes(
        self, mesh: Collider, clearance: Array, old: Array, new: Array, frames: tuple[float, float]
    ) -> ContactPlanes | None:
        """The planes of the surfaces that samples tunnelled through."""
        indices, point, normal, travel = mesh.sweep(old, new, self._radius / 2, *frames)
        if not len(indices):
            return None
        offsets = dot(point, normal)[:, 0] + clearance[indices]
        places = self._sample_places[indices]
        planes = self._movable_planes(places, normal, offsets, travel, clearance[indices] > 0)
        return planes if len(planes.link) else None

    def _mesh_planes(
        self, contacts: Contacts, samples: Array, clearance: Array
    ) -> ContactPlanes | None:
        indices, point, normal, travel = contacts
        if not len(indices):
            return None
        adjacent = indices[1:] - indices[:-1] == 1
        coplanar = adjacent & (dot(normal[1:], normal[:-1])[:, 0] > _PARALLEL)
        rise = dot(point[1:] - point[:-1], normal[1:])[:, 0]
        coplanar &= np.abs(rise) < MAX_PENETRATION * self._radius
        # Inside a link, a sample is redundant if both its neighbours have the same plane.
        needed = np.ones(len(indices), dtype=bool)
        needed[1:-1] = ~(coplanar[1:] & coplanar[:-1]) | (indices[1:-1] % self._per_link == 0)
        offsets = dot(point, normal)[:, 0] + clearance[indices]
        planes = self._movable_planes(self._sample_places[indices], normal, offsets, travel, needed)
        pairs = np.flatnonzero(adjacent & ~coplanar)
        ridges = self._ridge_planes(contacts, samples, clearance, pairs) if len(pairs) else None
        return ContactPlanes.joined([planes, ridges])

    def _ridge_planes(
        self, contacts: Contacts, samples: Array, clearance: Array, pairs: Array
    ) -> ContactPlanes | None:
        """Edge contacts, where the planes of neighbouring samples meet in a ridge under the link.

        `pairs` has the index in `contacts` of the first of each two neighbours.
        """
        first = contacts.indices[pairs]
        both = pairs[:, None] + [0, 1]
        normals = contacts.normal[both]
        slopes = dot(normals, (samples[first + 1] - samples[first])[:, None])[..., 0]
        is_ridge = (slopes[:, 0] < 0) & (slopes[:, 1] > 0)
        is_ridge &= dot(normals[:, 0], normals[:, 1])[:, 0] > _OPPOSED
        if not is_ridge.any():
            return None
        first, both = first[is_ridge], both[is_ridge]
        normals, slopes = normals[is_ridge], slopes[is_ridge]
        points = contacts.point[both]
        travel = contacts.surface_motion[both].mean(axis=1)

        # The blend of the two planes that is parallel to the link.
        weights = np.abs(slopes[:, ::-1])
        blend = np.einsum("pi,pij->pj", weights, normals)
        offsets = (weights * dot(points, normals)[..., 0]).sum(axis=1) / norm(blend)[:, 0]
        normal = unit(blend)

        # Where the link, projected onto that plane, crosses the ridge, by least squares.
        foot = samples[first] + travel
        foot -= (dot(foot, normal) - offsets[:, None]) * normal
        heights = dot(foot[:, None] - points, normals)[..., 0]
        fraction = np.clip(-(heights * slopes).sum(axis=1) / (slopes**2).sum(axis=1), 0.0, 1.0)
        places = self._sample_places[first] + fraction / self._per_link
        offsets = offsets + np.minimum(clearance[first], clearance[first + 1])
        keep = np.ones(len(first), dtype=bool)
        return self._movable_planes(places, normal, offsets, travel, keep)

    def _movable_planes(
        self, places: Array, normal: Array, offsets: Array, travel: Array, keep: Array
    ) -> ContactPlanes:
        """The planes in `keep`, less those right at a pin or between two, where nothing yields."""
        keep = keep & (np.interp(places, self._joint_places, self._mobility) > _MIN_MOBILITY)
        links, fractions = self._on_links(places[keep])
        return ContactPlanes(links, fractions, normal[keep], offsets[keep], travel[keep])
