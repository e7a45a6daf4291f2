"""Trace all that a hose's motion depends on."""

from __future__ import annotations

from ...blender.data.timeline import frames_per_second
from ...blender.evaluation.dependencies import Trace
from ...framework.environment import trace_environment
from . import ends, keyed_length, load, partners
from .state import HoseData


def motion_trace(effect: HoseData) -> Trace:
    """The inputs that are read at every frame. It is the same for all the ropes of a group."""
    trace, group = Trace(effect.scene), partners.group_of(effect)
    for member in group:
        settings = partners.among_solids(member, group)
        for place in (member.host, *ends.route(settings)):
            trace.place(place)
        keyed_length.trace_length(trace, member)
        if not member.settings.in_use().is_plain_arc:
            trace.add(frames_per_second(effect.scene))
            trace_environment(trace, effect.scene, settings)
    return trace


def trace_start(trace: Trace, effect: HoseData) -> None:
    """Add what is read only once: starting shapes, loads, and the settings of a whole group."""
    group = partners.group_of(effect)
    for member in group:
        settings = member.settings.in_use()
        if settings.shape:
            trace.place(settings.shape)
            trace.follow(settings.shape, "geometry")
        if settings.load is not None:
            trace.add(load.reach(settings))
        if len(group) > 1:
            trace.add(_moving_settings(member))
    if len(group) > 1:
        trace.add(partners.touches(group).tolist())


def _moving_settings(effect: HoseData) -> list[object]:
    """As in a fingerprint, defaults are left out, so that a new setting makes nothing stale."""
    settings = effect.settings.in_use()
    is_derived = ends.has_fitted_length(settings) or keyed_length.is_keyed(effect)
    values = [
        (name, settings[name])
        for name, spec in sorted(settings.plain_specs().items())
        if spec.section != "Look"
        and settings[name] != getattr(type(settings), name)
        and not (name == "length" and is_derived)
    ]
    return [*values, len(settings.clips), settings.target is None]
