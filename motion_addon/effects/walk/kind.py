"""The walk effect: one take of one eye."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...blender.animation import object_layers
from ...blender.animation.constraint_order import is_placing
from ...blender.data.timeline import frames_per_second, scene_range
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction
from ...core.animation.layers import Layer
from ...core.errors import MotionError
from ...core.geometry.vectors import UP, Array
from ...core.jobs import Job, nth_of, subrange
from ...core.walk.camera import EYE, FEET, LOOK, Mover, eye_rows, take_layer
from ...core.walk.controller import STEP, STEPS_PER_SECOND
from ...core.walk.cues import with_looks
from ...core.walk.take import Take, solve
from ...framework.base import Event
from ...framework.declarations.settings import scene_range_defaults
from ...framework.declarations.specs import as_stored
from ...framework.layered import LayeredKind
from ...framework.moves.sampled_boxes import boxes_at
from ...framework.moving_parents import moving_parents
from ...framework.protocols import (
    EmitsEvents,
    HasTakes,
    MutableByConstraints,
    Sequenced,
    TranslatesSettings,
)
from ...framework.storage import record
from . import takes
from .directing import cue_times, looks_of, read_pilot, read_targets
from .report import notes_on, store_report
from .settings import WalkSettings, preset_values, unit_defaults
from .start import Start, read_start, trace_walk
from .state import WalkData, WalkState

# The error allowed in the keys' positions, in radii of the walker.
_TOLERANCE = 1 / 200


class Walk(
    LayeredKind[WalkSettings, WalkState],
    MutableByConstraints[WalkSettings, WalkState],
    HasTakes[WalkSettings, WalkState],
    Sequenced[WalkSettings, WalkState],
    EmitsEvents[WalkSettings, WalkState],
    TranslatesSettings[WalkSettings, WalkState],
):
    """The record lives on the eye's hidden helper, since the eye may be a library override."""

    name = takes.KIND
    icon = "VIEW_CAMERA"
    settings_type = WalkSettings
    is_scenery = False
    travels = True

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        from_preset = preset_values(given.get("preset", "GAME"), scene)
        defaults = {**scene_range_defaults(scene), **unit_defaults(scene), **from_preset}
        # Its own default is what older files have, whose takes must stay as they are.
        defaults["ignore_cutters"] = True
        height = given.get("height", defaults["height"])
        return defaults | {"eye_height": defaults["eye_height"] * height / defaults["height"]}

    def initial_state(self, settings: WalkSettings, given: Container[str]) -> WalkState:
        return {"preset": settings.preset, "measures": "eye_height" not in given}

    def new_host(self, tx: Transaction, scene: Scene, settings: WalkSettings) -> Object:
        names = {host.name for host in takes.takes_of(settings.obj)}
        numbers = range(len(names) + 1, 2 * len(names) + 2)
        number = next(n for n in numbers if f"{settings.obj.name} Take {n}" not in names)
        return object_layers.new_helper(tx, scene, settings.obj, f"Take {number}")

    def new_helpers(
        self, tx: Transaction, effect: WalkData, subjects: Sequence[Object]
    ) -> list[Object]:
        eye = effect.settings.obj
        others = iter(super().new_helpers(tx, effect, [obj for obj in subjects if obj != eye]))
        return [effect.host if obj == eye else next(others) for obj in subjects]

    def owner(self, effect: WalkData) -> Object:
        return effect.settings.obj or effect.host

    def subjects(self, effect: WalkData) -> list[tuple[Object, float]]:
        settings = effect.settings
        return [(obj, settings.frame_start) for obj in (settings.obj, settings.body) if obj]

    def start_frame(self, effect: WalkData) -> float:
        return effect.settings.frame_start

    def adopts(self, host: Object, helper: Object) -> bool:
        """A duplicate of just the body goes on following the same walker."""
        return helper == host

    def settings_for(self, effect: WalkData, subject: Object, duplicate: Object) -> WalkSettings:
        """A body that was duplicated along with the eye belongs to the new walker."""
        body = effect.settings.body
        helper = self.helpers(effect).get(body) if body else None
        twins = [
            o
            for o in bpy.data.objects
            if helper and o != body and object_layers.layer_from(o, helper)
        ]
        twin = max(twins, key=lambda obj: obj.session_uid, default=None)
        return replace(effect.settings, obj=duplicate, body=twin)

    def companions(self, settings: WalkSettings) -> list[Object]:
        return [settings.body] if settings.body else []

    def stored_changes(self, effect: WalkData, changes: dict[str, Any]) -> dict[str, Any]:
        """A new preset sets its values, even if the panel wrote it straight into the record."""
        preset = changes.get("preset", effect.settings.preset)
        is_new = "preset" in changes or preset != effect.state.get("preset", preset)
        effect.state["preset"] = preset
        from_preset = WalkSettings.clean(preset_values(preset, effect.scene)) if is_new else {}
        pilot: dict[str, Any] = {"path": None} if changes.get("inputs") else {}
        pilot |= {"inputs": ()} if changes.get("path") else {}
        return from_preset | pilot | changes

    def set_muted(self, effect: WalkData, muted: bool) -> None:
        super().set_muted(effect, muted)
        for layer in () if muted else self._other_takes(effect):
            layer.enabled = False

    def ignored_layers(self, effect: WalkData) -> list[Any]:
        return [*super().ignored_layers(effect), *self._other_takes(effect)]

    def trace(self, effect: WalkData) -> Trace:
        scene, settings = effect.scene, effect.settings
        trace = trace_walk(scene, settings, self._ignored_at_start(effect))
        trace.add(frames_per_second(scene), settings.frame_start <= scene_range(scene)[0])
        if any(obj.parent for obj, _ in self.subjects(effect)):
            trace.add(scene_range(scene)[1])
        self.trace_followers(effect, trace)
        return trace

    def outputs(self, effect: WalkData) -> set[tuple[ID, Aspect]]:
        return {*super().outputs(effect), (effect.host, "events")}

    def events(self, effect: WalkData) -> list[Event]:
        eye = effect.settings.obj
        rows = effect.state.get("events", ())
        return [Event.from_row(row, eye, name) for name, *row in rows]

    def event_size(self, effect: WalkData) -> float:
        return effect.settings.radius

    def notes(self, effect: WalkData) -> list[str]:
        return notes_on(effect)

    def bake(self, tx: Transaction, effect: WalkData) -> Job[None]:
        scene = effect.scene
        is_muted = self.is_muted(effect)
        effect.settings.check_time(scene)
        present = object_layers.user_constraints(effect.settings.obj)
        effect.state.setdefault("start_constraints", len(present))
        last, fps = effect.settings.last_frame(scene), frames_per_second(scene)
        seconds = (last - effect.settings.frame_start) / fps
        steps = max(math.ceil(seconds * STEPS_PER_SECOND - 1e-3), 1)
        with Sampler(scene, self.trace(effect)) as sampler:
            reading = read_start(sampler, scene, effect.settings, steps * STEP)
            start = yield from subrange(reading, 0.0, 0.2)
            if effect.state.pop("measures", False):
                height = as_stored(start.fitting_eye_height(effect.settings))
                effect.settings = replace(effect.settings, eye_height=height)
            settings = effect.settings
            walker = start.walker(settings)
            steering = read_pilot(sampler, scene, settings, walker, start.gaze.heading, steps)
            pilot = yield from subrange(steering, 0.2, 0.2)
            targets = yield from subrange(read_targets(sampler, scene, settings, steps), 0.2, 0.2)
            with object_layers.muted(set(self.ignored_layers(effect)).difference(sampler.ignored)):
                movers = yield from subrange(_movers(sampler, effect), 0.2, 0.25)
        take = yield from subrange(solve(walker, pilot, steps, settings.stride), 0.25, 0.75)
        smoothing = eye_rows(take, walker.capsule, start.gaze, settings.camera_params)
        rows = yield from subrange(smoothing, 0.75, 0.85)
        times = cue_times(settings, take, pilot)
        looks = looks_of(settings, times, targets, np.arange(len(rows)) * STEP * fps)
        limit = settings.pitch_limit
        rows[:, LOOK] = with_looks(rows[:, EYE], rows[:, LOOK], looks, start.gaze, limit)
        planned = yield from subrange(_layers(effect, take, rows, start, movers), 0.85, 0.95)
        planned = [replace(layer, end=last) for layer in planned]
        # If the eye and the body take each other along, writing samples the take as it plays.
        for constraint in self.constraints(effect) if is_muted else ():
            tx.set(constraint, "enabled", True)
        yield from subrange(self.write_in_steps(tx, effect, planned), 0.95, 1.0)
        for constraint in self.constraints(effect) if is_muted else self._other_takes(effect):
            tx.set(constraint, "enabled", False)
        store_report(effect, take, pilot, start, times)

    def remove(self, effect: WalkData, keep: set[Object]) -> None:
        """If this take was playing, the newest of those that it had replaced plays again."""
        eye, was_playing = effect.settings.obj, not self.is_muted(effect)
        others = {layer.target for layer in self._other_takes(effect)}
        hosts = [host for host in record.hosts() if host in others]
        super().remove(effect, keep)
        if eye and was_playing and hosts:
            other = record.load(hosts[-1], effect.scene)
            if not any(layer.enabled for layer in self._other_takes(other)):
                self.set_muted(other, False)

    def to_keyframes(self, tx: Transaction, effect: WalkData) -> Job[None]:
        if self._other_takes(effect):
            raise MotionError(
                "The other takes of these frames would be added to the keys. Remove them first."
            )
        yield from super().to_keyframes(tx, effect)

    def _ignored_at_start(self, effect: WalkData) -> list[Any]:
        """The walker starts where the eye is shown, and heads the way that it looks.

        That counts the constraints that aimed or grounded the eye when the take was made. One that
        is added later only changes the view, and does not send a recorded walk another way.
        """
        eye = effect.settings.obj
        present = object_layers.user_constraints(eye) if eye else []
        original = present[: effect.state.get("start_constraints", len(present))]
        seen = [constraint for constraint in original if not is_placing(constraint.type)]
        return [c for c in self.ignored_layers(effect) if c not in seen]

    def _other_takes(self, effect: WalkData) -> list[Any]:
        """The layers of the eye's other takes whose frames overlap this one's."""
        settings = effect.settings
        span = settings.frame_start, settings.last_frame(effect.scene)
        return takes.overlapping_layers(settings.obj, span, effect.host) if settings.obj else []


def _movers(sampler: Sampler, effect: WalkData) -> Job[list[tuple[Mover, float]]]:
    """The eye and any body, each with the height of its origin above its soles."""
    settings = effect.settings
    first, last = scene_range(effect.scene)
    reading = boxes_at(sampler, [settings.obj], settings.frame_start, with_geometry=False)
    eye = yield from subrange(reading, 0.0, 0.0)
    places = [(eye.origins[0], 0.0)]
    if settings.body:
        box = yield from nth_of(boxes_at(sampler, [settings.body], settings.frame_start), 0, 2)
        places.append((box.origins[0], float(box.origins[0, 2] - box.lowest(UP)[0])))
    objects = list(filter(None, (settings.obj, settings.body)))
    frames = settings.frame_start, max(settings.last_frame(effect.scene), last + 1)
    parents = yield from nth_of(moving_parents(sampler, effect.scene, objects, frames), 1, 2)
    return [
        (Mover(position, parent, settings.frame_start <= first), lift)
        for (position, lift), parent in zip(places, parents, strict=True)
    ]


def _layers(
    effect: WalkData,
    take: Take,
    rows: Array,
    start: Start,
    movers: list[tuple[Mover, float]],
) -> Job[list[Layer]]:
    settings = effect.settings
    planned = []
    timing = settings.frame_start, frames_per_second(effect.scene)
    look = rows[:, LOOK]
    yaw_only = look * np.array([1, 0])
    motions = (rows[:, EYE], look), (rows[:, FEET], yaw_only)
    for index, ((mover, lift), (points, angles)) in enumerate(zip(movers, motions, strict=False)):
        turns = start.gaze.turns(angles)
        tolerance = _TOLERANCE * settings.radius
        fitting = take_layer(take, points + lift * UP, turns, mover, timing, tolerance)
        planned.append((yield from nth_of(fitting, index, len(movers))))
    return planned
