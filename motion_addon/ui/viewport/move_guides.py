"""The guides that all moves have: the ways that their objects take, and where those end."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from bpy.types import Object

from ...blender.animation import object_layers
from ...blender.evaluation.prediction import predicted_matrices
from ...core.geometry.vectors import Array
from ...framework import protocols
from ...framework.base import AnyEffect
from ...framework.layered import LAYER
from ...framework.moves.sampled_boxes import size_of
from .shapes import (
    MAX_MARKS,
    MAX_PATHS,
    Dots,
    Guide,
    Lines,
    Role,
    circles,
    evenly_chosen,
    without_jumps,
)

# In sizes of the moved objects.
_RING_RADIUS = 0.15


def journeys(
    effect: AnyEffect, *, count: int = MAX_PATHS, steps: int = 32, longest: float = math.inf
) -> Iterator[tuple[Object, Array]]:
    """Some of the moved objects, each with frames spread over the first `longest` of its move."""
    parts = [part for part in effect.parts if part.role == LAYER]
    for part in evenly_chosen(parts, count):
        if part.subject and (layer := object_layers.layer_from(part.subject, part.data)):
            start = object_layers.order_of(layer)
            end = min(object_layers.end_of(layer), start + longest)
            yield part.subject, np.linspace(start, end, steps + 1)


def path_of_origin(effect: AnyEffect, obj: Object, frames: Array) -> Lines:
    return Lines(Role.PATH, without_jumps(predicted_matrices(effect.scene, obj, frames)[:, :3, 3]))


def landings(effect: AnyEffect) -> Iterator[Guide]:
    """A dot for each event, and for some a ring in the plane that the object lands on."""
    events = evenly_chosen(protocols.events(effect), MAX_MARKS)
    if not events:
        return
    yield Dots(Role.MARK, np.array([event.position for event in events]))
    ringed = evenly_chosen(events, MAX_PATHS)
    radius = _RING_RADIUS * size_of([event.subject for event in ringed if event.subject])
    centres, normals = np.array([(event.position, event.normal) for event in ringed]).swapaxes(0, 1)
    yield Lines(Role.MARK, circles(centres, normals, radius))
