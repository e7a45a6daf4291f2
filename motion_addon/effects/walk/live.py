"""A take while it is being recorded. It changes nothing in the file."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...blender.data.objects import evaluate, objects_in_scenes
from ...blender.data.timeline import MAX_FRAMES, frames_per_second
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...core.geometry import quaternions
from ...core.geometry.vectors import UP
from ...core.jobs import finish
from ...core.walk.moving_level import MovingLevel
from ...core.walk.poses import SPARE_FRAMES
from ...core.walk.recorder import Recorder
from ...framework.declarations.specs import LAST_FRAME
from ...framework.storage import record
from . import takes
from .kind import Walk
from .level_motion import frames_for
from .settings import MAX_SECONDS, WalkSettings
from .start import layers_above, read_start, trace_walk

# The settings that belong to one take, which a new recording does not copy.
_NOT_INHERITED = {
    "obj",
    "inputs",
    "path",
    "cues",
    "duration",
    "use_scene_range",
    "frame_start",
    "frame_end",
}
# In seconds. It takes the tremble out of a hand on the mouse.
_SMOOTHING = 0.2
# In seconds: how much of a moving level is read at a time. The recording's clock waits for that.
_READ_AHEAD = 5.0


class LiveWalk:
    def __init__(self, scene: Scene, eye: Object, frame: int, preset: str, **chosen: Any) -> None:
        """Start with the settings of the eye's current take, or with the preset if it has none.

        The `chosen` settings replace either.
        """
        evaluate(scene)
        given = _inherited_settings(scene, eye) or {"preset": preset, "smoothing": _SMOOTHING}
        given |= chosen
        values = Walk().defaults(scene, given) | given | {"obj": eye, "frame_start": frame}
        settings = WalkSettings(**WalkSettings.clean(values))
        settings.check()
        self._scene = scene
        self._ignored = [
            *layers_above([eye], frame),
            *takes.overlapping_layers(eye, (frame, LAST_FRAME), None),
        ]
        with Sampler(scene, trace_walk(scene, settings, self._ignored)) as sampler:
            self._start = finish(read_start(sampler, scene, settings, _READ_AHEAD))
        if "eye_height" not in given:
            settings = replace(settings, eye_height=self._start.fitting_eye_height(settings))
        frames = min(MAX_FRAMES, LAST_FRAME - frame) - 1
        if self._start.motion:
            frames = min(frames, self._start.motion.max_frames - SPARE_FRAMES - 2)
        self._max_seconds = min(MAX_SECONDS - 1, frames / frames_per_second(scene))
        self._settings = settings
        self.restart()

    @property
    def has_moving_level(self) -> bool:
        return self._start.motion is not None

    def restart(self) -> None:
        settings, start = self._settings, self._start
        walker = start.walker(settings)
        self.recorder = Recorder(
            walker, start.gaze, settings.pitch_limit, self._max_seconds, self._read_level_until
        )

    def _read_level_until(self, seconds: float) -> None:
        motion, level, fps = self._start.motion, self._start.level, frames_per_second(self._scene)
        if motion and isinstance(level, MovingLevel) and frames_for(seconds, fps) > motion.frames:
            trace = Trace(self._scene, self._ignored)
            motion.trace(trace)
            count = frames_for(min(seconds + _READ_AHEAD, self._max_seconds), fps)
            with Sampler(self._scene, trace) as sampler:
                finish(motion.read_until(sampler, count))
            level.refresh()

    def eye_matrix(self) -> Matrix:
        recorder, settings = self.recorder, self._settings
        lag = np.clip(recorder.stair_lag, -settings.step_height, settings.radius / 6)
        position = recorder.walker.position + (settings.eye_height + lag) * UP
        look = np.add([recorder.look], [recorder.walker.turned, 0.0])
        turn = quaternions.to_matrix(self._start.gaze.turns(look))[0]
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
    present = objects_in_scenes()
    return values | {
        "body": settings.body if settings.body in present else None,
        "ignore": [obj for obj in settings.ignore if obj in present],
        "ignore_collections": list(filter(None, settings.ignore_collections)),
    }
