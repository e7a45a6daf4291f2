"""Work out every piece's flight. Each flight is given in the space of its own source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...core.animation import stagger
from ...core.animation.transforms import transform_points
from ...core.explode import trajectories
from ...core.explode.trajectories import Flight
from ...core.geometry.vectors import UP, Array, norm, unit
from ...framework.pieces.source_mesh import CutMesh
from .settings import ExplodeSettings, world_axis
from .state import FlightSample

# The column of a piece's random values that gives its place in a random sweep.
_RANDOM_ORDER = 4
_SAMPLED_PIECES = 64


def local_up(cut: CutMesh) -> Array:
    """The world's up direction, in the space of the source."""
    return unit(np.linalg.solve(cut.rigid_matrix[:3, :3], UP))


def plan(
    settings: ExplodeSettings, parts: Sequence[CutMesh], places: Mapping[str, Array]
) -> list[Flight]:
    """One `Flight` for each source. `places` are the world positions of `settings.places`."""
    shapes = [cut.fragments.centres_and_normals() for cut in parts]
    local = [centres[: cut.flying_count] for cut, (centres, _) in zip(parts, shapes, strict=True)]
    world = np.concatenate(
        [transform_points(cut.rigid_matrix, own) for cut, own in zip(parts, local, strict=True)]
    )
    if "centre" in places:
        centre = places["centre"]
    elif len(parts) == 1:
        centre = transform_points(parts[0].rigid_matrix, trajectories.middle(local[0]))
    else:
        centre = trajectories.middle(world)
    random_values = trajectories.draw_random_values(len(world), settings.seed)
    sweep_origin = places.get("sweep_origin", centre)
    order = _sweep_order(settings, world, sweep_origin, random_values[:, _RANDOM_ORDER])
    world_directions = _world_directions(settings, world - centre)
    flights = []
    start = 0
    for cut, (centres, normals) in zip(parts, shapes, strict=True):
        flying = slice(cut.flying_count)
        rows = slice(start, start + cut.flying_count)
        directions = world_directions[rows] @ np.linalg.inv(cut.rigid_matrix[:3, :3]).T
        if settings.direction == "NORMAL":
            directions = trajectories.facing(normals[flying], directions)
        elif settings.direction == "RADIAL":
            directions = trajectories.facing(np.zeros_like(normals[flying]), directions)
        flight = trajectories.fly(
            centres[flying], directions, random_values[rows], settings.randomness, order[rows]
        )
        if settings.style.lands:
            flat, reaches = cut.fragments.flat_sides(centres, normals)
            heights = world[rows, 2] - settings.floor_height
            flight = trajectories.landing(
                flight, flat[flying], reaches[flying], local_up(cut), heights
            )
        flights.append(flight)
        start = rows.stop
    return flights


def sample(parts: Sequence[CutMesh], flights: Sequence[Flight]) -> list[FlightSample]:
    """The flights of a few pieces, spread evenly over all of them."""
    pairs = list(zip(parts, flights, strict=True))
    world = np.concatenate([transform_points(cut.rigid_matrix, own.centre) for cut, own in pairs])
    chosen = np.linspace(0, len(world) - 1, min(len(world), _SAMPLED_PIECES)).round().astype(int)
    samples: list[FlightSample] = []
    for index, (cut, flight) in enumerate(pairs):
        own = chosen[(chosen >= 0) & (chosen < cut.flying_count)]
        chosen = chosen - cut.flying_count
        if not len(own):
            continue
        columns = flight.centre, flight.course, flight.rise, flight.drop
        rows = np.column_stack([column[own] for column in columns]).round(7)
        samples.append({"source": index, "up": local_up(cut).tolist(), "pieces": rows.tolist()})
        if len(samples) == 1:
            middle = transform_points(np.linalg.inv(cut.rigid_matrix), trajectories.middle(world))
            samples[0]["middle"] = middle.round(7).tolist()
    return samples


def _world_directions(settings: ExplodeSettings, offsets: Array) -> Array:
    """Each piece's direction, given its offset from the centre. Both are in world space."""
    axis = world_axis(settings.axis)
    if settings.direction == "AXIS":
        return np.broadcast_to(axis, offsets.shape)
    # An offset that is only a rounding error must not give a direction.
    offsets = offsets * (norm(offsets) > 1e-9)
    if settings.direction == "LAYERS":
        along = offsets @ axis
        along *= np.abs(along) > 1e-6 * np.abs(offsets).max()
        return trajectories.spread(along[:, None] * axis)
    return trajectories.spread(offsets) if settings.direction == "SPREAD" else offsets


def _sweep_order(
    settings: ExplodeSettings, centres: Array, origin: Array, random_values: Array
) -> Array:
    """For each piece, from 0 for the first to leave to 1 for the last."""
    if settings.sweep == "AXIS":
        distances = centres @ world_axis(settings.sweep_axis)
    elif settings.sweep == "DISTANCE":
        distances = stagger.distances_from(centres, origin)
    elif settings.sweep == "EDGES":
        distances = stagger.distances_inward(centres)
    else:
        distances = random_values
    if not settings.assemble:
        return stagger.fractions(distances, settings.stagger_ease)
    # Progress runs down to assemble, so the first to arrive is the last to leave.
    mirrored = {"IN": "OUT", "OUT": "IN"}.get(settings.stagger_ease, settings.stagger_ease)
    return stagger.fractions(-distances, mirrored)
