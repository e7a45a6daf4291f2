"""The mesh of one particle, as the settings describe it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Material, Mesh, Object

from ...blender.data import appearance
from ...blender.data.appearance import Appearance
from ...blender.data.bulk import read
from ...blender.data.objects import SURFACE_TYPES
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.geometry import instances
from ...blender.geometry.meshes import shaped_mesh
from ...blender.transaction import Transaction, mark_generated
from ...core.animation.transforms import axes_and_lengths
from ...core.errors import MotionError
from ...core.geometry import primitives
from . import material_slots
from .settings import MAX_PARTICLE_VERTICES, BurstSettings
from .state import BurstData

_SHAPES = {"SPARK": primitives.spark, "CONFETTI": primitives.confetti, "RING": primitives.ring}


def trace_look(trace: Trace, settings: BurstSettings) -> None:
    if settings.look == "OBJECT" and settings.particle:
        trace.follow(settings.particle, "geometry")
        trace.world_scale(settings.particle)
        for name in appearance.DEFAULTS:
            trace.number(settings.particle, name)
        trace.add([slot.name for slot in settings.particle.material_slots])
    if settings.material:
        trace.add(settings.material.name)


def new_mesh(
    tx: Transaction, effect: BurstData, frame: float, old_materials: Sequence[Material]
) -> tuple[Mesh, Appearance]:
    """The mesh, and the appearance of the objects that show it."""
    settings = effect.settings
    name = f"{effect.host.name} Particle"
    if settings.look == "OBJECT":
        mesh, wanted = _copy_of_particle(tx, effect, frame)
        mesh.name = name
    else:
        mesh = tx.new(shaped_mesh(name, _SHAPES[settings.look](settings.size)))
        wanted = appearance.DEFAULTS
    if settings.material:
        mesh.materials.clear()
        mesh.materials.append(settings.material)
    elif settings.look != "OBJECT":
        mesh.materials.append(material_slots.look_material(tx, settings.look, old_materials))
    return mesh, wanted


def _copy_of_particle(tx: Transaction, effect: BurstData, frame: float) -> tuple[Any, Appearance]:
    """The particle object as it is at a frame, scaled so that its longest side is Size."""
    source: Any = effect.settings.particle
    if source.type not in SURFACE_TYPES or source in effect.created:
        raise MotionError(
            f'"{source.name}" cannot be a particle. Choose a mesh, a text or a curve.'
        )
    trace = Trace(effect.scene)
    trace_look(trace, effect.settings)
    with ExitStack() as stack:
        scratch = stack.enter_context(Transaction(is_scratch=True))
        realizer = None
        if instances.may_have_instances(source):
            realizer = instances.new_realizer(scratch, source)
        sampler = stack.enter_context(Sampler(effect.scene, trace))
        if realizer:
            stack.enter_context(sampler.showing([realizer]))
        sampler.need([source], with_geometry=True)
        graph = sampler.at(frame)
        evaluated = source.evaluated_get(graph)
        scale = axes_and_lengths(np.array(evaluated.matrix_world))[1]
        wanted = appearance.of(evaluated)
        mesh = mark_generated(tx.new(_evaluated_mesh(source, realizer, graph)))
    points = read(mesh.vertices, "co", 3) * scale
    if not (len(mesh.polygons) and 1e-12 < np.ptp(points, axis=0).max() < np.inf):
        raise MotionError(
            f'"{source.name}" has no faces of a finite size. Choose another particle.'
        )
    stretch = scale * effect.settings.size / np.ptp(points, axis=0).max()
    mesh.transform(np.diag([*stretch, 1.0]).tolist())
    return mesh, wanted


def _evaluated_mesh(source: Any, realizer: Object | None, graph: Depsgraph) -> Any:
    """A new mesh with the source's materials. It is the realizer's if instances add faces."""
    evaluated: Any = source.evaluated_get(graph)
    realized: Any = realizer and realizer.evaluated_get(graph)
    try:
        own = evaluated.to_mesh()
        has_instances = bool(realized) and len(realized.data.polygons) > len(
            own.polygons if own else ()
        )
        vertex_count = len(realized.data.vertices if has_instances else own.vertices if own else ())
    finally:
        evaluated.to_mesh_clear()
    if vertex_count > MAX_PARTICLE_VERTICES:
        raise MotionError(
            f'"{source.name}" has {vertex_count:,} vertices, and a particle may have '
            f"{MAX_PARTICLE_VERTICES:,}. Decimate it first."
        )
    if not vertex_count:
        return bpy.data.meshes.new(source.name)
    mesh = bpy.data.meshes.new_from_object(
        realized if has_instances else evaluated, preserve_all_data_layers=True, depsgraph=graph
    )
    shown = [slot.material and slot.material.original for slot in evaluated.material_slots]
    if has_instances:
        # A material that is linked to the object replaces its mesh's in the same slot.
        replaced = dict(zip(source.data.materials, shown, strict=False))
        originals = [material and material.original for material in realized.data.materials]
        shown = [replaced.get(material, material) for material in originals]
    for index, material in enumerate(shown[: len(mesh.materials)]):
        mesh.materials[index] = material
    return mesh
