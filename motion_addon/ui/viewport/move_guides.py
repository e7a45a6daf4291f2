"""The guides that all moves have: when their objects start, their ways, and where those end."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender.animation import object_layers
from ...blender.data.objects import world_matrix
from ...blender.evaluation.prediction import predicted_matrices
from ...core.animation import stagger
from ...core.geometry.vectors import Array
from ...framework import protocols
from ...framework.base import AnyEffect
from ...framework.declarations.specs import object_of
from ...framework.layered import LAYER
from ...framework.moves.sampled_boxes import size_of
from .shapes import (
    MAX_MARKS,
    MAX_PATHS,
    Anchor,
    Dots,
    Guide,
    Lines,
    Role,
    Sphere,
    circles,
    evenly_chosen,
    without_jumps,
)

# In sizes of the moved objects.
_RING_RADIUS = 0.15
_ORDER_SIZES = np.linspace(2.5, 1.0, 8).tolist()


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


def order_and_reach(effect: Any) -> Iterator[Guide]:
    """A dot where each object stands, larger for a sooner start, and what sets the objects off."""
    settings = effect.settings
    if settings.is_triggered:
        yield Sphere(Role.LIMIT, settings.reach, Anchor.at(settings.trigger))
    elif settings.order == "ORIGIN" and object_of(settings.origin):
        yield Dots(Role.LIMIT, np.zeros((1, 3)), Anchor.at(settings.origin), size=3.0)
    elif settings.order == "ORIGIN" and settings.origin:
        yield Dots(Role.LIMIT, np.array([settings.origin]), size=3.0)
    if staying := evenly_chosen(effect.kind.unreached(effect), MAX_MARKS):
        yield Dots(Role.WARNING, np.array([world_matrix(obj)[:3, 3] for obj in staying]), size=0.5)
    timed = list(journeys(effect, count=MAX_MARKS, steps=1))
    if len(timed) < 2:
        return
    at = [-1] if settings.ends_at_home else [0]
    points = np.array([predicted_matrices(effect.scene, o, f[at])[0, :3, 3] for o, f in timed])
    lateness = stagger.fractions(np.array([frames[0] for _, frames in timed]))
    bands = np.rint(lateness * (len(_ORDER_SIZES) - 1))
    for band, size in enumerate(_ORDER_SIZES):
        if (bands == band).any():
            yield Dots(Role.ORDER, points[bands == band], size=size)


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
