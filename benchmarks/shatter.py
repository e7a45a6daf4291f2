"""Solid cells against cutting with bmesh, and Shatter against Bullet's own stepping."""

from __future__ import annotations

import functools
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import bmesh
import bpy
import numpy as np

from motion_addon import api
from motion_addon.blender.physics.rigid_bodies import World
from motion_addon.core.fracture.sites import scatter

from .measure import ROUNDS, Case, Ratio, median_seconds

_CELLS, _PIECES, _FRAMES = 1000, 200, 120
# A new seed for each run, since recent cuts are remembered.
_seeds = itertools.count()


def ratios() -> Iterator[Ratio]:
    cases: dict[str, Case] = {
        "bmesh, 6,000 triangles": _with_bmesh,
        "SINGLE, 6,000 triangles": functools.partial(_cells, 1),
        "SINGLE, 60,000 triangles": functools.partial(_cells, 10),
    }
    by_bmesh, small, large = median_seconds(f"{_CELLS:,} cells", cases).values()
    yield Ratio("bmesh / SINGLE", by_bmesh / small, at_least=4)
    yield Ratio("60,000 triangles / 6,000", large / small, at_most=12)

    cases = {"Rigid bodies": _rigid_bodies, "shatter": _shatter}
    bullet, shatter = median_seconds(f"{_PIECES} pieces, {_FRAMES} frames", cases).values()
    yield Ratio("shatter / stepping rigid bodies", shatter / bullet, at_most=1.3)
    shares = [_over_its_own_stepping() for _ in range(ROUNDS)]
    yield Ratio("shatter / the stepping within it", statistics.median(shares), at_most=1.3)


def _torus(multiple: int) -> Any:
    """Of 6,000 triangles times `multiple`."""
    factor = multiple**0.5
    bpy.ops.mesh.primitive_torus_add(
        major_segments=round(75 * factor), minor_segments=round(40 * factor), minor_radius=0.5
    )
    return bpy.context.object


def _cells(multiple: int) -> Callable[[], object]:
    settings: dict[str, Any] = {"pieces": "CELLS", "cells": _CELLS, "seed": next(_seeds)}
    return functools.partial(api.explode, _torus(multiple), output="SINGLE", **settings)


def _with_bmesh() -> Callable[[], object]:
    """Each cell is a copy of the mesh, cut and capped by its nearest neighbours first."""
    mesh = _torus(1).data
    points = np.array([vertex.co for vertex in mesh.vertices])
    triangles = np.array([triangle.vertices for triangle in mesh.loop_triangles])
    sites = scatter(points, triangles, _CELLS, 0, np.zeros(3), 0.0)
    whole = bmesh.new()
    whole.from_mesh(mesh)

    def cut(site: Any) -> None:
        cell: Any = whole.copy()
        distances, radius = np.linalg.norm(sites - site, axis=1), np.inf
        for count, other in enumerate(np.argsort(distances)[1:]):
            # A site more than twice as far as the cell reaches cannot cut it.
            if count > 8 and count % 4 == 0:
                radius = np.linalg.norm([vertex.co for vertex in cell.verts] - site, axis=1).max()
            if distances[other] > 2 * radius:
                break
            made = bmesh.ops.bisect_plane(
                cell,
                geom=[*cell.verts, *cell.edges, *cell.faces],
                plane_co=(site + sites[other]) / 2,
                plane_no=sites[other] - site,
                clear_outer=True,
            )
            if edges := [item for item in made["geom_cut"] if isinstance(item, bmesh.types.BMEdge)]:
                bmesh.ops.triangle_fill(cell, edges=edges, use_dissolve=True)
        cell.free()

    return lambda: list(map(cut, sites))


def _block() -> Any:
    bpy.ops.mesh.primitive_cube_add(location=(0, 0, 2))
    return bpy.context.object


def _shatter() -> Callable[[], object]:
    """The whole call, with the cut and the keys."""
    seconds = _FRAMES / 24
    return functools.partial(
        api.shatter, _block(), cells=_PIECES, seed=next(_seeds), duration=seconds
    )


def _over_its_own_stepping() -> float:
    bpy.ops.wm.read_homefile(use_empty=True)
    work, step, stepping = _shatter(), World.step, []

    def timed(*arguments: Any) -> None:
        start = time.perf_counter()
        step(*arguments)
        stepping.append(time.perf_counter() - start)

    with mock.patch.object(World, "step", timed):
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) / sum(stepping)


def _rigid_bodies() -> Callable[[], object]:
    """Such pieces in a rigid-body world with Blender's defaults. Only the stepping is timed."""
    scene: Any = bpy.context.scene
    effect = api.shatter(_block(), cells=_PIECES, duration=0.1)
    pieces: list[Any] = effect.created[1:]
    effect.to_keyframes()
    bpy.ops.mesh.primitive_plane_add(size=40)
    floor: Any = bpy.context.object
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    for piece in pieces:
        piece.animation_data_clear()
        scene.rigidbody_world.collection.objects.link(piece)
    floor.select_set(False)
    scene.frame_set(1)
    return lambda: [scene.frame_set(frame) for frame in range(2, _FRAMES + 2)]
