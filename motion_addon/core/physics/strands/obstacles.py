"""The planes that keep a strand of round links out of its obstacles.

Solids are queried at sample spheres along the links, while a floor is always under every joint. The
contacts are speculative: planes are collected before the solve for all that the strand may reach.
A sweep after the solve finds what they missed, and the solve is repeated with those planes too
(Catto, "Continuous Collision", GDC 2013, describes both ideas).

For n links, joints are (n + 1, 3) and samples (n * samples per link + 1, 3). A *place* is a
position along the strand, counted in links. A *clearance* is the height above a surface that a
point must keep, which is normally the radius.
"""

from __future__ import annotations

import math
from typing import Self

import numpy as np

from ...geometry.vectors import UP, Array, dot, norm, unit
from ..capsules import Capsule
from ..collision import Floor
from ..contacts import ESCAPE_SLOPE, MAX_DEPENETRATION, ObstacleContacts, Obstacles, clearance
from .jaws import Jaws
from .pinches import OPPOSED, Pinches, is_moving
from .planes import ContactPlanes, LevelPlanes

MAX_PENETRATION = 0.0125
"""How far a solve may leave a strand inside a surface, as a fraction of its radius."""

# In radii.
_SAMPLE_SPACING = 1.5
_MAX_SAMPLES = 640
_PROJECTION_PASSES = 8
# The fraction of a shallow penetration that one step removes. Removing it all would throw the rope.
_RECOVERY = 0.1
# While time passes, being pushed out gives speed. So a step does that by at most this many radii.
_MAX_RISE = 0.3
# In radii: a lack of room that is worth telling the user of, though no intruder is known.
_VISIBLE_SQUEEZE = 0.4
# Cosines between two normals: above the first they are parallel, and below the second no ridge.
_PARALLEL = 1 - 1e-6
_SHARPEST_RIDGE = -0.95
# A point has no contacts unless at least this fraction of its motion comes from unpinned joints.
_MIN_MOBILITY = 0.1


class StrandContacts:
    def __init__(
        self,
        obstacles: Obstacles,
        links: int,
        link_length: float,
        pins: Array,
        tip_radius: float = 0.0,
    ) -> None:
        """`pins` are the indices of the pinned joints. The last joint may carry a larger sphere."""
        self._radius = obstacles.radius
        self._links = links
        self._link_length = link_length
        self._pins = pins
        self._obstacles = obstacles
        colliders = obstacles.colliders
        self._floors = {i: c.height for i, c in enumerate(colliders) if isinstance(c, Floor)}
        # After the colliders come the supporting jaws.
        self._is_solid = np.array([*(not isinstance(c, Floor) for c in colliders), True])
        self._has_solids = bool(self._is_solid[:-1].any())
        self._meshes = {i: c for i, c in enumerate(colliders) if not isinstance(c, Floor | Capsule)}
        wanted = math.ceil(link_length / (_SAMPLE_SPACING * obstacles.radius))
        self._per_link = max(1, min(wanted, _MAX_SAMPLES // links))
        self._sample_places = np.arange(links * self._per_link + 1) / self._per_link
        self._sample_links, self._sample_fractions = self._on_links(self._sample_places)
        self._radii = np.full(len(self._sample_places), self._radius)
        self._radii[-1] = max(self._radius, tip_radius)
        self._joint_places = np.arange(links + 1.0)
        self._mobility = np.ones(links + 1)
        self._mobility[pins] = 0.0
        self._pin_distances = link_length * np.abs(self._sample_places - pins[:, None])
        normals, travel = np.tile(UP, (links + 1, 1)), np.zeros((links + 1, 3))
        self._level = LevelPlanes(*self._on_links(self._joint_places), normals, np.empty(0), travel)
        self._clearances = np.empty((0, 0))
        """By collider and sample, for the current step."""
        self.pinches = Pinches(len(colliders) + 1, self._radii, link_length / self._per_link)
        self._jaws = Jaws(len(colliders), len(self._radii), self._radius)
        self._near: ObstacleContacts | None = None
        self.grips: ContactPlanes | None = None
        """The planes of the current step that hold pinched samples down."""

    @classmethod
    def among(
        cls,
        obstacles: Obstacles | None,
        links: int,
        link_length: float,
        pins: Array,
        tip_radius: float = 0.0,
    ) -> Self | None:
        return cls(obstacles, links, link_length, pins, tip_radius) if obstacles else None

    def continue_from(self, earlier: StrandContacts, places: Array) -> None:
        """Take over the pinches of a strand with other joints. `places` are these among those."""
        at = np.interp(self._sample_places, self._joint_places, places) * earlier._per_link
        self.pinches.is_pinched = earlier.pinches.is_pinched[:, np.rint(at).astype(int)]
        self.pinches.frames = earlier.pinches.frames

    def speculative_planes(
        self,
        old: Array,
        predicted: Array,
        frames: tuple[float, float],
        rests: Array | None = None,
    ) -> ContactPlanes | None:
        """What the strand may meet on its way. This also sets the clearances for the step.

        `rests` has for each link the normal of another link that it lies on, or else zero.
        """
        parts: list[ContactPlanes | None] = [
            self._floor_planes(height, old, predicted) for height in self._floors.values()
        ]
        if self._has_solids:
            samples = self._samples(old)
            reach = self._reach(2 * norm(self._samples(predicted) - samples)[:, 0])

            def closest(points: Array) -> ObstacleContacts:
                return self._obstacles.closest(points, reach, *frames)

            contacts = self._jaws.split(closest(samples), samples, closest, self.pinches.is_pinched)
            self._near = contacts
            self._set_clearances(contacts, samples, is_timed=frames[0] != frames[1])
            resting = None if rests is None else rests[self._sample_links]
            grips = self.pinches.relieve(contacts, samples, resting, self._clearances, frames[1])
            self.grips = grips and self._movable_planes(
                self._sample_places[grips.sample], grips.normal, grips.offset, grips.travel
            )
            if planes := self._solid_planes(contacts, samples):
                parts.append(self.with_room(planes, old, frames[1]))
            parts.append(self.grips)
        return ContactPlanes.joined(parts)

    def intersects(self, joints: Array, frame: float) -> bool:
        """Whether the strand passes through a solid, or dips below both a floor and its pins."""
        lowest = joints[:, 2].min()
        lowest_pin = joints[self._pins, 2].min()
        is_sunk = any(lowest < min(height, lowest_pin) for height in self._floors.values())
        return is_sunk or len(self.blocked_links(joints, frame)) > 0

    def raised(self, joints: Array) -> Array:
        """The joints as they will lie once the floors have pushed them up."""
        level = max(self._floors.values(), default=-np.inf) + self._radius
        return np.asarray(
            np.maximum(joints, [-np.inf, -np.inf, min(level, joints[self._pins, 2].min())])
        )

    def blocked_links(self, joints: Array, frame: float) -> Array:
        """The links that pass through a solid, but not at a pinch or to leave a pin inside it."""
        if not self._has_solids:
            return np.empty(0, dtype=int)
        samples = self._samples(joints)
        heights = self._heights(self._closest_now(samples, frame), samples)
        pin_depths = self._radius - heights[:, self._pins * self._per_link, None]
        counts = (pin_depths - ESCAPE_SLOPE * self._pin_distances).max(axis=1) <= 0
        counts &= self._is_solid[:, None] & ~self.pinches.is_pinched
        blocked = (counts & (heights < 0)).any(axis=0)
        for index, mesh in self._meshes.items():
            crossed = mesh.sweep(samples[:-1], samples[1:], 0.0, frame, frame).indices
            blocked[crossed[counts[index, crossed] & counts[index, crossed + 1]]] = True
        return np.unique(self._sample_links[blocked])

    def missed_planes(
        self, known: ContactPlanes | None, old: Array, new: Array, frames: tuple[float, float]
    ) -> ContactPlanes | None:
        """What the strand hit that no known plane showed, such as a wall beside a floor."""
        if not self._has_solids:
            return None
        old_samples, new_samples = self._samples(old), self._samples(new)
        contacts = self._closest_now(new_samples, frames[1])
        found = []
        for index in self._meshes:
            if swept := self._swept_planes(index, old_samples, new_samples, frames):
                # Behind a surface, the nearest plane would face the wrong way.
                contacts = contacts.select(np.flatnonzero(contacts.collider != index))
                found.append(swept)
        planes = ContactPlanes.joined([*found, self._solid_planes(contacts, new_samples)])
        if planes is None:
            return None
        is_missed = planes.gaps(new) < -2 * MAX_PENETRATION * self._radius
        return (
            self._deeper_than_known(planes.select(is_missed), known, new)
            if is_missed.any()
            else None
        )

    def with_room(self, planes: ContactPlanes, joints: Array, frame: float) -> ContactPlanes:
        """The planes, of which any two that leave no room between them have each given way.

        They may be the two jaws of one mesh, which are told apart from the next step on.
        """
        gaps, places = planes.gaps(joints), planes.link + planes.fraction
        pushing = np.flatnonzero(gaps < -4 * MAX_PENETRATION * self._radius)
        if not len(pushing):
            return planes
        is_opposite = planes.normal[pushing] @ planes.normal.T < OPPOSED
        is_opposite &= np.abs(places[pushing, None] - places) < 1.01
        lack = np.maximum(-(gaps[pushing, None] + gaps), 0.0) * is_opposite
        if lack.max(initial=0.0) < 4 * MAX_PENETRATION * self._radius:
            return planes
        if lack.max() > _VISIBLE_SQUEEZE * self._radius:
            self.pinches.record(Pinches.UNKNOWN, frame)
        one, other = np.nonzero(lack)
        advance = (
            dot(planes.travel, planes.normal)[:, 0] - 1e-6 * self._radius * planes.normal[:, 2]
        )
        support = np.where(advance[pushing[one]] < advance[other], pushing[one], other)
        samples = np.rint(places[support] * self._per_link).astype(int)
        self._jaws.suspect(samples, planes.normal[support])
        relief = lack.max(axis=0)
        relief[pushing] = np.maximum(relief[pushing], lack.max(axis=1))
        return planes._replace(offset=planes.offset - relief / 2)

    def give_way(self, links: Array, joints: Array) -> bool:
        """Let the moving solids that touch these links intrude. Returns whether there were any.

        This is for a trap that no two planes show, such as a long link that is levered.
        """
        near = self._near
        if near is None:
            return False
        gaps = near.heights(self._samples(joints)[near.sphere]) - self._radii[near.sphere]
        is_new = (gaps < 0) & is_moving(near.surface_motion, self._radius)
        is_new &= np.abs(self._sample_places[near.sphere, None] - links - 0.5).min(axis=1) <= 1
        is_new &= ~self.pinches.is_pinched[near.collider, near.sphere]
        self.pinches.is_pinched[near.collider[is_new], near.sphere[is_new]] = True
        return bool(is_new.any())

    def _deeper_than_known(
        self, missed: ContactPlanes, known: ContactPlanes | None, joints: Array
    ) -> ContactPlanes | None:
        """A squeezed link penetrates its known planes too, and another solve would not help it."""
        deepest = np.zeros(self._links)
        if known is not None:
            np.minimum.at(deepest, known.link, known.gaps(joints))
        is_deeper = missed.gaps(joints) < deepest[missed.link] - MAX_PENETRATION * self._radius
        return ContactPlanes.joined([missed.select(is_deeper)])

    def projected_out(self, joints: Array, planes: ContactPlanes) -> Array:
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
        return np.asarray(1.25 * self._radii + self._link_length / self._per_link + moves)

    def _closest_now(self, samples: Array, frame: float) -> ObstacleContacts:
        return self._obstacles.closest(samples, self._reach(np.zeros(len(samples))), frame, frame)

    def _heights(self, contacts: ObstacleContacts, samples: Array) -> Array:
        """By collider and sample, if it moved with the surface. Infinite with none in reach."""
        heights = np.full((len(self._is_solid), len(samples)), np.inf)
        carried = samples[contacts.sphere] + contacts.surface_motion
        heights[contacts.collider, contacts.sphere] = contacts.heights(carried)
        return heights

    def _set_clearances(
        self, contacts: ObstacleContacts, samples: Array, *, is_timed: bool
    ) -> None:
        heights = self._heights(contacts, samples)
        pin_heights = heights[:, self._pins * self._per_link]
        self._clearances = self._clearance(self._radii, heights, pin_heights, self._pin_distances)
        if is_timed:
            np.minimum(self._clearances, heights + _MAX_RISE * self._radii, out=self._clearances)
        self._clearances[~self._is_solid] = -np.inf

    def _clearance(
        self, radii: Array, heights: Array, pin_heights: Array, pin_distances: Array
    ) -> Array:
        """The shared rule, for every pin, and with a shallow penetration removed gradually."""
        now = np.minimum(heights, radii)
        eased = np.maximum(
            now + _RECOVERY * (radii - now), radii - 2 * MAX_PENETRATION * self._radius
        )
        if pin_heights.min() >= self._radius:
            return np.asarray(np.minimum(eased, now + MAX_DEPENETRATION * self._link_length))
        by_pin = clearance(
            eased[..., None, :],
            now[..., None, :],
            self._link_length,
            pin_heights[..., None],
            pin_distances,
        )
        return np.asarray(by_pin.min(axis=-2))

    def _floor_planes(self, height: float, old: Array, predicted: Array) -> LevelPlanes:
        radii, distances = self._radii[:: self._per_link], self._pin_distances[:, :: self._per_link]
        pin_heights = predicted[:, 2].take(self._pins) - height
        clearances = self._clearance(radii, old[:, 2] - height, pin_heights, distances)
        # A pin's plane is out of its reach.
        clearances[self._pins] = pin_heights - self._links * self._link_length
        link, fraction, normal, _, travel = self._level
        return LevelPlanes(link, fraction, normal, height + clearances, travel)

    def _swept_planes(
        self, index: int, old: Array, new: Array, frames: tuple[float, float]
    ) -> ContactPlanes | None:
        """The planes of the surfaces of one mesh that samples tunnelled through."""
        mesh = self._meshes[index]
        samples, point, normal, travel = mesh.sweep(old, new, self._radius / 2, *frames)
        if not len(samples):
            return None
        clearances = self._clearances[index, samples]
        offsets = dot(point, normal)[:, 0] + clearances
        places = self._sample_places[samples]
        return self._movable_planes(places, normal, offsets, travel, clearances > 0)

    def _solid_planes(self, contacts: ObstacleContacts, samples: Array) -> ContactPlanes | None:
        clearances = self._clearances[contacts.collider, contacts.sphere]
        blocking = np.flatnonzero(clearances > -np.inf)
        if not len(blocking):
            return None
        if len(blocking) < len(clearances):
            contacts, clearances = contacts.select(blocking), clearances[blocking]
        indices, collider, point, normal, travel = contacts
        adjacent = (indices[1:] - indices[:-1] == 1) & (collider[1:] == collider[:-1])
        coplanar = adjacent & (dot(normal[1:], normal[:-1])[:, 0] > _PARALLEL)
        rise = dot(point[1:] - point[:-1], normal[1:])[:, 0]
        coplanar &= np.abs(rise) < MAX_PENETRATION * self._radius
        # Inside a link, a sample is redundant if both its neighbours have the same plane.
        needed = np.ones(len(indices), dtype=bool)
        needed[1:-1] = ~(coplanar[1:] & coplanar[:-1]) | (indices[1:-1] % self._per_link == 0)
        offsets = dot(point, normal)[:, 0] + clearances
        planes = self._movable_planes(self._sample_places[indices], normal, offsets, travel, needed)
        pairs = np.flatnonzero(adjacent & ~coplanar)
        ridges = self._ridge_planes(contacts, samples, clearances, pairs) if len(pairs) else None
        return ContactPlanes.joined([planes, ridges])

    def _ridge_planes(
        self, contacts: ObstacleContacts, samples: Array, clearances: Array, pairs: Array
    ) -> ContactPlanes | None:
        """Edge contacts, where the planes of neighbouring samples meet in a ridge under the link.

        `pairs` has the index in `contacts` of the first of each two neighbours.
        """
        first = contacts.sphere[pairs]
        both = pairs[:, None] + [0, 1]
        normals = contacts.normal[both]
        slopes = dot(normals, (samples[first + 1] - samples[first])[:, None])[..., 0]
        is_ridge = (slopes[:, 0] < 0) & (slopes[:, 1] > 0)
        is_ridge &= dot(normals[:, 0], normals[:, 1])[:, 0] > _SHARPEST_RIDGE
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
        return self._movable_planes(places, normal, offsets + clearances[both].min(axis=1), travel)

    def _movable_planes(
        self, places: Array, normal: Array, offsets: Array, travel: Array, keep: Array | bool = True
    ) -> ContactPlanes | None:
        """The planes in `keep`, less those right at a pin or between two, where nothing yields."""
        kept = keep & (np.interp(places, self._joint_places, self._mobility) > _MIN_MOBILITY)
        if not kept.any():
            return None
        links, fractions = self._on_links(places[kept])
        return ContactPlanes(links, fractions, normal[kept], offsets[kept], travel[kept])
