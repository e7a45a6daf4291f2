"""The flip effect: each object makes a half turn, or swaps with its front when it is edge on."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from typing import Any, TypeAlias

from bpy.types import Object, Scene

from ...blender.animation import object_layers
from ...blender.data.objects import objects_in_scenes
from ...blender.data.timeline import frames_per_second, scene_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction
from ...core.animation.compression import KeyBudget
from ...core.errors import MotionError
from ...core.geometry.vectors import UP
from ...core.jobs import Job, subrange
from ...core.moves.flip import FlipParams, Sway
from ...framework.base import EffectData
from ...framework.moves.kind import MoveKind, MoveState, store_events
from ...framework.moves.sampled_boxes import (
    boxes_at,
    can_move,
    poses_at,
    size_of,
    stored_poses,
    trace_shapes,
)
from ...framework.moves.starts import Timetable
from ...framework.protocols import DropsInputs
from .planning import Plan, Planner, keyed_span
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

    def bake_moves(self, tx: Transaction, effect: FlipData, table: Timetable) -> Job[None]:
        sides = sides_of(effect.settings, table)
        _require_both_sides(table, sides)
        plans = yield from subrange(self._plans(effect, table, sides), 0.0, 0.9)
        events = [
            None if side.swap == "OUT" else [side.start + table.frames, *plan.middle, *UP]
            for side, plan in zip(sides, plans, strict=True)
        ]
        planned = [plan.layer for plan in plans]
        del plans
        yield from subrange(self.write_in_steps(tx, effect, planned), 0.9, 1.0)
        for side, helper in zip(sides, self.helpers(effect).values(), strict=True):
            tx.set_custom(helper, HIDES, side.swap == "OUT" if side.swap else None)
        store_events(effect, events)

    def seal(self, effect: FlipData, seal: Seal) -> None:
        super().seal(effect, seal)
        marks = [helper.get(HIDES) for helper in self.helpers(effect).values()]
        seal.add([None if mark is None else bool(mark) for mark in marks])

    def _plans(self, effect: FlipData, table: Timetable, sides: list[Side]) -> Job[list[Plan]]:
        settings, objects = effect.settings, [side.obj for side in sides]
        own = set(self.helpers(effect).values())
        sways = self._sways(effect, table, sides)
        budget = KeyBudget(
            sum(_keyed_frames(side, table, sway) for side, sway in zip(sides, sways, strict=True))
        )
        ignored = set(self.ignored_layers(effect))
        poses = None if settings.is_packet else stored_poses(objects, ignored)
        with nullcontext() if poses else self.sampler(effect) as sampler:
            packet = None
            if sampler and settings.is_packet:
                boxes = boxes_at(sampler, table.objects, settings.frame_start)
                packet = yield from subrange(boxes, 0.0, 0.05)
            if sampler:
                starts = [side.start for side in sides]
                reading = poses_at(sampler, objects, starts, with_geometry=not packet)
                poses = yield from subrange(reading, 0.05, 0.2)
            assert poses
            planner = Planner(settings.axis, packet, budget, table.starts)
            plans = []
            for index, (side, sway) in enumerate(zip(sides, sways, strict=True)):
                params = FlipParams(
                    centre=poses.centres[index],
                    half_size=poses.half_sizes[index],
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
                since = keyed_span(params)[0]
                if (
                    sampler
                    and sampler.is_animated
                    and can_move(effect.scene, side.obj, ignored, since)
                ):
                    planning = planner.moving(sampler, side.obj, params)
                else:
                    planning = planner.still(side.obj, poses.matrices[index], params)
                done = 0.2 + 0.8 * index / len(sides)
                yield done
                plans.append((yield from subrange(planning, done, done)))
        return plans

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
