"""The spheres that stand in for bones, and for the cloth between them, against obstacles."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...geometry.vectors import Array, norm, reject, unit
from ...physics.capsules import Capsule
from ...physics.collision import Floor
from ...physics.contacts import Obstacles
from ..bone_params import Profile
from .cloth import Chain, along
from .joints import Joints
from .spheres import Spheres

_MAX_SPHERES_PER_BONE = 8
# On cloth: the spacing in radii, and the most rows for each bone and gaps across a strip.
_CLOTH_SPACING, _MAX_CLOTH_ROWS, _MAX_CLOTH_COLUMNS = 1.0, 6, 8
_BRUSHING = 5e4
_NONE = -1


class _Points(NamedTuple):
    body: Array
    blends: Array
    bone: Array
    """The bone that the point is on, or beside."""
    fraction: Array
    neighbours: Array
    """As in `Spheres`, with two on each side, counted from the first of these points."""


class BoneSpheres:
    def __init__(
        self,
        joints: Joints,
        strips: list[tuple[Chain, Chain]],
        obstacles: Obstacles,
        profile: Profile,
        first_frame: float,
    ) -> None:
        trees = joints.trees
        # As the levers are, the radius is measured where the trees are largest.
        radius = obstacles.radius / joints.usual_scale
        # On a plane, a straight bone or a flat patch is never deeper than its corners.
        is_flat = all(isinstance(collider, Floor) for collider in obstacles.colliders)
        parts = [_on_bones(joints, np.inf if is_flat else radius * min(1, *profile))]
        if not is_flat:
            parts += [_on_strip(joints, *strip, _CLOTH_SPACING * radius) for strip in strips]
        body, blends, bone, fraction, neighbours = _joined(parts)

        slots = np.arange(len(body)) - np.searchsorted(body, body)
        self._blends = np.zeros((len(trees.parents), slots.max() + 1, 2 * joints.size))
        self._blends[body, slots] = blends
        self._places = body * self._blends.shape[1] + slots
        self._roots = body * 2 * joints.size + trees.ancestors[body, bone].argmax(axis=1)
        lever = fraction * trees.lengths[body, bone]
        root_distance = trees.root_distances[body, bone] + lever
        radii = radius * profile.at(root_distance / trees.farthest_tips[body, bone])
        self.spheres = Spheres(
            body=body,
            weights=self._flat(self._blends @ joints.levers),
            lever=lever,
            root_distance=root_distance,
            radius=radii,
            clearances=np.tile(radii, (len(obstacles.colliders), 1)),
            neighbours=_compact(neighbours),
        )
        if len(strips) > 2 and {a[0] for a, _ in strips} == {b[0] for _, b in strips}:
            self.spheres = replace(
                self.spheres, softness=self._softness_in_a_ring(joints, strips, obstacles)
            )
        self._allow_rest_overlaps(joints, obstacles, first_frame)

    def centres(self, joints: Array) -> Array:
        return self._flat(self._blends @ joints)

    def roots(self, joints: Array) -> Array:
        return np.asarray(joints.reshape(-1, 3).take(self._roots, axis=0))

    def _flat(self, padded: Array) -> Array:
        rows = padded.reshape(-1, padded.shape[2])
        return rows if len(rows) == len(self._places) else rows.take(self._places, axis=0)

    def _softness_in_a_ring(
        self, joints: Joints, strips: list[tuple[Chain, Chain]], obstacles: Obstacles
    ) -> Array:
        """The rig's capsules outside a skirt only brush it.

        Swinging hands are animated with no regard for it. They would press it through the legs,
        and then hook it up from behind.
        """
        ends = sum(along(joints, chain, np.array([0.0, 1.0])) for chain, _ in strips)
        waist, hem = ends @ joints.rest[0] / len(strips)
        points = self.centres(joints.rest)
        outward = reject(points - waist, unit(hem - waist))
        softness = np.ones(len(obstacles.colliders))
        for index, resting in enumerate(obstacles.at_rest):
            if isinstance(resting, Capsule):
                found = Obstacles([resting], 0.0, 0.0).closest(
                    points, np.full(len(points), 1e9), 0, 0
                )
                if len(found.sphere):
                    nearest = found.heights(points).argmin()
                    if found.normal[nearest] @ outward[nearest] < 0:
                        softness[index] = _BRUSHING
        return softness

    def _allow_rest_overlaps(self, joints: Joints, obstacles: Obstacles, frame: float) -> None:
        """A sphere may stay as deep in a collider as it is at rest.

        A collider that does not ride on the rig has no place in its rest pose. There the first
        frame counts instead, and only for the part of a chain that is rooted on that collider.
        """
        spheres, scale = self.spheres, joints.scale_at(0)
        at_rest = obstacles.at_rest or [None] * len(obstacles.colliders)
        count = len(spheres.body)
        rest = self.centres(joints.rest)
        first = np.vstack([self.centres(joints.animated[0]), self.roots(joints.animated[0])])
        for index, (collider, resting) in enumerate(zip(obstacles.colliders, at_rest, strict=True)):
            if resting is not None:
                alone = Obstacles([resting], 0.0, 0.0)
                reach = spheres.radius / joints.rest_scale
                heights = joints.rest_scale * _heights(alone, rest, reach, frame)
            elif not isinstance(collider, Floor):
                reach = scale * np.tile(spheres.radius, 2)
                heights = _heights(Obstacles([collider], 0.0, 0.0), first, reach, frame) / scale
                heights, is_rooted = heights[:count], heights[count:] < spheres.radius
                free_from = np.full(self._roots.max() + 1, np.inf)
                is_free = heights >= spheres.radius
                np.minimum.at(free_from, self._roots[is_free], spheres.root_distance[is_free])
                heights[~is_rooted | (spheres.root_distance > free_from[self._roots])] = np.inf
            else:
                continue
            np.minimum(spheres.clearances[index], heights, out=spheres.clearances[index])


def _heights(obstacles: Obstacles, points: Array, reach: Array, frame: float) -> Array:
    found = obstacles.closest(points, reach, frame, frame)
    heights = np.full(len(points), np.inf)
    heights[found.sphere] = found.heights(points[found.sphere])
    return heights


def _on_bones(joints: Joints, spacing: float) -> _Points:
    """A row along each bone, the last of which is at its tail."""
    trees = joints.trees
    body, bone = np.nonzero(trees.is_bone)
    wanted = np.ceil(trees.lengths[body, bone] / max(spacing, 1e-12) - 1e-3)
    counts = np.clip(wanted, 1, _MAX_SPHERES_PER_BONE).astype(int)

    # From here on, arrays have a row for each sphere.
    body, bone = np.repeat(body, counts), np.repeat(bone, counts)
    spheres = np.arange(len(bone))
    tail_sphere = np.repeat(np.cumsum(counts) - 1, counts)
    fraction = 1 - (tail_sphere - spheres) / np.repeat(counts, counts)
    is_first_on_bone = np.roll(fraction == 1, 1)
    follows_parent = (trees.parents[body, bone] == bone - 1) & (bone > 0)
    inner = spheres[(fraction < 1) & (follows_parent | ~is_first_on_bone)]
    neighbours = np.full((len(bone), 2, 2), _NONE)
    neighbours[inner, :, 0] = inner[:, None] + [-1, 1]
    return _Points(body, joints.on_bones(bone, fraction), bone, fraction, neighbours)


def _on_strip(joints: Joints, a: Chain, b: Chain, spacing: float) -> _Points:
    """A grid between two chains. Each row at a joint may press by itself, as a link does."""
    if len(a) < len(b):
        a, b = b, a
    spacing = max(spacing, 1e-12)
    per_bone = min(math.ceil(joints.trees.lengths[0, a].max() / spacing), _MAX_CLOTH_ROWS)
    rows = np.arange(1, per_bone * len(a) + 1)
    left, right = (along(joints, chain, rows / len(rows)) for chain in (a, b))
    width = joints.rest_scale * norm((left - right) @ joints.rest[0]).max()
    gaps = min(max(math.ceil(width / spacing), 2), _MAX_CLOTH_COLUMNS)
    across = (np.arange(1, gaps) / gaps)[:, None]
    blends = left[:, None] * (1 - across) + right[:, None] * across

    grid = np.arange(len(rows) * (gaps - 1)).reshape(len(rows), -1)
    padded = np.pad(grid, 1, constant_values=_NONE)
    sideways = np.stack([padded[1:-1, :-2], padded[1:-1, 2:]], axis=-1)
    lengthways = np.stack([padded[:-2, 1:-1], padded[2:, 1:-1]], axis=-1)
    lengthways[rows % per_bone == 0] = _NONE
    index, step = np.divmod(np.repeat(rows - 1, gaps - 1), per_bone)
    return _Points(
        body=np.zeros(grid.size, dtype=int),
        blends=blends.reshape(grid.size, -1),
        bone=np.array(a)[index],
        fraction=(step + 1) / per_bone,
        neighbours=np.stack([sideways, lengthways], axis=-1).reshape(grid.size, 2, 2),
    )


def _joined(parts: list[_Points]) -> _Points:
    starts = np.cumsum([0, *(len(part.body) for part in parts)])
    numbered = [
        part._replace(neighbours=np.where(part.neighbours < 0, starts[-1], part.neighbours + start))
        for part, start in zip(parts, starts, strict=False)
    ]
    return _Points(*map(np.concatenate, zip(*numbered, strict=True)))


def _compact(neighbours: Array) -> Array | None:
    """Without the columns that no sphere uses."""
    used = neighbours[..., (neighbours < len(neighbours)).any(axis=(0, 1))]
    return np.ascontiguousarray(used) if used.size else None
