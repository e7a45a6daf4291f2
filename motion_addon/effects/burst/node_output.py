"""All particles as one object: loose points, which a node group turns into moving instances."""

from __future__ import annotations

from dataclasses import fields
from types import SimpleNamespace
from typing import Any

import numpy as np

from ...blender.data.bulk import read, write
from ...blender.data.nodes import Graph, Wire
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction, is_generated
from ...core.animation.transforms import HIDDEN
from ...core.burst.particles import ParticleParams, Particles, state
from ...core.burst.pool import ROUNDING

POINT_PREFIX = "motion_particle"
_LIFE = f"{POINT_PREFIX}_life"
_VECTORS = {"origin", "velocity", "spin", "pose"}


def add_points(mesh: Any, particles: Particles) -> None:
    """Add a loose point for each particle to the particle's mesh, so no second object is needed.

    The node group tells the points from the shape by their lifetime, which is 0 on the shape.
    """
    shape_vertices = len(mesh.vertices)
    mesh.vertices.add(len(particles))
    for field in fields(Particles):
        values = getattr(particles, field.name)
        is_vector = field.name in _VECTORS
        kind, key = ("FLOAT_VECTOR", "vector") if is_vector else ("FLOAT", "value")
        padded = np.concatenate([np.zeros((shape_vertices, *values.shape[1:])), values])
        write(mesh.attributes.new(f"{POINT_PREFIX}_{field.name}", kind, "POINT").data, key, padded)
    mesh.update()


def shape_vertex_count(mesh: Any) -> int:
    """The number of vertices that are not points. They come first."""
    life = mesh.attributes.get(_LIFE)
    if life is None or (life.domain, life.data_type) != ("POINT", "FLOAT"):
        return len(mesh.vertices)
    return int(np.count_nonzero(read(life.data, "value") <= 0))


def has_points(mesh: Any) -> bool:
    """Applying the modifier leaves faces on every vertex, or no vertices at all."""
    used = np.unique(read(mesh.edges, "vertices", 2, np.int32))
    return len(used) < len(mesh.vertices) and shape_vertex_count(mesh) < len(mesh.vertices)


def modifier_of(instancer: Any) -> Any:
    groups = (m for m in instancer.modifiers if m.type == "NODES" and m.node_group)
    return next((modifier for modifier in groups if is_generated(modifier.node_group)), None)


def seal_group(tree: Any, seal: Seal) -> None:
    """Its size and its arithmetic. The sockets of other nodes vary with Blender's version."""
    arithmetic = [
        (node.operation, [socket.default_value for socket in node.inputs])
        for node in tree.nodes
        if node.type == "MATH"
    ]
    working = [node for node in tree.nodes if node.type != "FRAME" and not node.mute]
    seal.add(len(working), sum(not link.is_muted for link in tree.links), sorted(arithmetic))


def new_group(tx: Transaction, name: str, particle_params: ParticleParams, fps: float) -> Any:
    graph = Graph(tx, name)
    particle = SimpleNamespace()
    for field in fields(Particles):
        kind = "FLOAT_VECTOR" if field.name in _VECTORS else "FLOAT"
        setattr(particle, field.name, graph.attribute(f"{POINT_PREFIX}_{field.name}", kind))
    age_in_frames = (
        graph.output_of(graph.add("GeometryNodeInputSceneTime", {}), "Frame") - particle.birth
    )
    age = graph.keep("age", age_in_frames / fps)
    now = state(
        particle_params,
        age,
        graph.keep("share_of_life", graph.clamp(age_in_frames / particle.life)),
        graph,
    )
    up = graph.add("ShaderNodeCombineXYZ", {}, 0, 0, 1)
    position = graph.keep("place", particle.origin + particle.velocity * now.travel - up * now.fall)
    if particle_params.points_ahead:
        heading = particle.velocity * now.travel_rate - up * now.fall_rate
        rotation = graph.add("FunctionNodeAlignRotationToVector", {"axis": "Z"}, Vector=heading)
    else:
        rotation = graph.add(
            "FunctionNodeRotateRotation",
            {},
            _rotation(graph, particle.pose),
            _rotation(graph, particle.spin * age),
        )
    is_born = graph.call("GREATER_THAN", age_in_frames, -ROUNDING)
    is_alive = graph.keep(
        "is_alive", is_born * graph.call("LESS_THAN", age_in_frames, particle.life - ROUNDING)
    )
    is_point = graph.call("GREATER_THAN", particle.life, 0)
    points = graph.add("GeometryNodeSeparateGeometry", {}, graph.geometry, is_point)
    shape = graph.output_of(points, "Inverted")
    # Motion blur follows an instance by its id.
    with_ids = graph.add(
        "GeometryNodeSetID", {}, points, ID=graph.add("GeometryNodeInputIndex", {})
    )
    moved = graph.add("GeometryNodeSetPosition", {}, with_ids, is_alive, position)
    scale = graph.call("max", now.size * particle.size, HIDDEN)
    instances = graph.add(
        "GeometryNodeInstanceOnPoints",
        {},
        moved,
        Selection=is_alive,
        Instance=shape,
        Rotation=rotation,
        Scale=scale,
    )
    return graph.finish(instances)


def _rotation(graph: Graph, vector: Wire) -> Wire:
    """The rotation for a vector that is an axis times an angle."""
    angle = graph.add("ShaderNodeVectorMath", {"operation": "LENGTH"}, vector)
    return graph.add("FunctionNodeAxisAngleToRotation", {}, vector, angle)
