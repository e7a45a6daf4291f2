"""The mesh and the material of one particle."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Mesh

from ...blender import compat
from ...blender.data.bulk import read
from ...blender.data.materials import new_material, shader_of
from ...blender.data.meshes import shaped_mesh
from ...blender.data.objects import SURFACE_TYPES
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction, is_generated, mark_generated
from ...core.animation.transforms import axes_and_lengths
from ...core.errors import MotionError
from ...core.geometry import primitives
from .settings import BurstSettings
from .state import BurstData

_LOOK = "motion_look"
_SHAPES = {"SPARK": primitives.spark, "CONFETTI": primitives.confetti, "RING": primitives.ring}
# The colour and the emission strength of each look's material.
_COLOURS = {
    "SPARK": ((1.0, 0.42, 0.06), 4.0),
    "CONFETTI": ((0.9, 0.06, 0.1), 0.0),
    "RING": ((0.5, 0.8, 1.0), 2.0),
}


def trace_look(trace: Trace, settings: BurstSettings) -> None:
    if settings.look == "OBJECT" and settings.particle:
        trace.follow(settings.particle, "geometry")
        trace.world_scale(settings.particle)
        trace.add([slot.name for slot in settings.particle.material_slots])
    if settings.material:
        trace.add(settings.material.name)


def particle_mesh(
    tx: Transaction, effect: BurstData, frame: float, old_materials: Sequence[Material]
) -> Mesh:
    """A new mesh. An old material of the same look is reused, with the user's changes."""
    settings = effect.settings
    name = f"{effect.host.name} Particle"
    if settings.look == "OBJECT":
        mesh = _object_mesh(tx, effect, frame)
        mesh.name = name
    else:
        mesh = tx.new(shaped_mesh(name, _SHAPES[settings.look](settings.size)))
        own = (m for m in old_materials if is_generated(m) and m.get(_LOOK) == settings.look)
        mesh.materials.append(
            settings.material or next(own, None) or _look_material(tx, settings.look)
        )
    if settings.material:
        mesh.materials.clear()
        mesh.materials.append(settings.material)
    result: Mesh = mesh
    return result


def _object_mesh(tx: Transaction, effect: BurstData, frame: float) -> Any:
    """The particle object's mesh at a frame, scaled so that its longest side is Size."""
    source: Any = effect.settings.particle
    if source.type not in SURFACE_TYPES or source in effect.created:
        raise MotionError(
            f'"{source.name}" cannot be a particle. Choose a mesh, a text or a curve.'
        )
    trace = Trace(effect.scene)
    trace_look(trace, effect.settings)
    with Sampler(effect.scene, trace) as sampler:
        sampler.need([source], with_geometry=True)
        graph = sampler.at(frame)
        evaluated = source.evaluated_get(graph)
        scale = axes_and_lengths(np.array(evaluated.matrix_world))[1]
        materials = [slot.material and slot.material.original for slot in evaluated.material_slots]
        try:
            mesh = bpy.data.meshes.new_from_object(
                evaluated, preserve_all_data_layers=True, depsgraph=graph
            )
        except RuntimeError:
            mesh = bpy.data.meshes.new(source.name)
    mark_generated(tx.new(mesh))
    points = read(mesh.vertices, "co", 3) * scale
    if not (len(mesh.polygons) and 1e-12 < np.ptp(points, axis=0).max() < np.inf):
        raise MotionError(
            f'"{source.name}" has no faces of a finite size. Choose another particle.'
        )
    stretch = scale * effect.settings.size / np.ptp(points, axis=0).max()
    mesh.transform(np.diag([*stretch, 1.0]).tolist())
    for index, material in enumerate(materials[: len(mesh.materials)]):
        mesh.materials[index] = material
    return mesh


def _look_material(tx: Transaction, look: str) -> Material:
    colour, emission = _COLOURS[look]
    material = mark_generated(tx.new(new_material(look.title(), colour)))
    material[_LOOK] = look
    tree = compat.shader_nodes(material)
    shader = shader_of(material)
    shader.inputs["Emission Color"].default_value = (*colour, 1.0)
    shader.inputs["Emission Strength"].default_value = emission
    if look == "CONFETTI":
        info = tree.nodes.new("ShaderNodeObjectInfo")
        info.location = (-650, 300)
        hue = tree.nodes.new("ShaderNodeHueSaturation")
        hue.location = (-450, 300)
        hue.inputs["Color"].default_value = (*colour, 1.0)
        tree.links.new(info.outputs["Random"], hue.inputs["Hue"])
        tree.links.new(hue.outputs[0], shader.inputs["Base Color"])
    result: Material = material
    return result
