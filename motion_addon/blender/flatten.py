"""Fold a layer into plain keys on the object's own channels."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ..core.channels import ChannelFit, fit_channels
from ..core.errors import MotionError
from ..core.jobs import Job, portion
from ..core.layers import Mix
from ..core.transforms import matrix_tolerance
from . import compat, drivers
from .keys import channels, replace_curves, strips_of
from .layers import layer_from, layers_on, muted
from .sampling import Sampler, check_range, matrix_rows, scene_range
from .tracing import Trace, rotation_path
from .transaction import Transaction, is_generated, unmark_generated


def plan_keys(scene: Scene, obj: Object, helper: Object) -> Job[ChannelFit]:
    """Channels that replace this layer and the user's constraints. Other layers stay on top."""
    _check_nla(obj)
    stack = layers_on(obj)
    position = stack.index(layer_from(obj, helper))
    below = [constraint for constraint in stack[:position] if constraint.enabled]
    above = stack[position + 1 :]
    start, end = _frames_in_use(scene, obj, helper)
    trace = Trace(scene, above)
    trace.place(obj)
    with muted(above), Sampler(scene, trace) as sampler:
        frames = [sampler.probe(obj), sampler.parent_probe(obj)]
        offsets = [constraint.target for constraint in below]

        def read(graph: Depsgraph) -> list[float]:
            own = _own_matrices(obj.evaluated_get(graph))
            return [*matrix_rows(frames, graph), *own, *matrix_rows(offsets, graph)]

        samples = yield from portion(sampler.track(read, start, end, matrix_tolerance), 0.0, 0.7)
        first = obj.evaluated_get(sampler.at(start))
        rotation = np.array(getattr(first, rotation_path(obj.rotation_mode)))
        scale = np.array(first.scale)
    mixes = [Mix(constraint.mix_mode) for constraint in below]
    fitting = fit_channels(samples, mixes, obj.rotation_mode, rotation, scale)
    return (yield from portion(fitting, 0.7, 1.0))


def write_keys(tx: Transaction, obj: Object, plan: ChannelFit) -> None:
    paths = ("location", rotation_path(obj.rotation_mode), "scale")
    changed = {
        p: c for p, c, differs in zip(paths, plan.columns, plan.changed, strict=True) if differs
    }
    layers = layers_on(obj)
    for constraint in obj.constraints:
        if constraint not in layers:
            tx.set(constraint, "enabled", False)
    if not changed:
        return
    original = obj.animation_data.action if obj.animation_data else None
    keyed = [c for path, columns in changed.items() for c in channels(path, plan.track, columns)]
    replace_curves(tx, obj, changed.__contains__, keyed)
    animation: Any = obj.animation_data
    unmark_generated(animation.action)
    tx.set(animation, "action_extrapolation", "HOLD")
    animation.action.use_frame_range = False
    for driver in animation.drivers:
        if driver.data_path in changed:
            drivers.park(tx, obj, driver)
    if original and original.users == 0 and not (original.library or is_generated(original)):
        # Otherwise the user's own action would be gone after the next save.
        tx.set(original, "use_fake_user", True)


def _check_nla(obj: Object) -> None:
    animation = obj.animation_data
    if animation is None:
        return
    if animation.use_tweak_mode or any(track.is_solo for track in animation.nla_tracks):
        raise MotionError(f'Leave NLA tweak mode and solo on "{obj.name}" first.')
    if animation.action_blend_type != "REPLACE" or animation.action_influence < 1:
        raise MotionError(
            f'The active action of "{obj.name}" is blended with the NLA, as the new keys would be. '
            "Push it down, and set the blending to Replace at full influence."
        )


def _frames_in_use(scene: Scene, obj: Object, helper: Object) -> tuple[float, float]:
    frames: list[float] = [*scene_range(scene)]
    for animation in filter(None, (obj.animation_data, helper.animation_data)):
        frames += [end for curve in compat.played_curves(animation) for end in curve.range()[:]]
        frames += [end for s in strips_of(animation) for end in (s.frame_start, s.frame_end)]
    start, end = float(np.floor(min(frames))), float(np.ceil(max(frames)))
    check_range(start, end)
    return start, end


def _own_matrices(obj: Any) -> list[float]:
    turns = {"QUATERNION": obj.delta_rotation_quaternion.normalized(), "AXIS_ANGLE": None}
    delta = Matrix.LocRotScale(
        obj.delta_location, turns.get(obj.rotation_mode, obj.delta_rotation_euler), None
    )
    matrices: list[Any] = [obj.matrix_basis, delta, Matrix.LocRotScale(None, None, obj.delta_scale)]
    return [value for matrix in matrices for row in matrix[:3] for value in row]
