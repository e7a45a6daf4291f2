"""Contact generation for bones, strands and point masses.

Each contact is between body A and body B, and has a normal that points from B to A. Body A is made
of round links. Against an obstacle, the links are stood in for by a row of spheres. Against other
links, of the same body or of another, the nearest points of the two segments are exact.

Contacts are speculative: they are found before the bodies touch, from where the bodies were at the
start of the step, so no step can jump through a surface. A *clearance* is the height above a
surface that a sphere's centre must keep, which is normally its radius.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array, cross, norm, perpendicular, unit
from .capsules import Capsule, CapsuleSet
from .collision import BroadPhase, Collider, Contacts

ESCAPE_SLOPE = 0.7
"""A body's fixed point may be inside an obstacle. The spheres near it then need only rise toward
the surface by this much for each unit of their distance from that point."""
MAX_DEPENETRATION = 0.25
"""How far a sphere is pushed out of an obstacle in one step, as a fraction of its link."""

# `(a * b) @ _ONES` is the quickest row-wise dot product for small arrays.
_ONES = np.ones(3)
# Segments count as parallel if the squared sine of their angle is below this.
_PARALLEL = 1e-9


class ObstacleContacts(NamedTuple):
    """The planes that spheres must stay in front of, sorted by collider and then by sphere."""

    sphere: Array
    collider: Array
    """An index into `Obstacles.colliders`."""
    point: Array
    normal: Array
    surface_motion: Array
    """How far the surface there moves during the step."""

    def select(self, rows: Array) -> ObstacleContacts:
        return ObstacleContacts(*[values.take(rows, axis=0) for values in self])

    def heights(self, centres: Array) -> Array:
        """Above each plane, given a centre for each contact."""
        return np.asarray(((centres - self.point) * self.normal) @ _ONES)


@dataclass(frozen=True)
class Obstacles:
    colliders: Sequence[Collider]
    radius: float
    friction: float
    at_rest: Sequence[Collider | None] = ()
    """For each collider that rides on the simulated rig, a still copy of it as it is in the rig's
    rest pose and in the rig's space, and None for the others. It is empty if there is no rig."""

    def closest(self, points: Array, reach: Array, before: float, frame: float) -> ObstacleContacts:
        """`Collider.closest` of all colliders."""
        parts = []
        capsule_indices, capsules = self._capsules
        if len(capsule_indices):
            found, capsule = capsules.closest(points, reach, before, frame)
            parts.append(_numbered(found, capsule_indices[capsule]))
        for index in self._broad_phase.near(points, reach, before, frame):
            found = self.colliders[index].closest(points, reach, before, frame)
            parts.append(_numbered(found, np.full(len(found.indices), index)))
        if len(parts) < 2:
            return parts[0] if parts else _numbered(Contacts.nothing(), np.empty(0, dtype=int))
        joined = ObstacleContacts(*map(np.concatenate, zip(*parts, strict=True)))
        return joined.select(np.argsort(joined.collider, kind="stable"))

    @functools.cached_property
    def _capsules(self) -> tuple[Array, CapsuleSet]:
        found = {i: c for i, c in enumerate(self.colliders) if isinstance(c, Capsule)}
        return np.array(list(found), dtype=int), CapsuleSet(list(found.values()))

    @functools.cached_property
    def _broad_phase(self) -> BroadPhase:
        return BroadPhase(
            {i: c for i, c in enumerate(self.colliders) if not isinstance(c, Capsule)}
        )


def _numbered(found: Contacts, collider: Array) -> ObstacleContacts:
    return ObstacleContacts(found.indices, collider, *found[1:])


def clearance(
    radius: Array | float,
    height: Array,
    link_length: Array | float,
    root_height: Array | float = np.inf,
    root_distance: Array | float = 0.0,
) -> Array:
    """The radius, or less for a sphere that is inside a surface, or beside a fixed root that is.

    `height` is the one that the sphere would have if it moved with the surface.
    """
    escape = root_height + ESCAPE_SLOPE * root_distance
    return np.asarray(
        np.minimum(np.minimum(radius, escape), height + MAX_DEPENETRATION * link_length)
    )


class Links(NamedTuple):
    """Round links, of any number of bodies, as rows."""

    start: Array
    end: Array

    def at(self, link: Array, fraction: Array) -> Array:
        start = self.start.take(link, axis=0)
        return np.asarray(start + fraction[:, None] * (self.end.take(link, axis=0) - start))


class LinkContacts(NamedTuple):
    """Each pair keeps `normal · (point on link A - point on link B)` above the sum of its radii."""

    link_a: Array
    fraction_a: Array
    link_b: Array
    fraction_b: Array
    normal: Array
    distance: Array
    """Between the two points, at the start of the step."""

    def select(self, rows: Array) -> LinkContacts:
        return LinkContacts(*[values.take(rows, axis=0) for values in self])

    def separations(self, links: Links) -> Array:
        """From B to A, with the links at these places."""
        a, b = links.at(self.link_a, self.fraction_a), links.at(self.link_b, self.fraction_b)
        return np.asarray(a - b)


def between_links(old: Links, new: Links, reach: Array, may_touch: Array) -> LinkContacts:
    """The pairs of links that may meet on their way from `old` to about `new`.

    `reach` is each link's radius plus a margin. `may_touch` is a (links, links) mask, which should
    hold each pair once. Motion that two links share does not bring them closer, and is left out.
    """
    middles = (old.start + old.end) / 2
    moves = np.stack([new.start - old.start, new.end - old.end])
    bound = reach + norm(old.end - old.start)[:, 0] / 2
    bound += norm(moves - moves.mean(axis=(0, 1))).max(axis=0)[:, 0]
    middles -= middles.mean(axis=0)
    # |a - b|² < (r + s)², with the terms sorted into one matrix product and one sum.
    factors = np.column_stack([middles, bound])
    own = ((middles * middles) @ _ONES - bound * bound) / 2
    a, b = np.nonzero((factors @ factors.T > own[:, None] + own) & may_touch)
    found = nearest_between(old, a, b)
    shift = norm(found.separations(new) - found.normal * found.distance[:, None])[:, 0]
    return found.select(np.flatnonzero(found.distance < reach[a] + reach[b] + shift))


def nearest_between(links: Links, a: Array, b: Array) -> LinkContacts:
    """The nearest points of these pairs of segments. Parallel ones meet amid their overlap."""
    vectors = links.end - links.start
    u, v = vectors.take(a, axis=0), vectors.take(b, axis=0)
    w = links.start.take(a, axis=0) - links.start.take(b, axis=0)
    uu, vv = (u * u) @ _ONES + 1e-60, (v * v) @ _ONES + 1e-60
    uv, uw, vw = (u * v) @ _ONES, (u * w) @ _ONES, (v * w) @ _ONES
    # A slight pull toward the middle of the overlap makes the answer unique for parallel segments.
    middle = (_unit_range(-uw / uu) + _unit_range((uv - uw) / uu)) / 2
    pull = _PARALLEL * uu * vv
    s = _unit_range((uv * vw - vv * uw + pull * middle) / (uu * vv - uv * uv + pull))
    t = _unit_range((vw + s * uv) / vv)
    s = _unit_range((t * uv - uw) / uu)
    separation = w + s[:, None] * u - t[:, None] * v
    distance = np.sqrt((separation * separation) @ _ONES)
    is_crossed = distance * distance < 1e-20 * uu
    normal = separation / np.where(is_crossed, 1.0, distance)[:, None]
    if is_crossed.any():
        u, v = u[is_crossed], v[is_crossed]
        normal[is_crossed] = unit(cross(u, v), perpendicular(u))
    return LinkContacts(a, s, b, t, normal, distance)


def _unit_range(values: Array) -> Array:
    """`np.clip` takes several times as long on small arrays."""
    return np.asarray(np.minimum(np.maximum(values, 0.0), 1.0))
