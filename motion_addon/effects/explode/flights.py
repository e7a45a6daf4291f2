"""Work out every piece's flight. Each comes back in the space of its own source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...core.animation.transforms import transform_points
from ...core.explode import trajectories
from ...core.explode.trajectories import Flight
from ...core.geometry.vectors import UP, Array, norm, unit
from .settings import ExplodeSettings, world_axis
from .source_mesh import Shards


def up_in(shards: Shards) -> Array:
    return unit(np.linalg.solve(shards.frame[:3, :3], UP))


def plan(
    settings: ExplodeSettings, parts: Sequence[Shards], places: Mapping[str, Array]
) -> list[Flight]:
    """`places` are the world positions of `settings.places`."""
    shapes = [shards.fragments.centres_and_normals() for shards in parts]
    own = [centres[: shards.moving] for shards, (centres, _) in zip(parts, shapes, strict=True)]
    world = np.concatenate([transform_points(s.frame, c) for s, c in zip(parts, own, strict=True)])
    middle = (
        transform_points(parts[0].frame, trajectories.middle(own[0])) if len(parts) == 1 else None
    )
    centre = places.get("centre", trajectories.middle(world) if middle is None else middle)
    random_values = trajectories.draw_random_values(len(world), settings.seed)
    order = _order(settings, world, places.get("sweep_origin", centre), random_values[:, 4])
    ways, flights, start = _ways(settings, world - centre), [], 0
    for shards, (centres, normals) in zip(parts, shapes, strict=True):
        flying, mine = slice(shards.moving), slice(start, start + shards.moving)
        directions = ways[mine] @ np.linalg.inv(shards.frame[:3, :3]).T
        if settings.direction in {"NORMAL", "RADIAL"}:
            directions = trajectories.facing(
                normals[flying] * (settings.direction == "NORMAL"), directions
            )
        flight = trajectories.fly(
            centres[flying], directions, random_values[mine], settings.randomness, order[mine]
        )
        if settings.style.lands:
            flat, reaches = shards.fragments.flat_sides(centres, normals)
            heights = world[mine, 2] - settings.floor_height
            flight = trajectories.landing(
                flight, flat[flying], reaches[flying], up_in(shards), heights
            )
        flights.append(flight)
        start = mine.stop
    return flights


def _ways(settings: ExplodeSettings, offsets: Array) -> Array:
    """In world space, from each piece's offset from the centre."""
    axis = world_axis(settings.axis)
    if settings.direction == "AXIS":
        return np.broadcast_to(axis, offsets.shape)
    # What is only rounding gives no direction.
    offsets = offsets * (norm(offsets) > 1e-9)
    if settings.direction == "LAYERS":
        along = offsets @ axis
        along *= np.abs(along) > 1e-6 * np.abs(offsets).max()
        return trajectories.spread(along[:, None] * axis)
    return trajectories.spread(offsets) if settings.direction == "SPREAD" else offsets


def _order(settings: ExplodeSettings, centres: Array, origin: Array, random_values: Array) -> Array:
    if settings.sweep == "AXIS":
        random_values = centres @ world_axis(settings.sweep_axis)
    elif settings.sweep == "DISTANCE":
        random_values = norm(centres - origin)[:, 0]
    # Progress runs down to assemble, so the first to arrive is the last to leave.
    return trajectories.normalised(-random_values if settings.assemble else random_values)
