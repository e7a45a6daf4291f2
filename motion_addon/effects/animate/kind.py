"""Animate In and Out: each object comes to where it stands, or leaves from there."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from bpy.types import Object, Scene

from ...blender.animation.keys import all_played_curves
from ...blender.evaluation.dependencies import Trace
from ...blender.transaction import Transaction
from ...core.animation.compression import KeyBudget
from ...core.animation.layers import LOCATION, DelayedLayer, Layer, Mix
from ...core.geometry.vectors import UP, Array
from ...core.jobs import Job, nth_of, subrange
from ...core.moves.animate import Tween, Way, draw_random_values, track_of
from ...core.remarks import remark
from ...framework.base import EffectData
from ...framework.declarations.specs import as_position
from ...framework.moves.kind import MoveKind, MoveState, store_events
from ...framework.moves.sampled_boxes import poses_at, trace_shapes
from ...framework.moves.starts import Timetable
from ...framework.notes import listed_names
from . import presets, replay
from .settings import POSE, AnimateSettings

_STAGGER = 0.06
_LONGEST_DEFAULT_SECONDS = 2.0

AnimateData: TypeAlias = EffectData[AnimateSettings, MoveState]


class Animate(MoveKind[AnimateSettings, MoveState]):
    name = "ANIMATE"
    icon = "ANIM"
    overlap_phrase = "animates in or out"
    waits_elsewhere = True
    settings_type = AnimateSettings

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        """With no way given, the objects drop."""
        objects = given.get("objects", ())
        stagger = min(_STAGGER, _LONGEST_DEFAULT_SECONDS / (len(objects) or 1))
        defaults = super().defaults(scene, given) | {"timing": "STAGGER", "stagger": stagger}
        if given.get("action") or given.keys() & POSE:
            return defaults
        return defaults | presets.values_of("DROP", given.get("direction", "IN"), objects)

    def host_name(self, settings: AnimateSettings) -> str:
        return f"{self.label} {settings.direction.title()}"

    def settings_for(
        self, effect: AnimateData, subject: Object, duplicate: Object
    ) -> AnimateSettings:
        settings = super().settings_for(effect, subject, duplicate)
        tween = _tweens(effect.settings, [subject])[0]
        pose: dict[str, Any] = {name: as_position(getattr(tween, name)) for name in POSE}
        return replace(settings, randomness=0.0, **pose)

    def trace(self, effect: AnimateData) -> Trace:
        trace, settings = super().trace(effect), effect.settings
        if settings.about_middle or settings.order in {"POSITION", "DISTANCE"}:
            trace_shapes(trace, self.chosen(effect))
        if action := settings.replayed:
            trace.add(replay.frames_of(action))
            trace.curves(replay.curves_of(action))
        return trace

    def bake_moves(self, tx: Transaction, effect: AnimateData, table: Timetable) -> Job[None]:
        settings, ends = effect.settings, table.starts + table.frames
        ways = _ways(settings, table.objects)
        with self.sampler(effect) as sampler:
            at_home = ends if settings.ends_at_home else table.starts
            reading = poses_at(sampler, table.objects, at_home, with_geometry=settings.about_middle)
            poses = yield from subrange(reading, 0.0, 0.3)
        arms = poses.matrices[:, :3, :3] * poses.centres[:, None]
        planned = yield from subrange(_layers(settings, table, ways, arms), 0.3, 0.8)
        places = poses.matrices[:, :3, 3] + [layer.track.last[LOCATION] for layer in planned]
        yield from subrange(self.write_in_steps(tx, effect, planned), 0.8, 1.0)
        store_events(effect, [[end, *place, *UP] for end, place in zip(ends, places, strict=True)])


def _ways(settings: AnimateSettings, objects: list[Object]) -> list[Way]:
    if action := settings.replayed:
        own = set(replay.curves_of(action))
        if players := [obj.name for obj in objects if not own.isdisjoint(all_played_curves(obj))]:
            remark(f'"{action.name}" plays twice on {listed_names(players)}. Unlink it there.')
        return [replay.way_of(action, arrives=settings.ends_at_home)] * len(objects)
    if settings.motion == "ACTION":
        remark("There is no action yet, so the objects move by their offset. Choose one.")
    elif not settings.hide and all(settings[n] == getattr(AnimateSettings, n) for n in POSE):
        remark("Nothing moves yet. Set an Offset, a Rotation or a Scale, or choose a preset.")
    return [*_tweens(settings, objects)]


def _tweens(settings: AnimateSettings, objects: list[Object]) -> list[Tween]:
    offset, rotation, scale = (np.array(settings[name]) for name in POSE)
    tween = Tween(offset, rotation, scale, settings.ends_at_home, settings.ease, settings.bounce)
    if not settings.randomness:
        return [tween] * len(objects)
    values = draw_random_values(len(settings.objects), settings.seed)
    by_object = dict(zip(settings.objects, values, strict=True))
    return [tween.varied(by_object[obj], settings.randomness) for obj in objects]


def _layers(
    settings: AnimateSettings, table: Timetable, ways: list[Way], arms: Array
) -> Job[list[Layer]]:
    """Objects that go the same way share one fit."""
    hidden = ("BEFORE" if settings.ends_at_home else "AFTER") if settings.hide else ""
    # Fitting at the largest frame number allows for the coarsest float32 rounding of the keys.
    latest = float(math.ceil(np.abs(table.starts).max()))
    budget = KeyBudget(len(ways) * table.frames)
    fitted: dict[tuple[int, bytes], Layer] = {}
    layers: list[Layer] = []
    for index, (way, start) in enumerate(zip(ways, table.starts.tolist(), strict=True)):
        key = id(way), (arms[index] + 0.0).tobytes()
        if key not in fitted:
            fitting = track_of(way, latest, table.frames, arms[index], hidden)
            track = yield from nth_of(fitting, index, len(ways))
            fitted[key] = Layer(Mix.WORLD, budget.fitted_track(track))
        layers.append(DelayedLayer.of(fitted[key], start - latest, start + table.frames))
    return layers
