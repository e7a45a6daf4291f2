"""Read evaluated motion at any frame without disturbing the user's scene."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar, cast

import bpy
import numpy as np
from bpy.types import ID, Depsgraph, Object, Scene

from ...core.animation.fitting import fit, whole_frames
from ...core.animation.track import Track
from ...core.animation.transforms import matrix_tolerance
from ...core.geometry.vectors import Array
from ...core.jobs import Job, subrange
from ...core.physics.timesteps import Steps, sample
from ..animation import drivers
from ..data import data_paths
from ..data.objects import SOLID_TYPES, Place, object_and_bone
from ..data.timeline import time_stretch
from . import motion_cache
from .dependencies import Trace
from .left_out import LeftOut
from .motion_cache import CacheTrace, Entry
from .readings import Reading, Source
from .temporary import frame_kept
from .wrapped_keys import WrappedKeys, corrected

T = TypeVar("T")

# Few, since a job can only pause between batches.
_FRAMES_PER_BATCH = 4
_PROBED_VALUE = "number"
# Not every Blender has the last two.
_PARENTING = (
    "parent",
    "parent_type",
    "parent_bone",
    "parent_vertices",
    "use_parent_final_indices",
    "parent_bone_head_tail_factor",
)


@contextmanager
def scratch_scene() -> Iterator[Scene]:
    scene = bpy.data.scenes.new("Motion Scratch")
    try:
        yield scene
    finally:
        bpy.data.batch_remove([*scene.collection.objects, scene])


class Sampler:
    """Evaluates only what its probes depend on, in a scratch scene if the trace allows that.

    A probe is a temporary object that depends on the data to be read, which makes the dependency
    graph evaluate that data, even on objects that are disabled in viewports. The layers that the
    trace ignores are left out.
    """

    def __init__(self, scene: Scene, trace: Trace) -> None:
        self._user_scene = scene
        self._trace = trace
        self._probes: list[ID] = []
        self._cleanup = ExitStack()
        self._objects = {data for data, _ in trace.reads if isinstance(data, Object)}
        self._wrapped_keys: WrappedKeys | None = None
        self._readers: dict[Reading[Any], Callable[[Depsgraph], Any] | None] = {}
        """None until a frame is evaluated, since cached frames need no probes."""
        self._unsaved: dict[Reading[Any], tuple[Hashable, Entry]] = {}
        self._evaluated_frame: float | None = None

    def __enter__(self) -> Sampler:
        self._left_out = LeftOut(self.ignored, in_copies=not self._trace.needs_scene)
        self._cleanup.enter_context(self._left_out.from_originals())
        if self._trace.needs_scene:
            self._cleanup.enter_context(frame_kept(self._user_scene))
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with self._cleanup:
            self.clear()
            if error_type is None:
                self._save_readings()

    @functools.cached_property
    def _scene(self) -> Scene:
        user_scene = self._user_scene
        if self._trace.needs_scene:
            return user_scene
        scene = self._cleanup.enter_context(scratch_scene())
        scene.render.fps, scene.render.fps_base = user_scene.render.fps, user_scene.render.fps_base
        return scene

    @property
    def is_animated(self) -> bool:
        return self._trace.animated

    @property
    def ignored(self) -> Collection[Any]:
        return self._trace.ignored

    def clear(self) -> None:
        """Drop the probes, so that what they read is no longer evaluated."""
        if self._probes:
            bpy.data.batch_remove(self._probes)
        self._probes.clear()
        self._readers.clear()

    def source(self, reading: Reading[T]) -> Source[T]:
        """Each frame is read once, or not at all if an earlier source or bake has read it.

        Sources that are asked for the same frame in turn share one evaluation.
        """
        trace = self._traced(reading)
        if not trace.objects <= self._objects:
            self._objects |= trace.objects
            self._wrapped_keys = None
        is_cached = trace.is_whole and not self._trace.needs_scene
        key = reading.name, trace.cache_key
        old = (
            (dict(self._unsaved.values()).get(key) or motion_cache.find(key)) if is_cached else None
        )
        entry = self._still_valid(old, trace) if old else Entry(trace.keys)
        is_animated = trace.animated
        self._readers[reading] = None

        def at(frame: float) -> T:
            place = float(frame) if is_animated else 0.0
            value: T | None = entry.values.get(place)
            if value is None:
                value = self._read(reading, frame)
                entry.add(place, value)
                entry.has_wraps |= bool(self.wrapped_keys)
                if is_cached:
                    self._unsaved[reading] = key, entry
            return value

        return Source(at, is_animated, is_cached)

    def places(self, places: Sequence[Place]) -> Source[Array]:
        """The `matrix_rows` of objects or bones."""

        def follow(trace: Trace) -> None:
            for place in places:
                trace.place(place)

        def reader() -> Callable[[Depsgraph], Array]:
            probes = [self.probe(place) for place in places]
            return lambda graph: np.array(matrix_rows(probes, graph))

        names = [(obj.session_uid, bone) for obj, bone in map(object_and_bone, places)]
        return self.source(Reading(("places", *names), follow, reader))

    def _traced(self, reading: Reading[Any]) -> CacheTrace:
        trace = CacheTrace(self._user_scene, self.ignored)
        reading.follow(trace)
        return trace

    def _still_valid(self, old: Entry, trace: CacheTrace) -> Entry:
        spans = trace.changed_since(old.keys)
        if spans and (old.has_wraps or self.wrapped_keys):
            return Entry(trace.keys)
        return old.outside(spans, trace.keys)

    def _read(self, reading: Reading[T], frame: float) -> T:
        if self._readers.setdefault(reading) is None or frame != self._evaluated_frame:
            self.at(frame)
        read = cast("Callable[[Depsgraph], T]", self._readers[reading])
        return read(self._graph)

    def _save_readings(self) -> None:
        """The user may have edited something while the job was paused, so each is traced again."""
        for reading, (key, entry) in self._unsaved.items():
            trace = self._traced(reading)
            if key == (reading.name, trace.cache_key) and not trace.changed_since(entry.keys):
                motion_cache.keep(key, entry)

    def probe(self, place: Place) -> Object:
        """An empty with the world matrix of an object or a bone."""
        probe = self._new_probe()
        copy: Any = probe.constraints.new("COPY_TRANSFORMS")
        copy.target, copy.subtarget = object_and_bone(place)
        return probe

    def parent_probe(self, obj: Object) -> Object:
        """An empty that stands where the object would with all its channels cleared."""
        probe = self._new_probe()
        if obj.parent:
            for name in _PARENTING:
                if hasattr(obj, name):
                    setattr(probe, name, getattr(obj, name))
            probe.matrix_parent_inverse = obj.matrix_parent_inverse
        return probe

    def need(self, objects: Iterable[Object], *, with_geometry: bool) -> None:
        """Have these objects' transforms evaluated, and if `with_geometry` their geometry too."""
        for obj in objects:
            self.probe(obj)
            if with_geometry:
                self.need_geometry(obj)

    @contextmanager
    def showing(self, objects: Iterable[Object]) -> Iterator[bpy.types.Collection]:
        """Link these objects visibly, so that `Depsgraph.object_instances` lists them."""
        collection = bpy.data.collections.new("Motion Probe")
        try:
            for obj in objects:
                collection.objects.link(obj)
            self._scene.collection.children.link(collection)
            self._left_out.expect_more_objects()
            yield collection
        finally:
            bpy.data.batch_remove([collection])

    def need_geometry(self, obj: Object) -> None:
        """Have the object's modifiers evaluated, by probing its dimensions, which need them."""
        if obj.type not in SOLID_TYPES:
            return
        self.number_probe(obj, "dimensions[0]")

    def number_probe(self, data: ID, path: str) -> Object:
        """An empty from which `number_row` reads this property."""
        probe = self._new_probe()
        probe[_PROBED_VALUE] = 0.0
        # On 5.x a world's node tree is only evaluated along with its world.
        data, lead = data_paths.embedding(data)
        path = data_paths.joined(lead, path)
        drivers.drive(probe, f'["{_PROBED_VALUE}"]', -1, "x", x=drivers.Property(data, path))
        return probe

    def need_bones(self, rig: Object, names: Iterable[str]) -> None:
        """Have these bones evaluated, and no more of the rig than they depend on."""
        mesh = bpy.data.meshes.new("Motion Probe")
        probe: Any = self._new_probe(mesh)
        self._probes.append(mesh)
        for name in names:
            probe.vertex_groups.new(name=name)
        probe.modifiers.new("Pose", "ARMATURE").object = rig

    def at(self, frame: float) -> Depsgraph:
        """Evaluate a frame of animation, which may be fractional, and return the graph."""
        for reading, read in self._readers.items():
            if read is None:
                self._readers[reading] = reading.reader()
        graph = self._evaluate(frame)
        if self._left_out.from_copies(graph):
            self._evaluate(frame)
        # A simulation cannot evaluate a frame twice, and is read at whole frames anyway.
        if not self._trace.simulated and (segments := self.wrapped_keys.segments_at(graph, frame)):
            with corrected(graph, segments):
                self._evaluate(frame)
        self._evaluated_frame = frame
        return graph

    @property
    def wrapped_keys(self) -> WrappedKeys:
        """The rotations that `at` takes the short way round, although their keys wrap."""
        if self._wrapped_keys is None:
            self._wrapped_keys = WrappedKeys(self._objects)
        return self._wrapped_keys

    @property
    def _graph(self) -> Depsgraph:
        return cast("Depsgraph", self._scene.view_layers[0].depsgraph)

    def _evaluate(self, frame: float) -> Depsgraph:
        frame /= time_stretch(self._scene)
        whole = math.floor(frame)
        self._scene.frame_set(whole, subframe=frame - whole)
        return self._graph

    def matrices(self, probes: Sequence[Object], start: float, end: float) -> Job[Track]:
        return self.track(lambda graph: matrix_rows(probes, graph), start, end, matrix_tolerance)

    def track(
        self,
        read: Callable[[Depsgraph], Sequence[float]],
        start: float,
        end: float,
        tolerance: Callable[[Array], Array],
    ) -> Job[Track]:
        """`fit` for the rows that `read` returns, without the cache."""
        source = Source(lambda frame: np.array(read(self.at(frame))), self._trace.animated)
        return self.fit(source, start, end, tolerance)

    def fit(
        self,
        source: Source[Array],
        start: float,
        end: float,
        tolerance: Callable[[Array], Array],
        *,
        batch: int = _FRAMES_PER_BATCH,
    ) -> Job[Track]:
        """Fit a track to the source's rows between two frames.

        Constant motion is read once. A simulation is read at whole frames and interpolated
        linearly. Any other motion is read at whichever subframes the fitter asks for.
        """
        key_frames = whole_frames(start, end)
        if not source.is_animated:
            constant_row = source.at(start)
            return (
                yield from fit(
                    lambda at: np.tile(constant_row, (len(at), 1)), key_frames, tolerance
                )
            )
        if self._trace.simulated:
            frames, rows = yield from subrange(self._simulate(source.at, start, end), 0.0, 0.9)
            columns = np.transpose(rows)

            def interpolated(at: Array) -> Array:
                return np.column_stack([np.interp(at, frames, column) for column in columns])

            return (yield from subrange(fit(interpolated, key_frames, tolerance), 0.9, 1.0))

        def motion(at: Array) -> Array:
            return np.array([source.at(frame) for frame in at.tolist()])

        return (yield from fit(motion, key_frames, tolerance, batch=batch))

    def at_steps(
        self, source: Source[Array], steps: Steps, tolerance: Callable[[Array], Array]
    ) -> Job[Array]:
        """The source's row at each time step of a solver."""
        if not source.is_animated:
            return np.tile(source.at(steps.start), (len(steps.frames), 1))
        yield from self.run_up(steps.first)
        subframe_tolerance = None if self._trace.simulated else tolerance
        return (yield from sample(source.at, steps, subframe_tolerance))

    def run_up(self, frame: float) -> Job[None]:
        """Step any Blender simulation that the trace depends on up to this frame."""
        if self._trace.simulated:
            yield from subrange(self._simulate(self.at, frame, frame), 0.0, 0.0)

    def _simulate(
        self, read: Callable[[float], T], start: float, end: float
    ) -> Job[tuple[Array, list[T]]]:
        """A simulation only advances over whole frames, in order, from its own start."""
        world = self._user_scene.rigidbody_world
        first = min(
            start, self._user_scene.frame_start, world.point_cache.frame_start if world else start
        )
        frames = np.arange(math.floor(first), math.ceil(end) + 1)
        rows = []
        for frame in frames.tolist():
            rows.append(read(frame))
            yield len(rows) / len(frames)
        return frames, rows

    def _new_probe(self, data: ID | None = None) -> Object:
        probe = bpy.data.objects.new("Motion Probe", data)
        self._probes.append(probe)
        self._left_out.expect_more_objects()
        self._scene.collection.objects.link(probe)
        return probe


def matrix_rows(objects: Sequence[Object], graph: Depsgraph) -> list[float]:
    """The top three rows of each object's evaluated world matrix."""
    matrices: list[Any] = [obj.evaluated_get(graph).matrix_world for obj in objects]
    return [value for matrix in matrices for row in matrix[:3] for value in row[:]]


def number_row(probes: Sequence[Object], graph: Depsgraph) -> list[float]:
    return [probe.evaluated_get(graph)[_PROBED_VALUE] for probe in probes]
