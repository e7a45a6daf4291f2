"""A take while it is being recorded. It changes nothing in the file."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...blender.data.objects import evaluate, objects_in_scenes
from ...blender.data.timeline import MAX_FRAMES, frames_per_second
from ...blender.evaluation.sampling import Sampler
from ...core.geometry import quaternions
from ...core.geometry.vectors import UP
from ...core.jobs import finish
from ...core.walk.recorder import Recorder
from ...framework.declarations.specs import LAST_FRAME
from ...framework.storage import record
from . import takes
from .kind import Walk
from .settings import MAX_SECONDS, WalkSettings
from .start import layers_above, read_start, trace_walk

# The settings that belong to one take, which a new recording does not copy.
_NOT_INHERITED = {
    "obj",
    "inputs",
    "path",
    "duration",
    "use_scene_range",
    "frame_start",
    "frame_end",
}
# In seconds. It takes the tremble out of a hand on the mouse.
_SMOOTHING = 0.2


class LiveWalk:
    def __init__(self, scene: Scene, eye: Object, frame: int, preset: str) -> None:
        """Start with the settings of the eye's current take, or with the preset if it has none."""
        evaluate(scene)
        given = _inherited_settings(scene, eye) or {"preset": preset, "smoothing": _SMOOTHING}
        values = Walk().defaults(scene, given) | given | {"obj": eye, "frame_start": frame}
        settings = WalkSettings(**WalkSettings.clean(values))
        settings.check()
        ignored = [
            *layers_above([eye], frame),
            *takes.overlapping_layers(eye, (frame, LAST_FRAME), None),
        ]
        with Sampler(scene, trace_walk(scene, settings, ignored)) as sampler:
            self._start = finish(read_start(sampler, scene, settings))
        if "eye_height" not in given:
            settings = replace(settings, eye_height=self._start.fitting_eye_height(settings))
        frames = min(MAX_FRAMES, LAST_FRAME - frame) - 1
        self._max_seconds = min(MAX_SECONDS - 1, frames / frames_per_second(scene))
        self._settings = settings
        self.restart()

    def restart(self) -> None:
        settings, start = self._settings, self._start
        walker = start.walker(settings)
        self.recorder = Recorder(walker, start.gaze, settings.pitch_limit, self._max_seconds)

    def eye_matrix(self) -> Matrix:
        recorder, settings = self.recorder, self._settings
        lag = np.clip(recorder.stair_lag, -settings.step_height, settings.radius / 6)
        position = recorder.walker.position + (settings.eye_height + lag) * UP
        turn = quaternions.to_matrix(self._start.gaze.turns(np.array([recorder.look])))[0]
        rows = np.column_stack([turn @ self._start.axes.T, position]).tolist()
        return Matrix([*rows, [0, 0, 0, 1]])

    def take_settings(self) -> dict[str, Any]:
        settings, recorder = self._settings, self.recorder
        kept = {name: value for name, value in settings.items() if name not in _NOT_INHERITED}
        timing = {"frame_start": settings.frame_start, "duration": recorder.seconds}
        return kept | timing | {"inputs": recorder.entries}


def _inherited_settings(scene: Scene, eye: Object) -> dict[str, Any]:
    hosts = [host for host in takes.takes_of(eye) if not record.is_newer(host)]
    playing = [host for host in hosts if any(c.enabled for c in takes.constraints_of(host))]
    if not hosts:
        return {}
    settings = record.load((playing or hosts)[-1], scene).settings
    values = {name: value for name, value in settings.items() if name not in _NOT_INHERITED}
    return values if settings.body in objects_in_scenes() else values | {"body": None}
