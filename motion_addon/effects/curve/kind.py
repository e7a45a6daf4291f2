"""The curve effect."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeAlias

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...blender.data.bulk import read
from ...blender.data.objects import (
    collections_beside,
    evaluate,
    finite_world_matrix,
    new_empty,
    new_object,
    world_matrix,
)
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.transaction import Transaction, mark_generated
from ...core.animation.transforms import transform_points
from ...core.bezier import Spline, even_tangents
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...framework.base import INPUT, EffectData, Kind, NoState
from ...framework.declarations.specs import as_position, object_of
from ...framework.protocols import TranslatesSettings
from ...framework.storage import record
from . import point_drivers
from .settings import CurveSettings
from .to_keyframes import key_points

_RESOLUTION = 32

CurveData: TypeAlias = EffectData[CurveSettings, NoState]


class Curve(Kind[CurveSettings, NoState], TranslatesSettings[CurveSettings, NoState]):
    name = "CURVE"
    icon = "CURVE_BEZCURVE"
    settings_type = CurveSettings

    def new_host(self, tx: Transaction, scene: Scene, settings: CurveSettings) -> Object:
        curve = mark_generated(tx.new(bpy.data.curves.new("Curve", "CURVE")))
        curve.dimensions = "3D"
        curve.resolution_u = _RESOLUTION
        # With a path, the curve's children would ride along it.
        curve.use_path = False
        neighbour = next(filter(None, map(object_of, settings.points)), None)
        return new_object(tx, "Curve", curve, collections_beside(scene, neighbour))

    def trace(self, effect: CurveData) -> Trace:
        # The drivers follow the points, so nothing in the scene is baked in.
        trace = Trace(effect.scene)
        trace.add([link[1] for link in effect.settings.points if isinstance(link, tuple)])
        return trace

    def bake(self, tx: Transaction, effect: CurveData) -> Job[None]:
        host: Any = effect.host
        if any(object_of(link) == host for link in effect.settings.points):
            raise MotionError("A curve cannot be one of its own points. Choose another object.")
        matrix = finite_world_matrix(host)
        world = _world_points(effect.settings, matrix)
        if not np.isfinite(world).all():
            raise MotionError("A point's position is not a finite number. Check its transform.")
        if len(effect.settings.tangents) != len(world):
            # Only Hermite curves use tangents. These are ready in case the user switches to one.
            tangents = _transformed_tangents(
                effect.settings, even_tangents(world), np.linalg.pinv(matrix)
            )
            effect.settings = replace(effect.settings, tangents=tangents)
        if effect.settings.controls:
            _make_controls(tx, effect, world, matrix)
        settings = effect.settings
        inverse = np.linalg.pinv(matrix)
        local = transform_points(inverse, world)
        local_tangents = np.array(settings.tangents)
        for index, link in enumerate(settings.points):
            if object_of(link):
                local_tangents[index] = inverse[:3, :3] @ local_tangents[index]
            else:
                local[index] = link
        yield 0.5
        curve: Any = tx.new(host.data.copy())
        point_drivers.clear(curve)
        _write_spline(mark_generated(curve), settings.spline(local, local_tangents))
        if settings.follows_objects:
            point_drivers.DriverBuilder(host, curve, settings).build(local)
        tx.replace_data(host, curve)

    def is_intact(self, effect: CurveData) -> bool:
        objects = list(filter(None, map(object_of, effect.settings.points)))
        curve: Any = effect.host.data
        # A linked duplicate would show its original's points in the wrong space.
        shared = bool(objects) and point_drivers.space_object(curve) != effect.host
        return bool(curve.splines) and point_drivers.followed(curve) == objects and not shared

    def outputs(self, effect: CurveData) -> set[tuple[ID, Aspect]]:
        return {(effect.host, "geometry")}

    def to_keyframes(self, tx: Transaction, effect: CurveData) -> Job[None]:
        yield from key_points(tx, effect.scene, effect.host)
        tx.on_commit(lambda: record.erase(effect.host))

    def public_settings(self, effect: CurveData) -> CurveSettings:
        evaluate(effect.scene)
        return _transformed(effect.settings, finite_world_matrix(effect.host))

    def stored_changes(self, effect: CurveData, changes: dict[str, Any]) -> dict[str, Any]:
        if not changes.keys() & {"points", "tangents"}:
            return changes
        matrix = finite_world_matrix(effect.host)
        if np.linalg.matrix_rank(matrix) < 4:
            raise MotionError(f'"{effect.host.name}" has a scale of 0. Give it some size first.')
        public = replace(self.public_settings(effect), **changes)
        stored = _transformed(public, np.linalg.inv(matrix))
        return {**changes, "points": stored.points, "tangents": stored.tangents}


def _world_points(settings: Any, matrix: Array) -> Array:
    return np.array(
        [
            world_matrix(link)[:3, 3]
            if object_of(link)
            else transform_points(matrix, np.array(link))
            for link in settings.points
        ]
    )


def _transformed_tangents(settings: CurveSettings, tangents: Any, matrix: Array) -> tuple[Any, ...]:
    """Transform the tangents of plain positions. Those of objects stay in world space."""
    return tuple(
        as_position(tangent if object_of(link) else matrix[:3, :3] @ tangent)
        for link, tangent in zip(settings.points, tangents, strict=True)
    )


def _transformed(settings: CurveSettings, matrix: Array) -> CurveSettings:
    points = tuple(
        link
        if link is None or object_of(link)
        else as_position(transform_points(matrix, np.array(link)))
        for link in settings.points
    )
    paired = len(settings.tangents) == len(points)
    tangents = (
        _transformed_tangents(settings, settings.tangents, matrix) if paired else settings.tangents
    )
    return replace(settings, points=points, tangents=tangents)


def _make_controls(tx: Transaction, effect: CurveData, world: Array, matrix: Array) -> None:
    collections = collections_beside(effect.scene, effect.host)
    size = float(np.ptp(world, axis=0).max()) / 30 or 0.1
    public = _transformed(effect.settings, matrix)
    points = list(public.points)
    made = []
    for index, link in enumerate(points):
        if object_of(link) is None:
            empty = new_empty(
                tx, f"{effect.host.name} Point {index + 1}", collections, "SPHERE", size
            )
            empty.location = world[index].tolist()
            points[index] = empty
            made.append(empty)
    effect.set_made(INPUT, [*effect.made(INPUT), *made])
    effect.settings = replace(public, points=tuple(points))


def _write_spline(curve: Any, spline: Spline) -> None:
    """Write the curve's first spline, keeping the tilt and radius that the user gave its points."""
    count = len(spline.knots)
    old = curve.splines[0] if curve.splines else None
    if old is None or len(old.bezier_points) != count:
        kept = {name: read(old.bezier_points, name) for name in ("tilt", "radius")} if old else {}
        look = {name: getattr(old, name) for name in ("resolution_u", "material_index") if old}
        curve.splines.clear()
        fresh = curve.splines.new("BEZIER")
        fresh.bezier_points.add(count - 1)
        for name, value in look.items():
            setattr(fresh, name, value)
        for name, values in kept.items():
            if len(values):
                spread = np.interp(np.linspace(0, 1, count), np.linspace(0, 1, len(values)), values)
                fresh.bezier_points.foreach_set(name, spread.astype(np.float32))
    curve.splines[0].use_cyclic_u = spline.cyclic
    points = curve.splines[0].bezier_points
    for name in ("handle_left_type", "handle_right_type"):
        points.foreach_set(name, np.zeros(count, dtype=np.int32))
    arrays = {"co": spline.knots, "handle_left": spline.left, "handle_right": spline.right}
    for name, values in arrays.items():
        points.foreach_set(name, values.astype(np.float32).ravel())
