"""Props, materials, lights and cameras for the showcase."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import bpy
from mathutils import Vector

from ..api import Effect
from ..blender import compat
from ..blender.data.materials import new_material

Colour: TypeAlias = tuple[float, float, float]

CORAL: Colour = (0.9, 0.16, 0.1)
GOLD: Colour = (0.95, 0.55, 0.06)
TEAL: Colour = (0.02, 0.55, 0.5)
BLUE: Colour = (0.08, 0.25, 0.85)
WHITE: Colour = (0.85, 0.85, 0.82)
FLOOR: Colour = (0.035, 0.04, 0.055)


def plain_material(colour: Colour, roughness: float = 0.4) -> Any:
    return new_material("Paint", colour, roughness)


def checker_material(colour: Colour, across: float, along: float) -> Any:
    """A pattern that follows the UV map, so that any twist or stretch of the mesh shows."""
    material = plain_material(colour)
    nodes, links = material.node_tree.nodes, material.node_tree.links
    uv = nodes.new("ShaderNodeUVMap")
    mapping = nodes.new("ShaderNodeMapping")
    checker = nodes.new("ShaderNodeTexChecker")
    mapping.inputs["Scale"].default_value = (across, along, 1.0)
    checker.inputs["Scale"].default_value = 1.0
    checker.inputs["Color1"].default_value = (*colour, 1.0)
    checker.inputs["Color2"].default_value = (*WHITE, 1.0)
    links.new(uv.outputs[0], mapping.inputs[0])
    links.new(mapping.outputs[0], checker.inputs[0])
    links.new(checker.outputs[0], nodes["Principled BSDF"].inputs["Base Color"])
    return material


def prop(shape: str, name: str, location: Any, material: Any, **options: Any) -> Any:
    """Adds one of Blender's mesh primitives. The options go to its operator."""
    getattr(bpy.ops.mesh, f"primitive_{shape}_add")(location=location, **options)
    obj: Any = bpy.context.object
    obj.name = obj.data.name = name
    obj.data.materials.append(material)
    if shape in {"uv_sphere", "monkey"}:
        obj.data.shade_smooth()
    return obj


def add_material(effect: Effect, material: Any) -> None:
    skin: Any = next(obj for obj in effect.created if obj.type == "MESH")
    skin.data.materials.append(material)


def rounded(obj: Any, width: float) -> Any:
    bevel = obj.modifiers.new("Bevel", "BEVEL")
    bevel.width = width
    bevel.segments = 3
    return obj


def animate(obj: Any, path: str, values: Mapping[int, Any], interpolation: Any = "BEZIER") -> None:
    for frame, value in values.items():
        setattr(obj, path, value)
        obj.keyframe_insert(path, frame=frame)
    for curve in compat.played_curves(obj.animation_data):
        if curve.data_path == path:
            for key in curve.keyframe_points:
                key.interpolation = interpolation


def camera(name: str, look_at: Any, offset: Any, lens: float) -> Any:
    bpy.ops.object.camera_add(location=Vector(look_at) + Vector(offset))
    obj: Any = bpy.context.object
    obj.name = name
    obj.data.lens = lens
    obj.rotation_euler = Vector(offset).to_track_quat("Z", "Y").to_euler()
    return obj


def light_the_stage(scene: Any) -> None:
    floor = prop("plane", "Floor", (0, 0, 0), plain_material(FLOOR, 0.8), size=400)
    floor.hide_select = True
    bpy.ops.object.light_add(type="SUN", location=(0, 0, 12), rotation=(0.7, 0.35, -0.3))
    sun: Any = bpy.context.object
    sun.data.energy = 2.6
    sun.data.angle = math.radians(12)
    scene.world = bpy.data.worlds.new("World")
    background = compat.shader_nodes(scene.world).nodes["Background"]
    background.inputs["Color"].default_value = (0.36, 0.4, 0.48, 1.0)
    scene.view_settings.view_transform = "Standard"
    scene.render.engine = "CYCLES"
    scene.cycles.samples = 32
    scene.cycles.max_bounces = 2
