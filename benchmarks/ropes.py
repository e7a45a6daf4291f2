"""A rope against a chain of rigid bodies, which is how stock Blender simulates one."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from motion_addon import api
from motion_addon.core.geometry.polyline import link_lengths
from motion_addon.core.geometry.vectors import Array
from motion_addon.core.hose.arc_chain import arc_joints
from motion_addon.effects.hose.kind import motion_trace
from motion_addon.effects.hose.live import Performance
from motion_addon.framework import record

from .measure import Case, Ratio, median_seconds

FRAMES, LENGTH, RADIUS = 250, 5.0, 0.02
_ANCHOR = np.array([0.0, 0.0, 1.0])
# By segments, the substeps and solver iterations that were fastest at about 0.1% stretch.
_TUNING = {64: (80, 20), 256: (200, 20)}
_LIVE_STEPS = 240


def ratios() -> Iterator[Ratio]:
    for segments in _TUNING:
        stretches: list[float] = []
        cases: dict[str, Case] = {
            "rigid-body chain": functools.partial(_rigid_chain, segments, stretches),
            "add_hose": functools.partial(_rope, segments, FRAMES),
        }
        title = f"A {LENGTH:g} m rope of {segments} segments on a floor, {FRAMES} frames"
        baseline, rope = median_seconds(title, cases).values()
        yield Ratio("the rigid-body chain's stretch, in percent", 100 * max(stretches))
        yield Ratio("rigid-body chain / add_hose", baseline / rope, at_least=5)
    cases = {f"{n:,} frames": functools.partial(_rope, 64, n) for n in (FRAMES, 10 * FRAMES)}
    cases[f"{_LIVE_STEPS} live steps, with the bones posed"] = functools.partial(_live, 64)
    short, long, live = median_seconds("The rope of 64 segments", cases).values()
    yield Ratio("ten times the frames / the frames", long / short, at_most=12)
    yield Ratio("a live step / a frame at 60 Hz", 60 * live / _LIVE_STEPS, at_most=0.25)


def _end_at(frame: float) -> Array:
    """It sweeps to and fro, lifting the rope from the floor and dragging it over it."""
    turn = 2 * math.pi * (frame - 1) / 100
    height = 1 + math.sin(0.7 * turn) / 2
    return np.array([3.2 + 0.8 * math.cos(turn), 1.5 * math.sin(turn), height])


def _new(name: str, data: Any, location: Any) -> Any:
    context: Any = bpy.context
    obj = bpy.data.objects.new(name, data)
    context.scene.collection.objects.link(obj)
    obj.location = location
    return obj


def _ends(frames: int, data: Any = None) -> tuple[Any, Any]:
    scene: Any = bpy.context.scene
    scene.frame_end = frames
    end = _new("End", data, (0, 0, 0))
    for frame in range(1, frames + 6, 5):
        end.location = _end_at(frame)
        end.keyframe_insert("location", frame=frame)
    scene.frame_set(1)
    return _new("Anchor", data, _ANCHOR), end


def _rope(segments: int, frames: int) -> Callable[[], api.Effect]:
    ends, size = _ends(frames), {"segments": segments, "length": LENGTH, "radius": RADIUS}
    return lambda: api.add_hose(*ends, mode="ROPE", use_floor=True, scene=None, **size)


def _live(segments: int) -> Callable[[], object]:
    context: Any = bpy.context
    hose = _rope(segments, 2)()
    hose.auto_update, end = False, hose.settings.target
    effect = record.load(hose.owner, context.scene)
    performance = Performance(effect, motion_trace(effect), context.evaluated_depsgraph_get())

    def work() -> None:
        for frame in 1 + np.arange(_LIVE_STEPS) * 24 / 60:
            end.location = _end_at(frame)
            performance.advance(context.evaluated_depsgraph_get(), (1.0, 1.0), 1 / 60)

    return work


def _box(x: float, y: float, z: float) -> Any:
    mesh = bpy.data.meshes.new("Box")
    mesh.from_pydata(list(itertools.product((-x, x), (-y, y), (-z, z))), [], [])
    return mesh


def _rigid_chain(segments: int, stretches: list[float]) -> Callable[[], object]:
    """Only playing it is timed, with no keys. Like the rope, it does not collide with itself."""
    scene: Any = bpy.context.scene
    anchor, end = _ends(FRAMES, _box(0.01, 0.01, 0.01))
    joints = arc_joints(_ANCHOR, _end_at(1), segments, LENGTH, np.array([0.0, 1.0, -1.0]))
    half = LENGTH / segments / 2
    mesh, links = _box(RADIUS, RADIUS, half), []
    for start, stop in itertools.pairwise(joints):
        links.append(_new("Link", mesh, (start + stop) / 2))
        links[-1].rotation_euler = Vector(stop - start).to_track_quat("Z", "Y").to_euler()
    _join([anchor, *links, end], joints)
    world = scene.rigidbody_world
    world.substeps_per_frame, world.solver_iterations = _TUNING[segments]

    def work() -> None:
        for frame in range(1, FRAMES + 1):
            scene.frame_set(frame)
            if frame % 5 == 0:
                poses = np.array([link.matrix_world for link in links])[:, :3]
                tips = poses[:, None, :, 3] + [[-half], [half]] * poses[:, None, :, 2]
                stretches.append(link_lengths(tips.reshape(-1, 3))[1::2].sum() / LENGTH)

    return work


def _join(bodies: list[Any], joints: Array) -> None:
    scene: Any = bpy.context.scene
    floor = _new("Floor", _box(20, 20, 1), (0, 0, -1))
    pivots = [_new("Pivot", None, joint) for joint in joints]
    bpy.ops.rigidbody.world_add()
    world = scene.rigidbody_world
    world.collection, world.constraints = map(bpy.data.collections.new, ("Bodies", "Pivots"))
    for collection, members in ((world.collection, [*bodies, floor]), (world.constraints, pivots)):
        for obj in members:
            collection.objects.link(obj)
    scene.frame_set(1)
    for index, obj in enumerate(bodies):
        obj.rigid_body.collision_shape = "CAPSULE"
        obj.rigid_body.collision_collections = [layer == index % 20 for layer in range(20)]
    floor.rigid_body.collision_shape, floor.rigid_body.collision_collections = "BOX", [True] * 20
    for obj in (bodies[0], bodies[-1], floor):
        obj.rigid_body.type, obj.rigid_body.kinematic = "PASSIVE", obj == bodies[-1]
    for pivot, pair in zip(pivots, itertools.pairwise(bodies), strict=True):
        joint = pivot.rigid_body_constraint
        joint.type, joint.object1, joint.object2 = "POINT", *pair
