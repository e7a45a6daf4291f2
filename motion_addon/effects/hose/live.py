"""Pose a hose at once while one of its ends is dragged or steered. This writes no keys."""

from __future__ import annotations

import copy
import math
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...blender.data import armatures
from ...blender.data.bulk import read
from ...blender.data.objects import world_matrix
from ...blender.data.timeline import time_stretch
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...core.animation.transforms import transform_points
from ...core.errors import MotionError
from ...core.geometry import quaternions
from ...core.geometry.vectors import Array, norm
from ...core.hose import bone_pose, stepping
from ...core.hose.arc_chain import REACH_TOLERANCE
from ...core.hose.rope_body import RopeBody
from ...core.jobs import finish
from ...core.physics.environment import Environment
from ...framework.environment import current_environment, sample_environment
from ...framework.results import marks, sealing
from ...framework.storage import record
from . import arc, bodies, partners
from .ends import Ends, current_ends
from .settings import HoseSettings
from .state import HoseData

_STEP_SECONDS = 1 / 60
# A slow viewport gets longer steps, since more of them would make it slower still.
_MAX_STEPS = 4
# A step so long that any twist has spread evenly after it.
_SETTLING_SECONDS = 1e3


class LiveBody:
    """A simulated hose that continues from its present pose. It holds no Blender data."""

    def __init__(self, effect: HoseData, ends: Ends, environment: Environment) -> None:
        settings = ends.settings
        self.row = armatures.read_pose(effect.host)
        steps = bodies.steps_for(effect.scene, settings)
        self._body = bodies.new_body(ends, tuple(effect.state["held"]), environment, steps)
        joints, rotations = bone_pose.posed(self.row[None], settings.length / settings.segments)
        self._rotations = rotations[0]
        axes = quaternions.rotate(self._rotations[:, None], np.eye(3)[::2]) @ ends.host[0, :3, :3].T
        joints = transform_points(ends.host[0], joints[0])
        if isinstance(self._body, RopeBody) and ends.paid_out is not None:
            self._pins = ends.pins(self._body.link)[0]
            self._body.resume_at(self._pins, joints)
        else:
            self._pins = joints[list(self._body.held)]
            self._body.resume(joints, axes / norm(axes))

    def drag(self, ends: Ends, frame: float) -> None:
        self._pins = ends.pins(self._body.link)[0]
        self._body.drag(self._pins, frame)
        self._pose(ends, _SETTLING_SECONDS)

    def advance(self, ends: Ends, frames: tuple[float, float], seconds: float) -> None:
        count = min(max(round(seconds / _STEP_SECONDS), 1), _MAX_STEPS)
        old = self._pins
        self._pins = ends.pins(self._body.link)[0]
        times = np.linspace(*frames, count + 1).tolist()
        for index in range(count):
            pins = old + (index + 1) / count * (self._pins - old)
            self._body.step(pins, (times[index], times[index + 1]), seconds / count)
        self._pose(ends, _STEP_SECONDS)

    def _pose(self, ends: Ends, seconds: float) -> None:
        run = bodies.in_armature_space(ends, stepping.still(self._body)[0])
        rows, rotations = bodies.poses(ends, run, seconds, self._rotations)
        self.row, self._rotations = rows[0], rotations[0]


class Performance:
    """A hose that is simulated in real time for the Puppet tool, in its sampled environment."""

    def __init__(self, effect: HoseData, trace: Trace, graph: Depsgraph) -> None:
        ends = _ends_if_as_baked(effect, graph)
        if ends is None:
            raise MotionError(f'"{effect.host.name}" is not ready. Bake it first.')
        self._effect = effect
        self._live = None
        if effect.state.get("held"):
            scene, steps = effect.scene, bodies.steps_for(effect.scene, ends.settings)
            with Sampler(scene, trace) as sampler:
                sampling = sample_environment(sampler, scene, _solo(effect), steps, effect.host)
                self._live = LiveBody(effect, ends, finish(sampling))
        self._row = armatures.read_pose(effect.host)
        self._state = copy.deepcopy(effect.state)

    def advance(self, graph: Depsgraph, frames: tuple[float, float], seconds: float) -> None:
        host = self._effect.host
        if (ends := current_ends(self._effect, graph)) is None:
            return
        if self._live:
            self._live.advance(ends, frames, seconds)
            armatures.write_pose(host, self._live.row)
        else:
            arc.follow(self._effect, ends)

    def restore(self) -> None:
        armatures.write_pose(self._effect.host, self._row)
        record.save_state(replace(self._effect, state=self._state))


# By effect id, the conditions of the last drag and its body, kept since colliders are slow to read.
_drags: dict[str, tuple[object, LiveBody]] = {}
# By effect id, the bones' rotations as the last preview left them.
_last_poses: dict[str, bytes] = {}


def preview(effect: HoseData, graph: Depsgraph) -> None:
    """Follow a drag. A keyed hose returns to its keys when the frame changes."""
    ends = _ends_if_as_baked(effect, graph)
    if ends is None:
        return
    if effect.state.get("held"):
        has_posed = _drag(effect, ends, graph)
    else:
        has_posed = arc.follow(effect, ends, lambda: _may_pose(effect))
    if has_posed:
        _last_poses[effect.id] = _pose_bytes(effect)


def _may_pose(effect: HoseData) -> bool:
    """Not if the hose is off its ends because the user has edited its keys.

    Reading all the keys is slow, so it is skipped while the pose is still the last preview's.
    """
    if not effect.state["keyed"] or _last_poses.get(effect.id) == _pose_bytes(effect):
        return True
    return not marks.has_edited_keys(effect.host, sealing.seal_so_far(effect))


def _pose_bytes(effect: HoseData) -> bytes:
    pose: Any = effect.host.pose
    return read(pose.bones, "rotation_quaternion", 4).tobytes()


def _drag(effect: HoseData, ends: Ends, graph: Depsgraph) -> bool:
    """Returns whether it posed the hose."""
    row = armatures.read_pose(effect.host)
    frame = effect.scene.frame_float
    settings = ends.settings
    # Beyond its range a keyed hose holds still while its ends move on, which is no drag.
    is_beyond = not settings.frame_start <= frame * time_stretch(effect.scene) <= settings.frame_end
    if effect.state["keyed"] and is_beyond:
        return False
    if _has_arrived(effect, ends, row) or not _may_pose(effect):
        return False
    colliders = [world_matrix(obj).tobytes() for obj in settings.colliders if obj]
    setup = effect.fingerprint, frame, colliders, ends.scale
    last_setup, live = _drags.get(effect.id, (None, None))
    if live is None or last_setup != setup or not np.allclose(live.row, row, atol=1e-5):
        live = LiveBody(
            effect, ends, current_environment(effect.scene, _solo(effect), graph, effect.host)
        )
    _drags[effect.id] = setup, live
    live.drag(ends, frame)
    armatures.write_pose(effect.host, live.row)
    # Without keys, only another bake brings the baked pose back.
    effect.state["dragged"] = not effect.state["keyed"]
    effect.state["pins"] = _local_pins(ends).tolist()
    record.save_state(effect)
    return True


def _solo(effect: HoseData) -> HoseSettings:
    """The ropes that it is solved with give way, so they are left out until the next bake."""
    return partners.among_solids(effect, partners.group_of(effect))


def forget_drag(effect: HoseData) -> None:
    _drags.pop(effect.id, None)
    _last_poses.pop(effect.id, None)


def _ends_if_as_baked(effect: HoseData, graph: Depsgraph) -> Ends | None:
    """The present ends, or None if a changed setting or a missing input needs a bake first."""
    state, settings = effect.state, effect.settings.in_use()
    segments, length = state["bones"]
    if effect.host.mode == "EDIT" or not _has_baked_ends(effect.host, segments, length):
        return None
    ends = current_ends(effect, graph)
    if ends is None or settings.mode != state.get("mode", "CHAIN"):
        return None
    if not state.get("held"):
        return ends if ends.places.shape[1] == 2 else None
    is_same = settings.segments == segments
    is_same &= math.isclose(ends.settings.length, length, rel_tol=1e-6)
    has_ends = (settings.target if settings.mode == "TRAIL" else settings.anchor) is not None
    return ends if is_same and has_ends and len(_local_pins(ends)) == len(state["held"]) else None


def _has_baked_ends(host: Object, segments: int, length: float) -> bool:
    """Whether the chain still rests between the same points. This is quicker than a full check."""
    bones = armatures.chain_bones(host)
    if len(bones) != segments:
        return False
    ends = bones[0].bone.head_local[:], bones[-1].bone.tail_local[:]
    return np.allclose(ends, [(0, 0, 0), (0, length, 0)], atol=1e-3 * length)


def _local_pins(ends: Ends) -> Array:
    link = ends.settings.length / ends.settings.segments
    return np.asarray(ends.local_points(replace(ends, paid_out=None).pins(link * ends.scale))[0])


def _has_arrived(effect: HoseData, ends: Ends, row: Array) -> bool:
    """Whether the held joints are at their pins.

    The tip of a chain that cannot reach is excused, if the chain was posed for these very pins.
    """
    settings, state = ends.settings, effect.state
    pins = _local_pins(ends)
    tolerance = 4 * REACH_TOLERANCE * settings.length
    frame = effect.scene.frame_float
    joints = bone_pose.posed(row[None], settings.length / settings.segments)[0][0]
    misses = norm(joints[list(state["held"])] - pins)[:, 0]
    if ends.paid_out is not None:
        # The rope runs through its other pins, and its first joints lie folded beside the anchor.
        misses = misses[[0, 0 if settings.target is None else -1]]
    is_as_posed = norm(pins - state.get("pins", np.inf)).max() < tolerance
    short = state.get("report", {}).get("short", ())
    is_short = any(first - 1 < frame < last + 1 for first, last in short)
    if settings.mode == "CHAIN" and (is_as_posed or (is_short and state["keyed"])):
        misses = misses[: 1 + settings.fittings[0]]
    return bool(misses.max() < tolerance)
