"""A burst's events: its own list, another effect's, and the timeline's markers."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...blender.data.timeline import time_stretch
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler, matrix_rows
from ...core.errors import MotionError
from ...core.geometry.vectors import UP, unit
from ...core.jobs import Job
from ...framework import protocols
from ...framework.base import AnyEffect, Event
from ...framework.protocols import EmitsEvents
from ...framework.storage import record
from .settings import BurstSettings
from .state import BurstData


def effects_owned_by(obj: Object | None, scene: Scene) -> list[AnyEffect]:
    """The effects of this owner that emit events."""
    if obj is None:
        return []
    hosts = [host for host in record.hosts() if isinstance(record.kind_of(host), EmitsEvents)]
    reading = [host for host in hosts if any(e.object == obj for e in record.of(host).inputs)]
    effects = (record.load(host, scene) for host in ([obj] if obj in hosts else reading))
    return [effect for effect in effects if obj in {effect.host, effect.owner}]


def events_of(sources: list[AnyEffect]) -> list[Event]:
    """The events of the sources that are not muted, so that only a walk's chosen take counts."""
    return [event for s in sources if not protocols.is_muted(s) for event in protocols.events(s)]


def trace_events(trace: Trace, effect: BurstData) -> None:
    settings = effect.settings
    if sources := effects_owned_by(settings.source, effect.scene):
        trace.reads.update((source.host, "events") for source in sources)
        trace.add(
            [
                (event.frame, event.position, event.normal)
                for event in source_events(sources, settings)
            ]
        )
    if settings.emitter:
        trace.place(settings.emitter)
        trace.add(_marker_frames(effect))


def all_events(effect: BurstData) -> Job[list[Event]]:
    settings = effect.settings
    events = [Event(*row) for row in settings.events]
    if settings.source:
        sources = effects_owned_by(settings.source, effect.scene)
        if not sources:
            raise MotionError(
                f'"{settings.source.name}" owns no effect that has events. '
                "Choose the empty of a move or a shatter, or the eye of a walk."
            )
        if not (events or events_of(sources)):
            raise MotionError(f'"{settings.source.name}" has no events. Bake it, or unmute it.')
        events += source_events(sources, settings)
    if settings.emitter:
        events += yield from _marker_events(effect)
    if not events:
        raise MotionError(
            "There are no events to burst from. Add one, or check that the emitter has timeline "
            "markers and that the other effect moves the chosen objects."
        )
    return events


def source_events(sources: list[AnyEffect], settings: BurstSettings) -> list[Event]:
    """The sources' events that pass the filters Only and Which."""
    only = set(settings.only)

    def is_wanted(obj: Object | None) -> bool:
        return not only or (obj is not None and bool({obj, obj.parent} & only))

    named = [event for event in events_of(sources) if settings.only_named in {"ALL", event.name}]
    return [event for event in named if is_wanted(event.subject)]


def _marker_frames(effect: BurstData) -> list[float]:
    markers = effect.scene.timeline_markers
    prefix = effect.settings.markers
    stretch = time_stretch(effect.scene)
    return sorted(marker.frame * stretch for marker in markers if marker.name.startswith(prefix))


def _marker_events(effect: BurstData) -> Job[list[Event]]:
    emitter: Any = effect.settings.emitter
    frames = _marker_frames(effect)
    events = []
    trace = Trace(effect.scene)
    trace.place(emitter)
    with Sampler(effect.scene, trace) as sampler:
        probe = sampler.probe(emitter)
        yield from sampler.run_up(max(frames, default=0))
        for frame in frames:
            matrix = np.reshape(matrix_rows([probe], sampler.at(frame)), (3, 4))
            if not np.isfinite(matrix).all():
                raise MotionError("The emitter's transform is not finite. Clear it.")
            events.append(Event(frame, tuple(matrix[:, 3]), tuple(unit(matrix[:, 2], UP))))
            yield len(events) / len(frames)
    return events
