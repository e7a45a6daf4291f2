"""The flip effect."""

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
from ...blender.transaction import Transaction
from ...core.animation.layers import Layer
from ...core.animation.transforms import HIDDEN, as_matrices, axes_and_lengths, transform_points
from ...core.errors import MotionError
from ...core.geometry.boxes import Boxes
from ...core.geometry.vectors import UP, Array
from ...core.jobs import Job, nth_of, subrange
from ...core.moves.flip import FlipParams, Sway, flip_layer, long_axis
from ...framework.base import EffectData
from ...framework.moves.kind import MoveKind, MoveState, Timetable, store_events
from ...framework.moves.sampled_boxes import boxes_at, carried, size_of, trace_shapes
from ...framework.protocols import DropsInputs
from .settings import FlipSettings
from .sides import HIDES, Side, idle_frames, sides_of, was_hidden

# Neighbours then never sway in step.
_GOLDEN = 0.381966

FlipData: TypeAlias = EffectData[FlipSettings, MoveState]


class Flip(MoveKind[FlipSettings, MoveState], DropsInputs[FlipSettings, MoveState]):
    name = "FLIP"
    icon = "FILE_REFRESH"
    doing = "flips"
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
        settings, own = effect.settings, set(self.helpers(effect).values())
        sides, children = sides_of(settings, table), children_by_parent()
        _require_whole(table, sides)
        sways, planned, packet = self._sways(effect, table, sides), [], None
        with self.sampler(effect) as sampler:
            if settings.is_packet:
                boxes = boxes_at(sampler, table.objects, settings.frame_start)
                packet = yield from subrange(boxes, 0.05, 0.1)
            for index, (side, sway) in enumerate(zip(sides, sways, strict=True)):
                turn = FlipParams(
                    *(np.zeros(3), np.zeros(3), 0, settings.reverse, settings.lift),
                    *(settings.ease, settings.bounce, (side.start, side.start + table.frames)),
                    sway=sway,
                    swap=side.swap,
                    was_hidden=was_hidden(side, own),
                )
                planning = _plan(
                    sampler, side.obj, carried(side.obj, children), turn, settings.axis, packet
                )
                planned.append((yield from subrange(nth_of(planning, index, len(sides)), 0.1, 1.0)))
        self.write(tx, effect, [layer for layer, _ in planned])
        for side, helper in zip(sides, self.helpers(effect).values(), strict=True):
            tx.set_custom(helper, HIDES, side.swap == "OUT" if side.swap else None)
        rows = zip(sides, planned, strict=True)
        store_events(effect, [None if side.swap == "OUT" else row for side, (_, row) in rows])

    def _sways(self, effect: FlipData, table: Timetable, sides: list[Side]) -> list[Sway | None]:
        settings, own = effect.settings, set(self.helpers(effect).values())
        if not settings.sway:
            return [None] * len(sides)
        period, frames = (
            settings.sway_period * frames_per_second(effect.scene),
            scene_range(effect.scene),
        )
        spans = [
            idle_frames(side, side.start + table.frames, frames, own, reverse=settings.reverse)
            for side in sides
        ]
        if settings.is_packet and spans:
            spans = [(max(span[0] for span in spans), min(span[1] for span in spans))] * len(spans)
        phase = 0.0 if settings.is_packet else _GOLDEN
        return [
            Sway(settings.sway, period, phase * index, (round(first, 3), round(last, 3)))
            if last - first >= 1
            else None
            for index, (first, last) in enumerate(spans)
        ]


def _require_whole(table: Timetable, sides: list[Side]) -> None:
    whole = {side.card for side in sides}
    for card in table.objects:
        if card not in whole:
            raise MotionError(
                f'"{card.name}" has no front to swap with. Give it one in fronts, or flip an '
                "object whose two children are the back and the front."
            )
    for side in sides:
        object_layers.require_layerable(side.obj)


def _plan(
    sampler: Sampler,
    card: Object,
    held: list[Object],
    turn: FlipParams,
    axis: str,
    packet: Boxes | None,
) -> Job[tuple[Layer, Array]]:
    """The layer, and the row of its event."""
    assert turn.span
    start, end = turn.span
    frames = [start, end, *(turn.sway.span if turn.sway else ())]
    check_range(min(frames), max(frames))
    sampler.clear()
    world = yield from nth_of(
        sampler.matrices([sampler.probe(card)], min(frames), max(frames)), 0, 2
    )
    grid = world.grid
    matrices = as_matrices(world(np.array([start, *grid[(grid > start) & (grid < end)], end])))
    matrices[:, :3, :3] /= HIDDEN if turn.was_hidden else 1.0
    _, scales = axes_and_lengths(matrices)
    if scales.min() < 1e-9:
        raise MotionError(f'"{card.name}" has a scale of 0 during the flip. Give it some size.')
    if packet:
        turn, size = _about_packet(turn, packet, matrices[0])
    else:
        sampler.need([card, *held], with_geometry=True)
        centre, half_size = local_box(card, held, sampler.at(start))
        if not np.isfinite([centre, half_size]).all():
            raise MotionError(f'The shape of "{card.name}" is not finite. Check its vertices.')
        turn, size = replace(turn, centre=centre, half_size=half_size), half_size * scales[0]
    turn = replace(turn, axis=long_axis(size) if axis == "AUTO" else "XYZ".index(axis))
    layer = yield from nth_of(flip_layer(world, turn), 1, 2)
    return layer, np.array([end, *transform_points(matrices[-1], turn.centre), *UP])


def _about_packet(turn: FlipParams, packet: Boxes, matrix: Array) -> tuple[FlipParams, Array]:
    """The packet's box has the axes of its first card, whose size is also returned."""
    axes, inverse = packet.axes[0], np.linalg.inv(matrix)
    low = np.array([packet.lowest(axis).min() for axis in axes])
    high = -np.array([packet.lowest(-axis).min() for axis in axes])
    centre = transform_points(inverse, np.linalg.solve(axes, (low + high) / 2))
    turn = replace(
        turn, centre=centre, half_size=(high - low) / 2, box_axes=inverse[:3, :3] @ axes.T
    )
    return turn, np.linalg.norm(packet.edges[0], axis=1)
