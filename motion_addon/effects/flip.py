"""A half turn for each of the user's objects, one after another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ..blender import layers
from ..blender.bounds import local_box
from ..blender.objects import (
    children_by_parent,
    collections_beside,
    longest_side,
    new_empty,
    world_matrix,
)
from ..blender.sampling import Sampler, check_range, frames_per_second, scene_range
from ..blender.tracing import Trace
from ..blender.transaction import Transaction
from ..core.errors import MotionError
from ..core.flip import Flip as Turn
from ..core.flip import flip_layer, long_axis
from ..core.jobs import Job, step
from ..core.layers import Layer
from ..core.transforms import as_matrices, axes_and_lengths
from . import record
from .base import Instance
from .layered import LayeredKind
from .settings import Settings, setting
from .specs import FARTHEST, LAST_FRAME, Choice, Frame, Input, Number, Toggle, as_stored

MOST_OBJECTS = 2000

_AXES = {
    "AUTO": ("Long Edge", "Each object's longest side, as a page turns"),
    **{name: (name, f"The object's own {name} axis") for name in "XYZ"},
}
_EASES = {
    "LINEAR": ("Linear", "Constant speed"),
    "IN": ("Ease In", "Start slowly"),
    "OUT": ("Ease Out", "End slowly"),
    "IN_OUT": ("Ease In and Out", "Start and end slowly"),
}


@dataclass(frozen=True)
class FlipSettings(Settings):
    objects: tuple[Object, ...] = setting((), Input("Objects", "In order", most=MOST_OBJECTS))
    frame_start: float = setting(
        1.0, Frame("Start", "The frame at which the first begins", whole=False)
    )
    duration: float = setting(
        0.6, Number("Duration", "Seconds for one turn", 0.01, 600, (0.1, 3), "TIME_ABSOLUTE")
    )
    stagger: float = setting(
        0.1,
        Number("Stagger", "Seconds from one start to the next", 0, 600, (0, 1), "TIME_ABSOLUTE"),
    )
    axis: str = setting("AUTO", Choice("Axis", "What each object turns about", _AXES))
    reverse: bool = setting(False, Toggle("Reverse", "Turn the other way, which undoes a flip"))
    lift: float = setting(
        0.0,
        Number(
            "Lift",
            "Height added to what it takes to clear the table",
            *(0, FARTHEST, (0, 10), "DISTANCE"),
        ),
    )
    ease: str = setting("IN_OUT", Choice("Ease", "How the turn speeds up and slows down", _EASES))

    def check(self) -> None:
        if not self.objects:
            raise MotionError("There is nothing to flip. Select or pass at least one object.")
        if len(set(self.objects)) < len(self.objects):
            raise MotionError("An object is listed twice. Add a second flip to turn it again.")
        for obj in self.objects:
            layers.require_layerable(obj)


class Flip(LayeredKind[FlipSettings]):
    name = "FLIP"
    icon = "FILE_REFRESH"
    settings_type = FlipSettings

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        return {"frame_start": scene_range(scene)[0], "lift": _size(given.get("objects", ())) / 10}

    def new_host(self, tx: Transaction, scene: Scene, settings: FlipSettings) -> Object:
        collections = collections_beside(scene, settings.objects[0])
        size = _size(settings.objects) or 1.0
        host = new_empty(tx, "Flip", collections, "SINGLE_ARROW", size)
        middle = np.mean([world_matrix(obj)[:3, 3] for obj in settings.objects], axis=0)
        host.location = np.nan_to_num(middle).tolist()
        return host

    def subjects(self, effect: Instance[FlipSettings]) -> list[tuple[Object, float]]:
        settings = effect.settings
        delay = settings.stagger * frames_per_second(effect.scene)
        return [(obj, settings.frame_start + i * delay) for i, obj in enumerate(settings.objects)]

    def settings_for(
        self, effect: Instance[FlipSettings], subject: Object, duplicate: Object
    ) -> FlipSettings:
        start = dict(self.subjects(effect)).get(subject, effect.settings.frame_start)
        return replace(effect.settings, objects=(duplicate,), frame_start=as_stored(start))

    def trace(self, effect: Instance[FlipSettings]) -> Trace:
        trace = super().trace(effect)
        children = children_by_parent()
        for card in effect.settings.objects:
            for obj in [card, *_carried(card, children)]:
                trace.follow(obj, "transform")
                trace.follow(obj, "geometry")
        return trace

    def bake(self, tx: Transaction, effect: Instance[FlipSettings]) -> Job[None]:
        subjects = self.subjects(effect)
        frames = effect.settings.duration * frames_per_second(effect.scene)
        self._check_timing(effect, frames)
        children = children_by_parent()
        sampler = Sampler(effect.scene, self.trace(effect))
        planned = []
        with layers.muted(self.unread_layers(effect)), sampler:
            for index, (card, start) in enumerate(subjects):
                carried = _carried(card, children)
                planning = _plan(sampler, effect.settings, card, carried, (start, start + frames))
                planned.append((yield from step(planning, index, len(subjects))))
        self.write(tx, effect, planned)

    def _check_timing(self, effect: Instance[FlipSettings], frames: float) -> None:
        subjects, helpers = self.subjects(effect), self.helpers(effect)
        check_range(subjects[0][1], subjects[-1][1] + frames)
        if subjects[-1][1] + frames > LAST_FRAME:
            raise MotionError(f"The flip would end after frame {LAST_FRAME:,}. Start it earlier.")
        for card, start in subjects:
            for other in layers.overlapping(card, self.name, start, start + frames):
                if other.target != helpers.get(card):
                    raise MotionError(
                        f'"{card.name}" already flips from frame {layers.order_of(other):g}, and '
                        "the two would overlap. Change the start or the duration."
                    )


def _plan(
    sampler: Sampler,
    settings: FlipSettings,
    card: Object,
    carried: list[Object],
    span: tuple[float, float],
) -> Job[Layer]:
    sampler.clear()
    world = yield from step(sampler.matrices([sampler.probe(card)], *span), 0, 2)
    _, scales = axes_and_lengths(as_matrices(world(world.grid)))
    if scales.min() < 1e-9:
        raise MotionError(f'"{card.name}" has a scale of 0 during the flip. Give it some size.')
    for obj in [card, *carried]:
        sampler.probe(obj)
        sampler.need_geometry(obj)
    centre, half_size = local_box(card, carried, sampler.at(span[0]))
    if not np.isfinite([centre, half_size]).all():
        raise MotionError(f'The shape of "{card.name}" is not finite. Check its vertices.')
    automatic = settings.axis == "AUTO"
    axis = long_axis(half_size * scales[0]) if automatic else "XYZ".index(settings.axis)
    turn = Turn(centre, half_size, axis, settings.reverse, settings.lift, settings.ease)
    return (yield from step(flip_layer(world, turn), 1, 2))


def _carried(card: Object, children: dict[Object, list[Object]]) -> list[Object]:
    """Its descendants, such as a front and a back, but not the effects that ride on it."""
    found = [card]
    for obj in found:
        found.extend(child for child in children.get(obj, ()) if not record.is_host(child))
    return found[1:]


def _size(objects: tuple[Object, ...]) -> float:
    """The longest side among the objects and what they carry."""
    children = children_by_parent()
    sides = [longest_side(o) for card in objects for o in [card, *_carried(card, children)]]
    return min(max(sides, default=0.0), FARTHEST)
