"""Record the scene as one clip, or each action as a clip of its own."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence

import numpy as np
from bpy.types import Object, Scene

from ...blender.data.bulk import read
from ...blender.data.timeline import frames_per_second, time_stretch
from ...blender.export import recording
from ...blender.export.recording import Recording, Timing
from ...blender.export.roles import Roles
from ...blender.transaction import Transaction
from ...core.animation.fitting import merge_cuts
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from .solving import ClipSolver, Performance

# An action's keys between frames are sampled too, unless there are more than this many to a frame.
_MAX_KEYS_PER_FRAME = 4


def record_scene(
    tx: Transaction,
    scene: Scene,
    objects: Sequence[Object],
    name: str,
    frames: Array,
    from_zero: bool,
) -> Job[Recording]:
    # Neither format has times before 0.
    zero = frames[0] if from_zero else min(frames[0], 0)
    timing = Timing(name, frames, frames_per_second(scene), zero, stretch=time_stretch(scene))
    recorded = Recording(tx, scene, objects, Roles.of(scene, objects))
    yield from recorded.add_clip(timing)
    return recorded


def record_actions(
    tx: Transaction, scene: Scene, objects: Sequence[Object], solver: ClipSolver, per_frame: int
) -> Job[Recording]:
    fps = frames_per_second(scene)
    each_clips_roles = solver.ask_each(lambda: Roles.of(scene, objects))
    recorded = Recording(tx, scene, objects, functools.reduce(operator.or_, each_clips_roles))

    def record(performance: Performance) -> Job[None]:
        clip = performance.clip
        frames = recording.sampled_frames(clip.start, clip.end, per_frame)
        curves = (curve for part in clip.parts for curve in part.curves)
        keyed = (read(curve.keyframe_points, "co", 2)[:, 0] for curve in curves)
        with_keys = merge_cuts(frames, np.concatenate([[], *keyed]))
        if len(with_keys) - len(frames) <= _MAX_KEYS_PER_FRAME * (clip.end - clip.start):
            frames = with_keys
        stretch = (performance.end - performance.start) / (clip.end - clip.start)
        offset = performance.start - stretch * clip.start
        return recorded.add_clip(Timing(clip.name, frames, fps, clip.start, offset, stretch))

    yield from solver.each(record)
    return recorded
