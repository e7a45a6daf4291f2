"""A mesh's vertex positions, shape keys and vertex weights, as arrays."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ...core.geometry.vectors import Array
from ..data.bulk import read, write
from ..transaction import Transaction


class GroupWeights(NamedTuple):
    """The members of one vertex group."""

    vertices: Array
    weights: Array

    def dense(self, vertex_count: int) -> Array:
        values = np.zeros(vertex_count, dtype=np.float32)
        values[self.vertices] = self.weights
        return values

    @classmethod
    def from_dense(cls, values: Array) -> GroupWeights:
        vertices = np.flatnonzero(values > 0)
        return cls(vertices, values[vertices])


def read_groups(obj: Any) -> dict[str, GroupWeights]:
    """By name, in the order of the groups. Blender has no bulk access to weights."""
    vertices: list[list[int]] = [[] for _ in obj.vertex_groups]
    weights: list[list[float]] = [[] for _ in obj.vertex_groups]
    for index, vertex in enumerate(obj.data.vertices):
        for entry in vertex.groups:
            if entry.group < len(vertices):
                vertices[entry.group].append(index)
                weights[entry.group].append(entry.weight)
    return {
        group.name: GroupWeights(np.array(members, dtype=int), np.array(values, dtype=np.float32))
        for group, members, values in zip(obj.vertex_groups, vertices, weights, strict=True)
    }


def write_groups(obj: Any, groups: dict[str, GroupWeights]) -> None:
    """Replace all the vertex groups. Those whose names stay keep their locks."""
    locked = {group.name for group in obj.vertex_groups if group.lock_weight}
    active = obj.vertex_groups.active.name if obj.vertex_groups.active else ""
    obj.vertex_groups.clear()
    for name, (vertices, weights) in groups.items():
        group = obj.vertex_groups.new(name=name)
        group.lock_weight = name in locked
        # One call adds any number of vertices, but with a single weight.
        order = np.argsort(weights, kind="stable")
        values, starts = np.unique(weights[order], return_index=True)
        for value, members in zip(values, np.split(vertices[order], starts[1:]), strict=False):
            group.add(members.tolist(), float(value), "REPLACE")
    if active in groups:
        obj.vertex_groups.active_index = obj.vertex_groups[active].index


@contextmanager
def groups_renamed(tx: Transaction, obj: Any, renames: dict[str, str]) -> Iterator[None]:
    """Make modifiers and shape keys follow vertex groups that are renamed inside this block.

    Blender only accepts the name of a group that exists, so a rollback sets them last too.
    """

    def fields() -> Iterator[tuple[Any, str, str]]:
        keys = obj.data.shape_keys
        for struct in (*obj.modifiers, *(keys.key_blocks if keys else ())):
            for prop in struct.bl_rna.properties:
                if prop.type == "STRING" and "vertex_group" in prop.identifier:
                    yield struct, prop.identifier, getattr(struct, prop.identifier)

    for struct, field, name in fields():
        if name in renames:
            tx.on_rollback(functools.partial(setattr, struct, field, name))
    yield
    for struct, field, name in fields():
        if name in renames:
            setattr(struct, field, renames[name])


def point_lists(mesh: Any) -> list[Any]:
    """The vertices, and then the points of each shape key. All of their items have `co`."""
    blocks = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    return [mesh.vertices, *(block.data for block in blocks)]


def move_points(tx: Transaction, mesh: Any, moved: Callable[[Array], Array]) -> None:
    """Apply a function to the positions of the vertices, and to those of each shape key."""

    def write_all(positions: list[Array]) -> None:
        for points, values in zip(point_lists(mesh), positions, strict=True):
            write(points, "co", values)
        mesh.update()

    old = [read(points, "co", 3) for points in point_lists(mesh)]
    tx.on_rollback(lambda: write_all(old))
    write_all([moved(positions) for positions in old])
