"""Play each clip once, and record its transforms, poses, shape keys, vertices and instances."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ..data.bulk import read
from ..evaluation.dependencies import Trace
from ..evaluation.sampling import Sampler
from ..transaction import Transaction
from . import check, roles
from .instances import InstanceRecorder
from .jumps import with_jumps
from .motion import Timeline
from .roles import Roles
from .shapes import evaluated_copy

MAX_NODES = 10_000
MAX_NODE_SAMPLES = 5_000_000
MAX_VERTEX_SAMPLES = 100_000_000


class Timing(NamedTuple):
    """When a clip is sampled."""

    name: str
    frames: Array
    fps: float
    zero: float
    """The frame that is at time 0 in the file."""
    offset: float = 0.0
    stretch: float = 1.0
    """With `offset`, this turns a frame into the one at which the animation is evaluated."""


def require_within_limits(nodes: int, samples: int) -> None:
    if nodes > MAX_NODES or nodes * samples > MAX_NODE_SAMPLES:
        raise MotionError(
            f"The clip would have {nodes:,} moving objects and bones over {samples:,} samples. "
            f"The limit is {MAX_NODES:,}, and {MAX_NODE_SAMPLES:,} for the product of the two. "
            "Export fewer objects or frames, or lower the number of pieces or particles."
        )


def sampled_frames(start: float, end: float, per_frame: int) -> Array:
    """Even steps. The last is shorter if the range is not a whole number of them."""
    steps = math.ceil(round((end - start) * per_frame, 2))
    return np.append(start + np.arange(steps) / per_frame, end)


class Recording:
    """The sampled scene. Each list has one entry for each sample of the timeline."""

    def __init__(
        self, tx: Transaction, scene: Scene, objects: Sequence[Object], cast: Roles
    ) -> None:
        self.objects, self.roles, self.timeline = objects, cast, Timeline()
        surfaces = [obj for obj in objects if roles.has_surface(obj)]
        self.poses: dict[Object, list[Array]] = {obj: [] for obj in objects if obj.pose}
        """Pose matrices (bones, 4, 4), in the armature's space."""
        self.weights: dict[Object, list[Array]] = {
            obj: [] for obj in surfaces if roles.shape_keys_of(obj)
        }
        """The values of the shape keys, without the basis."""
        self.hidden: dict[Object, list[bool]] = {obj: [] for obj in cast.keyed_visibility}
        self.lenses: dict[Object, list[float]] = {o: [] for o in objects if o.type == "CAMERA"}
        self.shapes: dict[Object, list[Array]] = {o: [] for o in surfaces if o in cast.deforming}
        """The vertices (n, 3) of each deforming mesh whose vertex count stays the same."""
        self.meshes: dict[Object, Any] = {}
        """The evaluated mesh at the first sample, for objects whose own mesh cannot be used."""
        self.sights: dict[int, check.Sight] = {}
        """What renders, at a few of the samples."""
        self.notes: dict[Object, str] = {}
        self._tx, self._scene, self._surfaces = tx, scene, surfaces
        self._instancers = set(filter(roles.has_instances, objects))
        self._instance_recorder = InstanceRecorder(tx, self._instancers)
        self.instances = self._instance_recorder.instances
        self._rigid = check.RigidSurfaces()
        self._moves = np.array([obj in cast.movers for obj in objects])
        self._first_worlds = np.empty((0, 4, 4))
        self._moving_worlds: list[Array] = []

    @property
    def moving_nodes(self) -> int:
        return len(self.roles.movers) + sum(len(rig.pose.bones) for rig in self.objects if rig.pose)

    def worlds(self) -> dict[Object, Array]:
        """World matrices (samples, 4, 4), or just one for an object that cannot move."""
        moving = iter(np.array(self._moving_worlds).swapaxes(0, 1))
        return {
            obj: (next(moving) if moves else first[None]).astype(float)
            for obj, moves, first in zip(self.objects, self._moves, self._first_worlds, strict=True)
        }

    def add_clip(self, timing: Timing) -> Job[None]:
        trace = self._trace()
        frames, offset, stretch = timing.frames, timing.offset, timing.stretch
        if trace.simulated:
            frames = frames[(frames - frames[0]) % 1 == 0]
        else:
            shape_keys = (obj.data.shape_keys for obj in self.weights)  # type: ignore[union-attr]
            animated = {*self.objects, *shape_keys, *(data for data, _ in trace.reads)}
            frames = with_jumps(frames, animated, offset, stretch)
        start = len(self.timeline.frames)
        self.timeline.add(timing.name, frames, (frames - timing.zero) / timing.fps)
        end = len(self.timeline.frames)
        require_within_limits(self.moving_nodes, end)
        checked = check.checked_samples(len(frames))
        with Sampler(self._scene, trace) as sampler, sampler.showing(self.objects) as shown:
            self._need_hidden(sampler)
            yield from sampler.run_up(offset + stretch * frames[0])
            for index, frame in enumerate(frames.tolist()):
                graph, sample = sampler.at(offset + stretch * frame), start + index
                self._read_worlds(shown.evaluated_get(graph))
                self._read_sample(graph)
                if sample == 0:
                    self._copy_meshes(graph)
                if trace.animated:
                    self._instance_recorder.read(graph, range(sample, sample + 1))
                    require_within_limits(self.moving_nodes + len(self.instances), end)
                elif index == 0:
                    self._instance_recorder.read(graph, range(start, end))
                if index in checked:
                    self.sights[sample] = check.rendered(graph, self.objects, self._rigid)
                yield index / len(frames)

    def _trace(self) -> Trace:
        trace = Trace(self._scene)
        for obj in self.objects:
            trace.place(obj)
            is_made = obj.type in roles.SURFACES - {"MESH"} or roles.deforming_parent(obj)
            if obj.pose:
                trace.follow(obj, "pose")
            elif obj.modifiers or obj in self._instancers or is_made:
                trace.follow(obj, "geometry")
        return trace

    def _need_hidden(self, sampler: Sampler) -> None:
        hidden = [obj for obj in self.objects if obj.hide_viewport or obj in self.hidden]
        sampler.need(hidden, with_geometry=True)
        for rig in (obj for obj in self.poses if obj.hide_viewport):
            sampler.need_bones(rig, rig.data.bones.keys())  # type: ignore[union-attr]

    def _copy_meshes(self, graph: Depsgraph) -> None:
        for obj in self._surfaces:
            has_rest = obj in self.roles.skins or obj in self.weights
            is_plain = obj.type == "MESH" and not (obj.modifiers or obj.data.shape_keys)  # type: ignore[union-attr]
            if obj in self.shapes or not (has_rest or is_plain):
                self.meshes[obj] = evaluated_copy(self._tx, obj.evaluated_get(graph), graph)

    def _read_worlds(self, shown: Any) -> None:
        worlds = read(shown.objects, "matrix_world", 16).reshape(-1, 4, 4).swapaxes(1, 2)
        if not self._moving_worlds:
            self._first_worlds = worlds
        self._moving_worlds.append(worlds[self._moves])

    def _read_sample(self, graph: Depsgraph) -> None:
        for rig, poses in self.poses.items():
            posed: Any = rig.evaluated_get(graph)
            poses.append(read(posed.pose.bones, "matrix", 16).reshape(-1, 4, 4).swapaxes(1, 2))
        for obj, weights in self.weights.items():
            keys = obj.data.shape_keys.evaluated_get(graph).key_blocks  # type: ignore[union-attr]
            is_pinned = np.arange(len(keys)) == obj.active_shape_key_index
            values = is_pinned * 1.0 if obj.show_only_shape_key else read(keys, "value")
            weights.append((values * ~read(keys, "mute", 1, bool))[1:])
        for obj, hidden in self.hidden.items():
            hidden.append(obj.evaluated_get(graph).hide_render)
        for obj, lenses in self.lenses.items():
            lenses.append(obj.evaluated_get(graph).data.lens)  # type: ignore[union-attr]
        self._read_shapes(graph)

    def _read_shapes(self, graph: Depsgraph) -> None:
        """An unchanged shape shares the array of the sample before, so identity shows a change."""
        for obj, shapes in list(self.shapes.items()):
            points = _vertices(obj.evaluated_get(graph))
            if shapes and len(points) != len(shapes[0]):
                self.notes[obj] = f'"{obj.name}" changes its topology, and keeps its first shape.'
                del self.shapes[obj]
            else:
                is_unchanged = shapes and np.array_equal(points, shapes[-1])
                shapes.append(shapes[-1] if is_unchanged else points)
        deforming = (shapes for shapes in self.shapes.values() if shapes[-1] is not shapes[0])
        vertices = sum(len(shapes[0]) for shapes in deforming)
        if vertices * len(self.timeline.frames) > MAX_VERTEX_SAMPLES:
            raise MotionError(
                "The meshes that deform without an armature are too large: their vertices times "
                f"the samples may be at most {MAX_VERTEX_SAMPLES:,}. "
                "Export fewer objects or frames."
            )


def _vertices(evaluated: Any) -> Array:
    mesh = evaluated.data if evaluated.type == "MESH" else evaluated.to_mesh()
    points = read(mesh.vertices, "co", 3) if mesh else np.empty((0, 3), np.float32)
    evaluated.to_mesh_clear()
    return points
