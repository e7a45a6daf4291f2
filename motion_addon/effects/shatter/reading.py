"""Read from the scene all that a shatter's solve needs."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ...blender.data.timeline import check_range, frames_per_second, scene_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler, matrix_rows
from ...blender.physics import colliders
from ...blender.physics.mesh_collider import TriangleMesh
from ...core.animation.fitting import MotionFunction
from ...core.animation.track import Track
from ...core.animation.transforms import as_matrices
from ...core.errors import MotionError
from ...core.geometry.vectors import Array, unit
from ...core.jobs import Job, subrange
from ...framework import environment
from ...framework.declarations.specs import LAST_FRAME, object_of
from ...framework.pieces import source_mesh
from ...framework.pieces.source_mesh import SourceMesh
from . import impact, obstacles
from .impact import Touch
from .obstacles import Obstacle
from .state import ShatterData

# The impact is taken to move in a straight line for this long, in seconds.
_SEARCH_STEP = 1 / 48


@dataclass(frozen=True)
class Inputs:
    whole: SourceMesh
    """At the frame of the break. Its `rigid_matrix` has no shear, but may mirror."""
    frame: int
    last_frame: int
    """Nothing is known beyond it. In a rebuild it comes first."""
    world: Track
    flow: Array | None
    """For a source that deforms: how far each vertex has moved in its last frame, in its space."""
    touch: Touch | None
    centre: Array | None
    obstacles: list[Obstacle]
    """The impact comes first."""
    gravity: Array | MotionFunction


def trace(effect: ShatterData) -> Trace:
    settings, scene = effect.settings, effect.scene
    found = Trace(scene)
    source_mesh.trace_source(found, settings.obj, settings.reader, with_place=True)
    for obj in _obstacles_of(effect):
        found.place(obj)
        found.follow(obj, "geometry")
        if obj.type == "EMPTY":
            found.add(obj.empty_display_size)
    if object_of(settings.centre):
        found.place(settings.centre)
    environment.trace_gravity(found, scene, settings)
    found.add(frames_per_second(scene), settings.inner_material and settings.inner_material.name)
    if found.animated:
        found.add(scene_range(scene)[not settings.reverse])
    return found


def read(effect: ShatterData) -> Job[Inputs]:
    settings, scene, traced = effect.settings, effect.scene, trace(effect)
    source, direction, start = settings.obj, settings.direction, settings.whole_frame
    fps = frames_per_second(scene)
    # Whatever moves may disturb the pieces until the scene ends.
    watched = max(direction * (scene_range(scene)[not settings.reverse] - start), 1)
    length = watched * traced.animated + math.ceil(settings.duration * fps) + 1
    end = min(max(start + direction * length, -LAST_FRAME), LAST_FRAME)
    # The source's speed is measured over the frame before the break.
    first, last = sorted((start - direction, end))
    check_range(first, last)
    if end == start:
        raise MotionError("There are no frames left for the pieces to fall in. Break it earlier.")
    for obj in settings.colliders:
        if obj.type == "EMPTY" and obj != settings.impact:
            raise MotionError(f'"{obj.name}" has no surface to collide with. Choose a mesh.')
    with Sampler(scene, traced) as sampler:
        gravity = yield from subrange(
            environment.sample_gravity(sampler, scene, settings, first, last), 0.0, 0.0
        )
        sampling = obstacles.sample(sampler, _obstacles_of(effect), first, last)
        found = yield from subrange(sampling, 0.0, 0.5)
        sampler.clear()
        (world,) = yield from subrange(
            colliders.sample_worlds(sampler, [source], first, last), 0.5, 0.6
        )
        obstacles.require_finite(source, world)
        with source_mesh.readable(sampler, [source], settings.reader) as realizers:
            deforms = source_mesh.deforms(scene, source)
            shape_at = _shape_reader(sampler, realizers.get(source, source), deforms=deforms)
            frame, touch = start, None
            if settings.impact:
                yield from sampler.run_up(max(start, start + direction * watched))
                count = math.ceil(watched * traced.animated / fps / _SEARCH_STEP) or 1
                frames = np.linspace(start, start + direction * watched, count + 1)
                search = impact.first_touch(found[0], shape_at, frames, as_matrices(world(frames)))
                if touch := (yield from subrange(search, 0.6, 1.0)):
                    frame += direction * max(math.ceil(abs(touch.frame - start)) - 1, 0)
            probes = [sampler.probe(settings.centre)] if object_of(settings.centre) else []
            yield from sampler.run_up(max(frame, frame - direction))
            before, now = shape_at(frame - direction).vertices, shape_at(frame).vertices
            graph = sampler.at(frame)
            whole = source_mesh.read_source(source, graph, settings.reader, realizers.get(source))
            centre = matrix_rows(probes, graph)[3::4] if probes else settings.centre
    if whole is None:
        raise MotionError(f'"{source.name}" has no faces. Choose a mesh, or a curve with a bevel.')
    if centre and not np.isfinite(centre).all():
        raise MotionError("The centre is not finite. Clear its transform.")
    flows = deforms and before.shape == now.shape == whole.tagged.polygons.positions.shape
    flow = (now - before) * whole.scale if flows and not np.array_equal(now, before) else None
    place = np.array(centre) if centre else None
    return Inputs(_without_shear(whole), frame, end, world, flow, touch, place, found, gravity)


def _obstacles_of(effect: ShatterData) -> list[Object]:
    settings = effect.settings
    return [obj for obj in dict.fromkeys([settings.impact, *settings.colliders]) if obj]


def _shape_reader(
    sampler: Sampler, obj: Object, *, deforms: bool
) -> Callable[[float], TriangleMesh]:
    @functools.lru_cache(maxsize=4)
    def at(frame: float) -> TriangleMesh:
        return colliders.evaluated_shape(obj, sampler.at(frame))

    return at if deforms else lambda _: at(0)


def _without_shear(whole: SourceMesh) -> SourceMesh:
    """Keys cannot hold the shear that a stretched parent gives, so it goes into the mesh."""
    u, lengths, vt = np.linalg.svd(whole.rigid_matrix[:3, :3])
    if np.ptp(lengths) < 1e-5:
        return whole
    shear, matrix, tagged = vt.T * lengths @ vt, whole.rigid_matrix.copy(), whole.tagged
    matrix[:3, :3] = u @ vt
    polygons = replace(tagged.polygons, positions=tagged.polygons.positions @ shear)
    normals = unit(tagged.normals @ np.linalg.inv(shear))
    tagged = replace(tagged, polygons=polygons, normals=normals)
    return replace(whole, rigid_matrix=matrix, tagged=tagged)
