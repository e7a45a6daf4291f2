"""A burst's guides: its events, their directions, and how far the fastest particles get."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....core.burst.particles import state
from ....core.geometry import quaternions
from ....core.geometry.vectors import UP, Array, unit
from ....ui.viewport.shapes import MAX_MARKS, Dots, Guide, Lines, Role, evenly_chosen, polylines
from ..state import BurstData

_MAX_CONES = 12
_FLIGHTS_PER_RING = 6
_STEPS = 16
# Of the distance that a particle would travel without gravity.
_DIRECTION_LENGTH = 0.2


def guides(effect: BurstData) -> Iterator[Guide]:
    rows = np.array(evenly_chosen(effect.state.get("events", []), MAX_MARKS)).reshape(-1, 7)
    if not len(rows):
        return
    settings = effect.settings
    origins, normals = rows[:, 1:4], unit(rows[:, 4:], UP)
    lived = np.linspace(0.0, 1.0, _STEPS + 1)[:, None]
    flown = state(settings.particle_params, settings.lifetime * lived, lived)
    travel = settings.speed * flown.travel
    yield Dots(Role.MARK, origins)
    tips = origins + _DIRECTION_LENGTH * travel[-1] * normals
    yield Lines(Role.MARK, np.stack([origins, tips], axis=1))
    for index in evenly_chosen(range(len(rows)), _MAX_CONES):
        turn = quaternions.between(UP, normals[index])
        directions = quaternions.rotate(turn, _cone(settings.spread))[:, None]
        yield Lines(Role.LIMIT, polylines(origins[index] + directions * travel - UP * flown.fall))


def _cone(spread: float) -> Array:
    """Directions about Z: the axis, a ring half way out, and a ring on the rim."""
    tilts = np.repeat([0.0, spread / 2, spread], [1, _FLIGHTS_PER_RING, _FLIGHTS_PER_RING])
    turns = 2 * np.pi / _FLIGHTS_PER_RING * np.arange(len(tilts))
    turns[-_FLIGHTS_PER_RING:] += np.pi / _FLIGHTS_PER_RING
    across = np.sin(tilts)
    return np.column_stack([across * np.cos(turns), across * np.sin(turns), np.cos(tilts)])
