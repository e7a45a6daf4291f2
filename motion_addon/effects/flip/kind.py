"""The flip effect: each object makes a half turn, or swaps with its front when it is edge on."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from bpy.types import Object, Scene

from ...blender.animation import object_layers
from ...blender.data.bounds import local_box
from ...blender.data.objects import children_by_parent, objects_in_scenes
from ...blender.data.timeline import check_range, frames_per_second, scene_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction
from ...core.animation.compression import KeyBudget
from ...core.animation.layers import Layer
from ...core.animation.transforms import HIDDEN, as_matrices, axes_and_lengths, transform_points
from ...core.errors import MotionError
from ...core.geometry.boxes import Boxes
from ...core.geometry.vectors import UP, Array
from ...core.jobs import Job, nth_of, subrange
from ...core.moves.flip import FlipParams, Sway, flip_layer, long_axis
from ...framework.base import EffectData
from ...framework.moves.kind import MoveKind, MoveState, Timetable, store_events
from ...framework.moves.sampled_boxes import boxes_at, descendants, size_of, trace_shapes
from ...framework.protocols import DropsInputs
from .settings import FlipSettings
from .sides import HIDES, Side, idle_frames, sides_of, was_hidden

# The golden angle as a fraction of a turn, so that neighbours never sway in step.
_PHASE_STEP = 0.381966

FlipData: TypeAlias = EffectData[FlipSettings, MoveState]


class Flip(MoveKind[FlipSettings, MoveState], DropsInputs[FlipSettings, MoveState]):
    name = "FLIP"
    icon = "FILE_REFRESH"
    overlap_phrase = "flips"
    travels = False
    settings_type = FlipSettings

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        lift = 0.0 if given.get("style") == "SWAP" else size_of(given.get("objects", ())) / 10
        return {**super().defaults(scene, given), "lift": lift, "together": bool(given.get("hand"))}

    def subjects(self, effect: FlipData) -> list[tuple[Object, float]]:
        return [(s.obj, s.start) for s in sides_of(effect.settings, self.timetable(effect))]

    def settings_for(self, effect: FlipData, subject: Object, duplicate: Object) -> FlipSettings:
        return replace(super().settings_for(effect, subject, duplicate), fronts=())

    def without_missing(self, effect: FlipData) -> dict[str, Any]:
        settings, present = effect.settings, objects_in_scenes()
        if len(settings.fronts) != len(settings.objects):
            return {}
        pairs = [p for p in zip(settings.objects, settings.fronts, strict=True) if {*p} <= present]
        return {"objects": [back for back, _ in pairs], "fronts": [front for _, front in pairs]}

    def trace(self, effect: FlipData) -> Trace:
        trace, table = super().trace(effect), self.timetable(effect)
        sides = sides_of(effect.settings, table)
        trace_shapes(trace, [side.obj for side in sides])
        if effect.settings.sway:
            trace.add([sway and sway.span for sway in self._sways(effect, table, sides)])
        return trace

    def bake(self, tx: Transaction, effect: FlipData) -> Job[None]:
        table = yield from subrange(self.schedule(effect), 0.0, 0.05)
        settings = effect.settings
        own = set(self.helpers(effect).values())
        sides = sides_of(settings, table)
        children = children_by_parent()
        _require_both_sides(table, sides)
        sways = self._sways(effect, table, sides)
        budget = KeyBudget(
            sum(_keyed_frames(side, table, sway) for side, sway in zip(sides, sways, strict=True))
        )
        planned, events = [], []
        packet = None
        with self.sampler(effect) as sampler:
            if settings.is_packet:
                boxes = boxes_at(sampler, table.objects, settings.frame_start)
                packet = yield from subrange(boxes, 0.05, 0.1)
            for index, (side, sway) in enumerate(zip(sides, sways, strict=True)):
                params = FlipParams(
                    centre=np.zeros(3),
                    half_size=np.zeros(3),
                    axis=0,
                    reverse=settings.reverse,
                    lift=settings.lift,
                    ease=settings.ease,
                    bounce=settings.bounce,
                    span=(side.start, side.start + table.frames),
                    sway=sway,
                    swap=side.swap,
                    was_hidden=was_hidden(side, own),
                )
                planning = _plan(
                    sampler,
                    side.obj,
                    descendants(side.obj, children),
                    params,
                    settings.axis,
                    packet,
                )
                layer, event = yield from subrange(nth_of(planning, index, len(sides)), 0.1, 0.9)
                planned.append(budget.fitted(layer))
                events.append(None if side.swap == "OUT" else event)
        yield from subrange(self.write_in_steps(tx, effect, planned), 0.9, 1.0)
        for side, helper in zip(sides, self.helpers(effect).values(), strict=True):
            tx.set_custom(helper, HIDES, side.swap == "OUT" if side.swap else None)
        store_events(effect, events)

    def seal(self, effect: FlipData, seal: Seal) -> None:
        super().seal(effect, seal)
        marks = [helper.get(HIDES) for helper in self.helpers(effect).values()]
        seal.add([None if mark is None else bool(mark) for mark in marks])

    def _sways(self, effect: FlipData, table: Timetable, sides: list[Side]) -> list[Sway | None]:
        settings = effect.settings
        own = set(self.helpers(effect).values())
        if not settings.sway:
            return [None] * len(sides)
        period = settings.sway_period * frames_per_second(effect.scene)
        frames = scene_range(effect.scene)
        spans = [
            idle_frames(side, side.start + table.frames, frames, own, reverse=settings.reverse)
            for side in sides
        ]
        if settings.is_packet and spans:
            spans = [(max(span[0] for span in spans), min(span[1] for span in spans))] * len(spans)
        phase = 0.0 if settings.is_packet else _PHASE_STEP
        return [
            Sway(settings.sway, period, phase * index, (round(first, 3), round(last, 3)))
            if last - first >= 1
            else None
            for index, (first, last) in enumerate(spans)
        ]


def _keyed_frames(side: Side, table: Timetable, sway: Sway | None) -> float:
    frames = [side.start, side.start + table.frames, *(sway.span if sway else ())]
    return max(frames) - min(frames)


def _require_both_sides(table: Timetable, sides: list[Side]) -> None:
    complete = {side.card for side in sides}
    for card in table.objects:
        if card not in complete:
            raise MotionError(
                f'"{card.name}" has no front to swap with. Give it one in fronts, or flip an '
                "object whose two children are the back and the front."
            )
    for side in sides:
        object_layers.require_layerable(side.obj)


def _plan(
    sampler: Sampler,
    card: Object,
    attached: list[Object],
    params: FlipParams,
    axis: str,
    packet: Boxes | None,
) -> Job[tuple[Layer, Array]]:
    """Fit one object's layer, after filling in its box and axis. Also returns its event's row."""
    assert params.span
    start, end = params.span
    frames = [start, end, *(params.sway.span if params.sway else ())]
    check_range(min(frames), max(frames))
    sampler.clear()
    world = yield from nth_of(
        sampler.matrices([sampler.probe(card)], min(frames), max(frames)), 0, 2
    )
    grid = world.grid
    matrices = as_matrices(world(np.array([start, *grid[(grid > start) & (grid < end)], end])))
    matrices[:, :3, :3] /= HIDDEN if params.was_hidden else 1.0
    _, scales = axes_and_lengths(matrices)
    if scales.min() < 1e-9:
        raise MotionError(f'"{card.name}" has a scale of 0 during the flip. Give it some size.')
    if packet:
        params, size = _about_packet(params, packet, matrices[0])
    else:
        sampler.need([card, *attached], with_geometry=True)
        centre, half_size = local_box(card, attached, sampler.at(start))
        if not np.isfinite([centre, half_size]).all():
            raise MotionError(f'The shape of "{card.name}" is not finite. Check its vertices.')
        params, size = replace(params, centre=centre, half_size=half_size), half_size * scales[0]
    params = replace(params, axis=long_axis(size) if axis == "AUTO" else "XYZ".index(axis))
    layer = yield from nth_of(flip_layer(world, params), 1, 2)
    return layer, np.array([end, *transform_points(matrices[-1], params.centre), *UP])


def _about_packet(params: FlipParams, packet: Boxes, matrix: Array) -> tuple[FlipParams, Array]:
    """Use one box around all the cards, on the first card's axes. Also returns that card's size."""
    axes, inverse = packet.axes[0], np.linalg.inv(matrix)
    low = np.array([packet.lowest(axis).min() for axis in axes])
    high = -np.array([packet.lowest(-axis).min() for axis in axes])
    centre = transform_points(inverse, np.linalg.solve(axes, (low + high) / 2))
    params = replace(
        params, centre=centre, half_size=(high - low) / 2, box_axes=inverse[:3, :3] @ axes.T
    )
    return params, np.linalg.norm(packet.edges[0], axis=1)
