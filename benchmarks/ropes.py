"""A rope against a chain of rigid bodies, which is how stock Blender simulates one."""

from __future__ import annotations

import functools
import itertools
import math
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from motion_addon import api
from motion_addon.core.geometry.polyline import distances
from motion_addon.core.geometry.vectors import Array
from motion_addon.core.hose.arc_chain import arc_joints
from motion_addon.demo.ropes import KNOT_RADII, overhand_knot, poly_curve
from motion_addon.effects.hose.inputs import motion_trace
from motion_addon.effects.hose.live import Performance
from motion_addon.framework.storage import record

from .measure import Case, Ratio, median_seconds

FRAMES, LENGTH, RADIUS = 250, 5.0, 0.02
_ANCHOR = np.array([0.0, 0.0, 1.0])
# For each segment count, Bullet's fastest substeps and solver iterations at about 0.1% stretch.
_TUNING = {64: (80, 20), 256: (200, 20)}
_LIVE_STEPS = 240
_COLLISION_LAYERS = 20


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
        yield Ratio("rigid-body chain / add_hose", baseline / rope, at_least=8)
    cases = {f"{n:,} frames": functools.partial(_rope, 64, n) for n in (FRAMES, 10 * FRAMES)}
    cases[f"{_LIVE_STEPS} live steps, with the bones posed"] = functools.partial(_live, 64)
    short, long, live = median_seconds("The rope of 64 segments", cases).values()
    yield Ratio("ten times the frames / the frames", long / short, at_most=12)
    yield Ratio("a live step / a frame at 60 Hz", 60 * live / _LIVE_STEPS, at_most=0.25)
    yield from _self_collision_ratios()
    yield from _memory_ratios()


def _self_collision_ratios() -> Iterator[Ratio]:
    cases: dict[str, Case] = {
        "the plain rope": functools.partial(_rope, 128, FRAMES),
        "the same with self-collision": functools.partial(_rope, 128, FRAMES, self_collision=True),
        "a knot that is pulled tight": functools.partial(_knot, self_collision=True),
        "the same without self-collision": functools.partial(_knot, self_collision=False),
    }
    plain, untouched, knot, undone = median_seconds("Ropes of 128 segments", cases).values()
    yield Ratio("never touching itself / the plain rope", untouched / plain, at_most=1.5)
    yield Ratio("a knot / the plain rope", knot / plain, at_most=8)
    yield Ratio("a knot / the same without self-collision", knot / undone, at_most=8)


def _memory_ratios() -> Iterator[Ratio]:
    """The peak of what Python and numpy allocate, with self-collision."""

    def peak(segments: int, frames: int) -> int:
        bpy.ops.wm.read_homefile(use_empty=True)
        work = _rope(segments, frames, self_collision=True)
        tracemalloc.start()
        work()
        _, size = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    base = peak(128, FRAMES)
    yield Ratio("memory, 4 times the frames / the frames", peak(128, 4 * FRAMES) / base, at_most=4)
    yield Ratio("memory, 4 times the segments / the segments", peak(512, FRAMES) / base, at_most=4)


def _end_at(frame: float) -> Array:
    """The moving end sweeps back and forth, lifting the rope and dragging it along the floor."""
    angle = 2 * math.pi * (frame - 1) / 100
    height = 1 + math.sin(0.7 * angle) / 2
    return np.array([3.2 + 0.8 * math.cos(angle), 1.5 * math.sin(angle), height])


def _new_object(name: str, data: Any, location: Any) -> Any:
    context: Any = bpy.context
    obj = bpy.data.objects.new(name, data)
    context.scene.collection.objects.link(obj)
    obj.location = location
    return obj


def _ends(frames: int, data: Any = None) -> tuple[Any, Any]:
    scene: Any = bpy.context.scene
    scene.frame_end = frames
    end = _new_object("End", data, (0, 0, 0))
    for frame in range(1, frames + 6, 5):
        end.location = _end_at(frame)
        end.keyframe_insert("location", frame=frame)
    scene.frame_set(1)
    return _new_object("Anchor", data, _ANCHOR), end


def _rope(segments: int, frames: int, **settings: Any) -> Callable[[], api.Effect]:
    anchor, end = _ends(frames)
    settings |= {"segments": segments, "length": LENGTH, "radius": RADIUS}
    return lambda: api.add_hose(anchor, end, mode="ROPE", use_floor=True, **settings)


def _knot(*, self_collision: bool) -> Callable[[], api.Effect]:
    """A loose overhand knot, whose ends move apart all through the range until it is tight."""
    scene: Any = bpy.context.scene
    scene.frame_end = FRAMES
    line = overhand_knot(0.14, 0.7)
    spare = distances(line)[-1] - KNOT_RADII * RADIUS - math.dist(line[0], line[-1])
    ends = [_new_object("End", None, point) for point in line[[0, -1]]]
    for end, side in zip(ends, (-1, 1), strict=True):
        end.keyframe_insert("location", frame=1)
        end.location.x += side * spare / 2
        end.keyframe_insert("location", frame=FRAMES)
    scene.frame_set(1)
    settings: dict[str, Any] = {"segments": 128, "radius": RADIUS, "self_collision": self_collision}
    shape = poly_curve("Knot", line)
    return lambda: api.add_hose(ends[0], ends[1], mode="ROPE", shape=shape, **settings)


def _live(segments: int) -> Callable[[], object]:
    context: Any = bpy.context
    hose = _rope(segments, 2)()
    hose.auto_update = False
    end = hose.settings.target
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
    """Only the playback is timed: the chain is not baked to keys."""
    scene: Any = bpy.context.scene
    anchor, end = _ends(FRAMES, _box(0.01, 0.01, 0.01))
    joints = arc_joints(_ANCHOR, _end_at(1), segments, LENGTH, np.array([0.0, 1.0, -1.0]))
    half = LENGTH / segments / 2
    mesh = _box(RADIUS, RADIUS, half)
    links = []
    for start, stop in itertools.pairwise(joints):
        links.append(_new_object("Link", mesh, (start + stop) / 2))
        links[-1].rotation_euler = Vector(stop - start).to_track_quat("Z", "Y").to_euler()
    _join([anchor, *links, end], joints)
    world = scene.rigidbody_world
    world.substeps_per_frame, world.solver_iterations = _TUNING[segments]

    def work() -> None:
        for frame in range(1, FRAMES + 1):
            scene.frame_set(frame)
            if frame % 5 == 0:
                stretches.append(_stretch(links, half))

    return work


def _stretch(links: list[Any], half_length: float) -> float:
    """The sum of the gaps between neighbouring links, as a fraction of the rope's length."""
    matrices = np.array([link.matrix_world for link in links])
    axes, centres = matrices[:, :3, 2], matrices[:, :3, 3]
    starts, ends = centres - half_length * axes, centres + half_length * axes
    return float(np.linalg.norm(starts[1:] - ends[:-1], axis=1).sum() / LENGTH)


def _join(bodies: list[Any], joints: Array) -> None:
    scene: Any = bpy.context.scene
    floor = _new_object("Floor", _box(20, 20, 1), (0, 0, -1))
    pivots = [_new_object("Pivot", None, joint) for joint in joints]
    bpy.ops.rigidbody.world_add()
    world = scene.rigidbody_world
    world.collection = bpy.data.collections.new("Bodies")
    world.constraints = bpy.data.collections.new("Pivots")
    for collection, members in ((world.collection, [*bodies, floor]), (world.constraints, pivots)):
        for obj in members:
            collection.objects.link(obj)
    scene.frame_set(1)
    # Like the rope, the chain must not collide with itself, so nearby links get different layers.
    layers = range(_COLLISION_LAYERS)
    for index, obj in enumerate(bodies):
        obj.rigid_body.collision_shape = "CAPSULE"
        own_layer = index % _COLLISION_LAYERS
        obj.rigid_body.collision_collections = [layer == own_layer for layer in layers]
    floor.rigid_body.collision_shape = "BOX"
    floor.rigid_body.collision_collections = [True] * _COLLISION_LAYERS
    anchor, end = bodies[0], bodies[-1]
    for obj in (anchor, end, floor):
        obj.rigid_body.type = "PASSIVE"
        obj.rigid_body.kinematic = obj == end
    for pivot, pair in zip(pivots, itertools.pairwise(bodies), strict=True):
        joint = pivot.rigid_body_constraint
        joint.type = "POINT"
        joint.object1, joint.object2 = pair
