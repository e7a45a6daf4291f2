"""Blender's own rigid-body solver, Bullet, in a scratch scene that is stepped from outside.

Each frame of that scene is one step of any length. Bodies may be moved or let go between steps.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.geometry import quaternions
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ..data.bulk import read, write
from ..evaluation.sampling import scratch_scene

_NAME = "Motion Body"
_ITERATIONS = 16


class World:
    """Add all bodies, none of them dynamic yet, and `start` it. Change them inside `editing`."""

    def __init__(self, scene: Any, made: list[Any]) -> None:
        self._scene, self._made = scene, made
        self._bodies: Any = self._keep(bpy.data.collections.new(_NAME))
        self._joints: Any = self._keep(bpy.data.collections.new(_NAME))
        self._settings: list[tuple[Any, dict[str, Any]]] = []

    def add(self, points: Array, triangles: Array | None, pose: Array, **settings: Any) -> Any:
        """A mesh, or without triangles a convex hull. The settings are those of `rigid_body`."""
        mesh: Any = self._keep(bpy.data.meshes.new(_NAME))
        if triangles is None:
            mesh.vertices.add(len(points))
            write(mesh.vertices, "co", points)
        else:
            mesh.from_pydata(points.tolist(), [], triangles.tolist())
        # Names that are taken already are slow to make unique.
        body: Any = self._keep(bpy.data.objects.new(f"{_NAME} {len(self._made)}", mesh))
        body.rotation_mode = "QUATERNION"
        place(body, pose)
        self._bodies.objects.link(body)
        shape = "CONVEX_HULL" if triangles is None else "MESH"
        self._settings.append((body, {"collision_shape": shape, "mesh_source": "BASE", **settings}))
        return body

    def start(self, never_colliding: Sequence[tuple[Any, Any]]) -> Job[None]:
        scene = self._scene
        joints: list[Any] = [self._keep(bpy.data.objects.new(_NAME, None)) for _ in never_colliding]
        for joint in joints:
            self._joints.objects.link(joint)
        scene.render.fps = 1
        with self.editing():
            bpy.ops.rigidbody.world_add()
            world = scene.rigidbody_world
            world.collection, world.constraints = self._bodies, self._joints
            world.solver_iterations, world.use_split_impulse = _ITERATIONS, True
            world.point_cache.frame_end = scene.frame_end = 1_000_000
            for body, settings in self._settings:
                for name, value in settings.items():
                    setattr(body.rigid_body, name, value)
            # A generic joint without limits holds nothing.
            for joint, pair in zip(joints, never_colliding, strict=True):
                link = joint.rigid_body_constraint
                link.type, link.disable_collisions = "GENERIC", True
                link.object1, link.object2 = pair
        for collection in (self._bodies, self._joints):
            scene.collection.children.link(collection)
        # Blender builds the bodies in the first two frames, on a thread that does not wait for the
        # objects. One that moved then would start from either of its places.
        for frame in (1, 2):
            yield 0.0
            scene.frame_set(frame)

    def editing(self) -> Any:
        """A change to any body resets the cache of the context's scene, which is the user's."""
        return bpy.context.temp_override(scene=self._scene, view_layer=self._scene.view_layers[0])

    def step(self, seconds: float, substeps: int, gravity: Array) -> None:
        scene, world = self._scene, self._scene.rigidbody_world
        if (world.time_scale, world.substeps_per_frame) != (np.float32(seconds), substeps):
            world.time_scale, world.substeps_per_frame = seconds, substeps
        if scene.gravity[:] != tuple(gravity.astype(np.float32)):
            scene.gravity = gravity.tolist()
        scene.frame_set(scene.frame_current + 1)

    def poses(self) -> Array:
        """Each body's position and quaternion, in the order in which they were added."""
        bodies = self._bodies.evaluated_get(self._scene.view_layers[0].depsgraph).objects
        columns = read(bodies, "matrix_world", 16).reshape(-1, 4, 4).astype(float)
        rotations = quaternions.from_matrix(columns[:, :3, :3].swapaxes(1, 2))
        return np.hstack([columns[:, 3, :3], rotations])

    def _keep(self, data: Any) -> Any:
        self._made.append(data)
        return data


@contextmanager
def scratch_world() -> Iterator[World]:
    made: list[Any] = []
    try:
        with scratch_scene() as scene:
            yield World(scene, made)
    finally:
        bpy.data.batch_remove(made)


def place(body: Any, pose: Array) -> None:
    body.location, body.rotation_quaternion = pose[:3].tolist(), pose[3:].tolist()


def reshape(body: Any, points: Array) -> None:
    write(body.data.vertices, "co", points)
    body.data.update()
