"""The Follow Path effect: objects travel along a curve, which may move and deform."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...blender.animation import object_layers
from ...blender.data.curves import path_line
from ...blender.data.timeline import check_range, frames_per_second, scene_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction
from ...core.animation.compression import KeyBudget, check_keyed_frames, is_large
from ...core.animation.moving_frame import MovingFrame
from ...core.errors import MotionError
from ...core.geometry import quaternions
from ...core.geometry.frames import upright_frames
from ...core.geometry.vectors import UP, Array
from ...core.jobs import Job, nth_of, subrange
from ...core.moves.follow import Course, Journey, Traveller, follow_layer, keyed_frames, loop_period
from ...core.moves.path_frames import Steering
from ...framework.moves import nesting
from ...framework.moves.kind import MoveKind, store_events, travels
from ...framework.moves.sampled_boxes import boxes_at
from ...framework.moves.starts import Timetable
from ...framework.moving_parents import moving_parents
from .settings import FollowSettings
from .state import FollowData, FollowState

_GRAVITY = 9.81
# The curve is sampled in even steps. One that deforms is sampled again at each half frame, and so
# in fewer steps each time.
_MIN_STEPS = 256
_MAX_STEPS = 16_384
_MAX_DEFORMING_STEPS = 2048
_TOTAL_STEPS = 500_000
_MAX_DEFORMING_FRAMES = 10_000
_AIMED_TYPES = {"CAMERA", "LIGHT"}


class Follow(MoveKind[FollowSettings, FollowState]):
    name = "FOLLOW"
    icon = "CON_FOLLOWPATH"
    overlap_phrase = "follows a path"
    waits_elsewhere = True
    settings_type = FollowSettings

    @property
    def label(self) -> str:
        return "Follow Path"

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        """By default, the last object arrives as the scene ends."""
        objects = nesting.without_riders(given.get("objects", ()))
        defaults = super().defaults(scene, given)
        start = given.get("frame_start", defaults["frame_start"])
        end = given.get("frame_end", scene_range(scene)[1])
        seconds = (end - start) / frames_per_second(scene)
        # With next to no time left in the scene, the trip runs beyond its end.
        seconds = min(seconds, 600.0) if seconds > 0.1 else 2.0
        followers = max(len(objects) - 1, 0)
        is_spread = given.get("spread", "NONE") != "NONE"
        stagger = 0.0 if is_spread else min(0.25, seconds / 2 / max(followers, 1))
        duration = max(seconds - followers * given.get("stagger", stagger), seconds / 2)
        if given.get("repeat", "ONCE") != "ONCE" or "total" in given or given.get("trigger"):
            duration = min(given.get("total", seconds) / 2, 4.0)
        is_aimed = bool(objects) and all(obj.type in _AIMED_TYPES for obj in objects)
        forward = given.get("forward", "-Z" if is_aimed else "Y")
        return {
            **defaults,
            "ease": "LINEAR",
            "timing": "STAGGER",
            "stagger": stagger,
            "duration": max(duration, 0.01),
            "forward": "X" if given.get("up", "")[-1:] == forward[-1] else forward,
            "up": "Y" if forward[-1] == "Z" else "Z",
        }

    def ends(self, effect: FollowData, table: Timetable) -> Array:
        settings = effect.settings
        if settings.repeat == "ONCE":
            return table.starts + table.frames
        # In the scene's range, the motion goes on for a frame more, which motion blur looks at.
        last = settings.frame_end + 1 if settings.use_scene_range else settings.frame_end
        return np.asarray(np.maximum(table.starts + 1, last))

    def settings_for(
        self, effect: FollowData, subject: Object, duplicate: Object
    ) -> FollowSettings:
        return replace(super().settings_for(effect, subject, duplicate), spread="NONE")

    def trace(self, effect: FollowData) -> Trace:
        trace, settings = super().trace(effect), effect.settings
        trace.place(settings.curve)
        trace.follow(settings.curve, "geometry")
        if trace.animated:
            trace.add(scene_range(effect.scene))
        if settings.banking:
            trace.add(effect.scene.unit_settings.scale_length)
        return trace

    def bake_moves(self, tx: Transaction, effect: FollowData, table: Timetable) -> Job[None]:
        settings, scene, ends = effect.settings, effect.scene, self.ends(effect, table)
        first, last = scene_range(scene)
        # Motion blur looks beyond the first frame and the last.
        baked = min(first - 1, settings.frame_start), max(last + 1, float(ends.max()))
        with self.sampler(effect) as sampler:
            if sampler.is_animated:
                check_range(*baked)
            course = yield from subrange(_sample_course(sampler, effect, table, baked), 0.0, 0.4)
            reading = boxes_at(sampler, table.objects, table.starts, with_geometry=False)
            standing = yield from subrange(reading, 0.4, 0.45)
            sampling = moving_parents(sampler, scene, table.objects, baked)
            parents = yield from subrange(sampling, 0.45, 0.5)
        facings = _facings(settings, standing.axes) if settings.align else [None] * len(parents)
        journeys = _journeys(settings, table, ends, course)
        own = set(effect.created)
        travellers = [
            Traveller(origin, facing, parent, waits=not _has_travelled(obj, journey.start, own))
            for obj, journey, origin, facing, parent in zip(
                table.objects, journeys, standing.origins, facings, parents, strict=True
            )
        ]
        periods, budget = _periods_and_budget(course, journeys, travellers, baked)
        planned, events = [], []
        for index, journey in enumerate(journeys):
            fitting = follow_layer(course, journey, travellers[index], baked, periods[index])
            layer = yield from subrange(nth_of(fitting, index, len(journeys)), 0.5, 0.9)
            planned.append(budget.fitted(layer))
            end = np.array([journey.end])
            (point,), (turn,) = course.poses(journey.fractions(end, course), end)
            events.append([journey.end, *point, *quaternions.rotate(turn, UP)])
        yield from subrange(self.write_in_steps(tx, effect, planned), 0.9, 1.0)
        store_events(effect, events)
        effect.state["report"] = {"length": float(course.length(table.starts[:1])[0])}


def _has_travelled(obj: Object, frame: float, own: set[Object]) -> bool:
    """Whether another move has taken the object elsewhere by this frame."""
    moves = [move for move in object_layers.moves_on(obj) if move.target not in own]
    return any(travels(move) and object_layers.order_of(move) <= frame for move in moves)


def _periods_and_budget(
    course: Course, journeys: list[Journey], travellers: list[Traveller], baked: tuple[float, float]
) -> tuple[list[float | None], KeyBudget]:
    """For each object, the period if its layer is keyed as a loop. Only large bakes do that."""
    pairs = list(zip(journeys, travellers, strict=True))
    spans = [keyed_frames(*pair, baked, course_moves=course.moves) for pair in pairs]
    lengths = [last - first for first, last in spans]
    may_loop = is_large(sum(lengths)) and not course.moves
    periods = [
        loop_period(journey) if may_loop and not traveller.parent else None
        for journey, traveller in pairs
    ]
    keyed = [period or length for period, length in zip(periods, lengths, strict=True)]
    return periods, KeyBudget(sum(keyed))


def _sample_course(
    sampler: Sampler,
    effect: FollowData,
    table: Timetable,
    baked: tuple[float, float],
) -> Job[Course]:
    settings, scene, curve = effect.settings, effect.scene, effect.settings.curve
    place, shape = Trace(scene), Trace(scene)
    mover = None
    if sampler.is_animated:
        place.place(curve)
        shape.follow(curve, "geometry")
    if place.animated or shape.animated:
        check_keyed_frames(len(table.objects) * (baked[1] - baked[0]))
    sampler.clear()
    sampler.need_geometry(curve)
    probe = sampler.probe(curve)
    frames = np.array([settings.frame_start])
    if place.animated:
        mover = MovingFrame((yield from nth_of(sampler.matrices([probe], *baked), 0, 2)))
    if shape.animated or (mover and mover.distorts(settings.frame_start)):
        if baked[1] - baked[0] > _MAX_DEFORMING_FRAMES:
            raise MotionError(
                f'"{curve.name}" changes its shape, and can be followed over at most '
                f"{_MAX_DEFORMING_FRAMES:,} frames. Shorten the scene's range."
            )
        frames = np.arange(np.floor(baked[0]), np.ceil(baked[1]) + 0.25, 0.5)
    steps = int(np.clip(_TOTAL_STEPS // len(frames), _MIN_STEPS, _MAX_STEPS))
    steps = min(steps, _MAX_DEFORMING_STEPS) if len(frames) > 1 else steps
    gravity = _GRAVITY / scene.unit_settings.scale_length
    seconds = table.frames / frames_per_second(scene)
    steering = Steering(settings.smoothing, settings.banking, seconds, gravity)
    course = Course(frames, mover, settings.frame_start)
    for index, frame in enumerate(frames.tolist()):
        course.add(path_line(curve, sampler.at(frame), steps), steps, steering)
        yield 0.5 + 0.5 * index / len(frames)
    return course


def _facings(settings: FollowSettings, axes: Array) -> Any:
    """For each object, the quaternion of its right, forward and up directions."""
    forward, up = (
        axes[:, "XYZ".index(name[-1])] * (-1 if name[0] == "-" else 1)
        for name in (settings.forward, settings.up)
    )
    return quaternions.from_matrix(np.swapaxes(upright_frames(forward, up), 1, 2))


def _journeys(
    settings: FollowSettings, table: Timetable, ends: Array, course: Course
) -> list[Journey]:
    count = len(table.objects)
    goes_round = course.closed or settings.repeat == "LOOP"
    even = 1 / count if goes_round else 0.5 / max(count - 1, 1)
    gap = {"NONE": 0.0, "DISTANCE": settings.spacing, "EVEN": even}[settings.spread]
    train = gap * (count - 1)
    length = course.length(course.frames).min()
    if settings.spread == "DISTANCE" and not goes_round and train >= length:
        raise MotionError(
            f"{count} objects {gap:g} apart do not fit on a curve of length {length:.3g}. "
            "Lower the spacing."
        )
    return [
        Journey(
            start=start,
            frames=table.frames,
            end=end,
            repeat=settings.repeat,
            ease=settings.ease,
            bounce=settings.bounce,
            behind=rank * gap,
            train=train,
            is_relative=settings.spread == "EVEN",
        )
        for start, end, rank in zip(table.starts.tolist(), ends.tolist(), table.ranks, strict=True)
    ]
