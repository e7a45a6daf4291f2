"""What springs on objects, bones and numbers have in common."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import FCurve, Object, Scene

from ...blender.actions.baked import plays_baked
from ...blender.animation import drivers
from ...blender.animation.keys import all_played_curves
from ...blender.data.bulk import read
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler, number_row
from ...core.animation.fitting import fit
from ...core.animation.track import Track
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...framework.base import Kind
from ...framework.declarations.settings import scene_range_defaults
from ...framework.declarations.specs import object_of
from ...framework.notes import seam_notes
from ...framework.protocols import FollowsClips, LeavesTraces, Leftover, Mutable, TranslatesSettings
from ...framework.storage import record_schema
from .leftovers import dead_drivers
from .settings import SpringSettings
from .state import SpringData, SpringState

_INFLUENCE = f"{record_schema.ATTRIBUTE}.spring.influence"
_INFLUENCE_TOLERANCE = np.array([1e-4])
# Baked values that differ by less than this differ by rounding.
_STILL = 1e-6


class SpringKind(
    Kind[SpringSettings, SpringState],
    Mutable[SpringSettings, SpringState],
    TranslatesSettings[SpringSettings, SpringState],
    FollowsClips[SpringSettings, SpringState],
    LeavesTraces,
):
    """The record is stored on a hidden helper, since the sprung data may be a library override."""

    name = "SPRING"
    icon = "FORCE_HARMONIC"
    settings_type = SpringSettings

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        return scene_range_defaults(scene)

    def owner(self, effect: SpringData) -> Object:
        return effect.settings.obj if isinstance(effect.settings.obj, Object) else effect.host

    def stored_changes(self, effect: SpringData, changes: dict[str, Any]) -> dict[str, Any]:
        for name in changes.keys() & {"bones", "data_path"}:
            if bool(changes[name]) != bool(effect.settings[name]):
                raise MotionError(
                    "A spring stays on an object, on bones or on a number. "
                    "Remove it and add a new one."
                )
        return changes

    def stretched_bones(self, effect: SpringData) -> tuple[str, ...]:
        return effect.settings.bones if effect.settings.stretch else ()

    def looped_frames(self, effect: SpringData) -> tuple[int, int] | None:
        frames = super().looped_frames(effect)
        return frames and (frames[0], effect.state.get("cycle_end", frames[1]))

    def notes(self, effect: SpringData) -> list[str]:
        return seam_notes(effect.report) + _stillness_notes(effect)

    def leftovers(self, scene: Scene) -> list[Leftover]:
        return dead_drivers(scene)


def _stillness_notes(effect: SpringData) -> list[str]:
    settings = effect.settings
    if _is_in_action(effect):
        return ["The active action already holds this spring, so the spring adds nothing to it."]
    baked = (curve for curve in all_played_curves(effect.host) if curve.data_path != _INFLUENCE)
    if not (settings.obj and settings.influence) or any(map(_varies, baked)):
        return []
    if settings.bones:
        advice = "Animate the rig or a bone above these, and they will swing."
    elif settings.data_path:
        advice = "Key the number at two different values, and it will overshoot them."
    else:
        leader = object_of(settings.follow) or settings.obj
        advice = f'Animate "{leader.name}", or click Pluck and pull it by hand.'
    return [f"Nothing moves yet. {advice}"]


def _varies(curve: FCurve) -> bool:
    if not curve.keyframe_points:
        return False
    values = [read(curve.keyframe_points, name, 2)[:, 1] for name in ("co", "handle_right")]
    return bool(np.ptp(values) > _STILL)


def report_seam(effect: SpringData, seam: float) -> None:
    effect.state["report"] = {"seam": seam} if effect.settings.loop else {}


def trace_influence(trace: Trace, effect: SpringData) -> None:
    if _is_in_action(effect):
        trace.add(0.0)
    elif _has_animated_influence(effect.host):
        trace.number(effect.host, _INFLUENCE)
    elif effect.settings.influence != 1:
        trace.add(effect.settings.influence)


def sample_influence(
    sampler: Sampler, effect: SpringData, start: float, end: float
) -> Job[Track | None]:
    """The Influence setting over time, or None if it is always 1."""

    def tolerance(_: Array) -> Array:
        return _INFLUENCE_TOLERANCE

    is_silent = _is_in_action(effect)
    if _has_animated_influence(effect.host) and not is_silent:
        sampler.clear()
        probes = [sampler.number_probe(effect.host, _INFLUENCE)]
        job = sampler.track(lambda graph: number_row(probes, graph), start, end, tolerance)
        return (yield from job)
    influence = 0.0 if is_silent else effect.settings.influence
    if influence == 1:
        return None
    cuts = np.array([start, end + 1.0])
    return (yield from fit(lambda frames: np.full((len(frames), 1), influence), cuts, tolerance))


def _is_in_action(effect: SpringData) -> bool:
    """Whether its owner plays a result of Bake Actions, on which it would swing twice."""
    return plays_baked(effect.settings.obj, effect.id)


def _has_animated_influence(host: Object) -> bool:
    keyed = any(curve.data_path == _INFLUENCE for curve in all_played_curves(host))
    return keyed or drivers.find(host, _INFLUENCE) is not None
