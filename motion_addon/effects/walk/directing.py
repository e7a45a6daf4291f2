"""What steers a take and turns its view: its inputs or its path, and its cues."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...blender.data.curves import path_line
from ...blender.data.membership import in_scene
from ...blender.data.timeline import frames_per_second
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...core.animation.moving_frame import carry
from ...core.animation.transforms import as_matrices
from ...core.errors import MotionError
from ...core.geometry.polyline import distances, interpolate
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...core.remarks import remark
from ...core.walk.controller import STEP, Walker
from ...core.walk.cues import Cue, Look
from ...core.walk.director import Director
from ...core.walk.inputs import InputPilot
from ...core.walk.poses import Poses
from ...core.walk.take import Pilot, Take
from ...framework.moves.sampled_boxes import poses_at, trace_shapes
from .cue_list import CueEntry
from .level_motion import frames_for
from .settings import WalkSettings

_PATH_POINTS = 4096


def trace_cues(trace: Trace, scene: Scene, settings: WalkSettings) -> None:
    if not settings.cues:
        return
    targets = _targets(scene, settings)
    for cue in settings.cues:
        trace.add([item for item in cue.items() if item[0] != "target"])
        if cue.get("target") in targets:
            trace_shapes(trace, [cue["target"]])


def read_pilot(
    sampler: Sampler,
    scene: Scene,
    settings: WalkSettings,
    walker: Walker,
    heading: float,
    steps: int,
) -> Job[Pilot]:
    if settings.path is None:
        return InputPilot(settings.inputs, heading, steps)
    fps = frames_per_second(scene)
    sampler.need([settings.path], with_geometry=True)
    line = path_line(settings.path, sampler.at(settings.frame_start), _PATH_POINTS)
    motion = None
    if settings.moving_level and sampler.places([settings.path]).is_animated:
        count = frames_for(steps * STEP, fps)
        (matrices,) = yield from _matrices(sampler, [settings.path], settings.frame_start, count)
        # A flat curve may be scaled to nothing along its own Z.
        if (np.linalg.matrix_rank(matrices) == 4).all():
            motion = Poses(matrices @ np.linalg.inv(matrices[0])), fps
    cues = {index: _for_pilot(cue, settings, fps) for index, cue in enumerate(settings.cues)}
    standoff = settings.wait_distance
    return Director(line.points, walker, heading, cues, standoff=standoff, path_motion=motion)


def read_targets(
    sampler: Sampler, scene: Scene, settings: WalkSettings, steps: int
) -> Job[dict[Object, Array]]:
    """The middle of each object that is looked at, at each frame of the take."""
    targets = _targets(scene, settings)
    if not targets:
        return {}
    boxes = yield from poses_at(sampler, targets, settings.frame_start)
    count = frames_for(steps * STEP, frames_per_second(scene))
    worlds = yield from _matrices(sampler, targets, settings.frame_start, count)
    return dict(zip(targets, map(carry, worlds, boxes.centres), strict=True))


def progress_of(take: Take, pilot: Pilot) -> Array:
    """At each row, the distance that cues go by: along the path, or else as walked."""
    if isinstance(pilot, Director):
        return np.array(pilot.distances[: len(take.feet)])
    own = (take.feet - take.carried)[:, :2]
    steps = [np.diff(distances(own[life]), prepend=0.0) for life in take.continuous_ranges]
    return np.cumsum(np.concatenate(steps))


def cue_times(settings: WalkSettings, take: Take, pilot: Pilot) -> dict[int, float]:
    """By index, the seconds at which each cue that was reached began."""
    if isinstance(pilot, Director):
        return pilot.cue_times
    looks = {i: cue["distance"] for i, cue in enumerate(settings.cues) if cue["action"] == "LOOK"}
    if len(looks) < len(settings.cues):
        remark("A recorded take only obeys cues that look at something. The others need a path.")
    rows = np.searchsorted(progress_of(take, pilot), list(looks.values())).tolist()
    return {i: row * STEP for i, row in zip(looks, rows, strict=True) if row < len(take.feet)}


def looks_of(
    settings: WalkSettings,
    times: Mapping[int, float],
    targets: Mapping[Object, Array],
    frames: Array,
) -> list[Look]:
    """`frames` are those of the take's rows, counted from its start."""
    looks = []
    for index, cue in enumerate(settings.cues):
        if cue["action"] != "LOOK":
            continue
        if cue["target"] not in targets:
            remark(f"Cue {index + 1} has nothing to look at. Choose a target in this scene.")
        elif index in times:
            points = targets[cue["target"]]
            rows = interpolate(frames, np.arange(len(points)), points)
            looks.append(Look(cue["target"].name, times[index], cue["turn"], cue["seconds"], rows))
    return looks


def _targets(scene: Scene, settings: WalkSettings) -> list[Object]:
    wanted: Any = dict.fromkeys(cue.get("target") for cue in settings.cues)
    present = in_scene(scene, wanted)
    return [obj for obj in wanted if obj in present]


def _for_pilot(cue: CueEntry, settings: WalkSettings, fps: float) -> Cue:
    value = cue.get("speed", cue.get("seconds", 0.0) + 2 * cue.get("turn", 0.0))
    if cue["action"] == "HOLD":
        value = (cue["frame"] - settings.frame_start) / fps
    return Cue(cue["action"], cue["distance"], value)


def _matrices(sampler: Sampler, objects: Sequence[Object], first: int, count: int) -> Job[Array]:
    """(objects, frames, 4, 4), for `count` whole frames."""
    sampler.clear()
    source = sampler.places(objects)
    yield from sampler.run_up(first)
    rows = []
    for index in range(count):
        rows.append(source.at(first + index))
        yield index / count
    matrices = as_matrices(np.reshape(rows, (-1, 12))).reshape(count, -1, 4, 4).swapaxes(0, 1)
    for obj, own in zip(objects, matrices, strict=True):
        if not np.isfinite(own).all():
            raise MotionError(f'"{obj.name}" is not finite. Check its transform, keys and drivers.')
    return matrices
