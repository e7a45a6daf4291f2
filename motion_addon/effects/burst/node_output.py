"""All particles as one object: loose points, which a node group turns into moving instances."""

from __future__ import annotations

from dataclasses import fields
from types import SimpleNamespace
from typing import Any

import numpy as np
from bpy.types import Mesh

from ...blender.data.bulk import write
from ...blender.data.nodes import Graph, Wire
from ...blender.transaction import Transaction
from ...core.animation.transforms import HIDDEN
from ...core.burst.particles import ParticleParams, Particles, state
from ...core.burst.pool import ROUNDING

_PREFIX = "motion_particle"
_VECTORS = {"origin", "velocity", "spin", "pose"}


def add_points(mesh: Mesh, particles: Particles) -> None:
    """To the particle's own mesh, so that no second object is needed. Only points have a life."""
    own: Any = mesh
    before = len(own.vertices)
    own.vertices.add(len(particles))
    for field in fields(Particles):
        values, is_vector = getattr(particles, field.name), field.name in _VECTORS
        kind, key = ("FLOAT_VECTOR", "vector") if is_vector else ("FLOAT", "value")
        padded = np.concatenate([np.zeros((before, *values.shape[1:])), values])
        write(own.attributes.new(f"{_PREFIX}_{field.name}", kind, "POINT").data, key, padded)
    own.update()


def new_group(tx: Transaction, name: str, particle_params: ParticleParams, fps: float) -> Any:
    graph, each = Graph(tx, name), SimpleNamespace()
    for field in fields(Particles):
        kind = "FLOAT_VECTOR" if field.name in _VECTORS else "FLOAT"
        setattr(each, field.name, graph.attribute(f"{_PREFIX}_{field.name}", kind))
    since = graph.output_of(graph.add("GeometryNodeInputSceneTime", {}), "Frame") - each.birth
    age = graph.keep("age", since / fps)
    now = state(
        particle_params, age, graph.keep("share_of_life", graph.clamp(since / each.life)), graph
    )
    up = graph.add("ShaderNodeCombineXYZ", {}, 0, 0, 1)
    place = graph.keep("place", each.origin + each.velocity * now.travel - up * now.fall)
    if particle_params.points_ahead:
        heading = each.velocity * now.travel_rate - up * now.fall_rate
        turn = graph.add("FunctionNodeAlignRotationToVector", {"axis": "Z"}, Vector=heading)
    else:
        turn = graph.add(
            "FunctionNodeRotateRotation", {}, _turn(graph, each.pose), _turn(graph, each.spin * age)
        )
    is_born = graph.call("GREATER_THAN", since, -ROUNDING)
    is_alive = graph.keep(
        "is_alive", is_born * graph.call("LESS_THAN", since, each.life - ROUNDING)
    )
    is_point = graph.call("GREATER_THAN", each.life, 0)
    points = graph.add("GeometryNodeSeparateGeometry", {}, graph.geometry, is_point)
    shape = graph.output_of(points, "Inverted")
    # Motion blur follows an instance by its id.
    named = graph.add("GeometryNodeSetID", {}, points, ID=graph.add("GeometryNodeInputIndex", {}))
    moved = graph.add("GeometryNodeSetPosition", {}, named, is_alive, place)
    scale = graph.call("max", now.size * each.size, HIDDEN)
    inputs = {"Selection": is_alive, "Instance": shape, "Rotation": turn, "Scale": scale}
    return graph.finish(graph.add("GeometryNodeInstanceOnPoints", {}, moved, **inputs))


def _turn(graph: Graph, vector: Wire) -> Wire:
    angle = graph.add("ShaderNodeVectorMath", {"operation": "LENGTH"}, vector)
    return graph.add("FunctionNodeAxisAngleToRotation", {}, vector, angle)
