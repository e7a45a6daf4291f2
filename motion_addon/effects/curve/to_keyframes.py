"""Replace the drivers of a curve's points with keys."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...blender.animation.flatten import write_user_keys
from ...blender.animation.horizon import Horizon, for_all_frames
from ...blender.animation.keys import Channel
from ...blender.data.bulk import read, write
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction, unmark_generated
from ...core.animation.fitting import travel_tolerance
from ...core.animation.layers import TOLERANCE
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from . import point_drivers
from .point_drivers import POINT_VECTORS

MAX_POINT_FRAMES = 500_000


def key_points(tx: Transaction, scene: Scene, host: Any) -> Job[None]:
    followed: list[Object] = list(filter(None, point_drivers.followed(host.data)))
    if not followed:
        tx.on_commit(functools.partial(unmark_generated, host.data))
        return
    trace = Trace(scene)
    trace.follow(host, "geometry")
    for obj in (host, *followed):
        trace.place(obj)
    plan = functools.partial(_plan, scene, host, trace)
    first, moving = yield from for_all_frames(scene, trace, [host, *followed], plan)
    curve = tx.new(host.data.copy())
    point_drivers.clear(curve)
    for vector, name in enumerate(POINT_VECTORS):
        write(curve.splines[0].bezier_points, name, first[:, vector])
    # This comes first, so that the old curve no longer counts as a user of the action.
    tx.replace_data(host, curve)
    unmark_generated(curve)
    if moving:
        write_user_keys(tx, curve, moving)


def _plan(
    scene: Scene, host: Any, trace: Trace, horizon: Horizon
) -> Job[tuple[Array, list[Channel]]]:
    """The points' vectors at the first frame, and the channels of those that move."""
    first_frame, last_frame = horizon.frames
    count = len(host.data.splines[0].bezier_points)
    if not trace.animated:
        last_frame = first_frame + 1
    if count * (last_frame - first_frame) > MAX_POINT_FRAMES:
        raise MotionError(
            f'Keys for "{host.name}" would cover {count:,} points over '
            f"{last_frame - first_frame:,} frames, and points times frames may be at most "
            f"{MAX_POINT_FRAMES:,}. Keep the effect, which plays without the extension as it is."
        )

    def points(graph: Depsgraph) -> list[float]:
        knots = host.data.evaluated_get(graph).splines[0].bezier_points
        return list(np.hstack([read(knots, name, 3) for name in POINT_VECTORS]).ravel().tolist())

    with Sampler(scene, trace) as sampler:
        sampler.need([host], with_geometry=True)
        track = yield from sampler.track(
            points, first_frame, last_frame, lambda r: travel_tolerance(r, TOLERANCE)
        )
    keyed = []
    # The track has nine columns for each point: three vectors of three axes.
    for vector, name in enumerate(POINT_VECTORS):
        for index in range(count):
            columns = slice(9 * index + 3 * vector, 9 * index + 3 * vector + 3)
            path = f"splines[0].bezier_points[{index}].{name}"
            keyed += horizon.channels(path, track, columns, f"Point {index + 1}")
    moving = [channel for channel in keyed if len(channel.keys.points) > 1]
    return track.controls[0, 0].reshape(-1, 3, 3), moving
