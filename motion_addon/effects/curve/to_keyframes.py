"""Replace the drivers of a curve's points with keys."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...blender.animation.flatten import write_user_keys
from ...blender.animation.keys import channels, frames_in_use
from ...blender.data.bulk import read, write
from ...blender.data.timeline import check_range, scene_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction, unmark_generated
from ...core.animation.fitting import travel_tolerance
from ...core.animation.layers import TOLERANCE
from ...core.jobs import Job
from . import point_drivers

_FIELDS = "co", "handle_left", "handle_right"


def key_points(tx: Transaction, scene: Scene, host: Any) -> Job[None]:
    followed: list[Object] = list(filter(None, point_drivers.followed(host.data)))
    trace, frames = Trace(scene), frames_in_use(scene_range(scene), host, *followed)
    trace.follow(host, "geometry")
    for obj in (host, *followed):
        trace.place(obj)
    check_range(*frames)

    def points(graph: Depsgraph) -> list[float]:
        knots = host.data.evaluated_get(graph).splines[0].bezier_points
        return list(np.hstack([read(knots, name, 3) for name in _FIELDS]).ravel().tolist())

    with Sampler(scene, trace) as sampler:
        sampler.need([host], with_geometry=True)
        track = yield from sampler.track(points, *frames, lambda r: travel_tolerance(r, TOLERANCE))
    curve = tx.new(host.data.copy())
    point_drivers.clear(curve)
    knots, first = curve.splines[0].bezier_points, track.controls[0, 0].reshape(-1, 3, 3)
    keyed = []
    for place, name in enumerate(_FIELDS):
        write(knots, name, first[:, place])
        for index in range(len(knots)):
            columns = slice(9 * index + 3 * place, 9 * index + 3 * place + 3)
            path = f"splines[0].bezier_points[{index}].{name}"
            keyed += channels(path, track, columns, f"Point {index + 1}")
    if keyed := [channel for channel in keyed if len(channel.keys.points) > 1]:
        write_user_keys(tx, curve, keyed)
    tx.replace_data(host, curve)
    unmark_generated(curve)
