"""One driven object for each piece. Copying templates is much faster than building each anew."""

from __future__ import annotations

import functools
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...blender import drivers
from ...blender.meshes import new_mesh
from ...blender.transaction import Transaction
from ...core.arrays import Array
from ...core.jobs import Job
from ...core.pieces import Flight
from .shards import Shards

PROGRESS = "progress"
PROGRESS_PATH = f'["{PROGRESS}"]'

_DRIVEN = (("location", 0), ("location", 1), ("location", 2), ("rotation_axis_angle", 0))
_LOOKS = (
    *("color", "pass_index", "is_holdout", "is_shadow_catcher", "visible_camera"),
    *("visible_diffuse", "visible_glossy", "visible_transmission", "visible_volume_scatter"),
    "visible_shadow",
)
_PIECES_PER_STEP = 64


def build_pieces(
    tx: Transaction, source: Object, owner: Object, shards: Shards, flight: Flight
) -> Job[list[Object]]:
    """The pieces, in no collection yet."""
    name = f"{source.name} Piece"
    meshes: dict[int, Any] = {}
    template = _object_template(name, source, owner)
    starts = np.cumsum(shards.sizes) - shards.sizes
    pieces = []
    try:
        for index, (start, size) in enumerate(
            zip(starts.tolist(), shards.sizes.tolist(), strict=True)
        ):
            if size not in meshes:
                meshes[size] = _mesh_template(name, size, shards)
            mesh = tx.new(meshes[size].copy())
            _fill(mesh, shards, index, slice(start, start + size))
            piece = tx.new(template.copy())
            piece.data = mesh
            _aim(piece, *_course(shards, flight, index))
            pieces.append(piece)
            if index % _PIECES_PER_STEP == 0:
                yield index / len(starts)
    finally:
        bpy.data.batch_remove([template, template.data, *meshes.values()])
    return pieces


def redirect_pieces(
    tx: Transaction, pieces: list[Any], shards: Shards, flight: Flight
) -> Job[None]:
    """New flights for the same pieces. Any that the user has deleted are None."""
    for index, piece in enumerate(pieces):
        if piece:
            curves = [drivers.find(piece, *driven) for driven in _DRIVEN]
            expressions = [curve.driver.expression if curve else "" for curve in curves]
            before = expressions, tuple(piece.location), tuple(piece.rotation_axis_angle)
            tx.on_rollback(functools.partial(_aim, piece, *before))
            _aim(piece, *_course(shards, flight, index))
        if index % _PIECES_PER_STEP == 0:
            yield index / len(pieces)


def _course(shards: Shards, flight: Flight, index: int) -> tuple[list[str], Any, Any]:
    centre, travel = shards.centres[index].tolist(), flight.travel[index].tolist()
    moves = [
        f"{drivers.number(c)}+{drivers.number(t)}*p" for c, t in zip(centre, travel, strict=True)
    ]
    spin = f"{drivers.number(flight.angle[index])}*p"
    return [*moves, spin], centre, (0.0, *flight.axis[index].tolist())


def _aim(piece: Any, expressions: list[str], location: Any, rotation: Any) -> None:
    piece.location, piece.rotation_axis_angle = location, rotation
    for driven, expression in zip(_DRIVEN, expressions, strict=True):
        if curve := drivers.find(piece, *driven):
            drivers.set_expression(curve, expression)


def _object_template(name: str, source: Object, owner: Object) -> Any:
    template = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    template.parent, template.rotation_mode = owner, "AXIS_ANGLE"
    for look in _LOOKS:
        setattr(template, look, getattr(source, look))
    for path, index in _DRIVEN:
        drivers.drive(template, path, index, "p", p=drivers.Property(owner, PROGRESS_PATH))
    return template


def _mesh_template(name: str, size: int, shards: Shards) -> Any:
    mesh: Any = new_mesh(name, np.zeros((size, 3)), np.array([size]), np.arange(size))
    # Edge i is the one that leaves corner i, so that edge attributes line up.
    ring = np.arange(size, dtype=np.int32)
    mesh.edges.foreach_set("vertices", np.column_stack([ring, np.roll(ring, -1)]).ravel())
    mesh.loops.foreach_set("edge_index", ring)
    for attribute in shards.attributes:
        mesh.attributes.new(attribute.name, attribute.data_type, attribute.domain)
    names = shards.active_names
    if names["uv"] in mesh.uv_layers:
        mesh.uv_layers.active = mesh.uv_layers[names["uv"]]
    if names["render_uv"] in mesh.uv_layers:
        mesh.uv_layers[names["render_uv"]].active_render = True
    mesh.attributes.active_color_name = names["color"]
    mesh.attributes.default_color_name = names["render_color"]
    mesh.use_auto_texspace = False
    mesh.texspace_size = shards.texture_space[1]
    return mesh


def _fill(mesh: Any, shards: Shards, index: int, corners: slice) -> None:
    centre = shards.centres[index]
    positions = shards.corner_positions[corners] - centre
    mesh.vertices.foreach_set("co", positions.astype(np.float32).ravel())
    for attribute in shards.attributes:
        own = slice(index, index + 1) if attribute.domain == "FACE" else corners
        attribute.write(mesh, shards.elements[attribute.domain][own])
    # Generated texture coordinates then run on across the pieces.
    mesh.texspace_location = shards.texture_space[0] - centre
    if material := shards.materials[index]:
        mesh.materials.append(material)
    normals: Array = shards.corner_normals[corners]
    smooth = bool(np.abs(normals - shards.normals[index]).max() > 1e-4)
    mesh.polygons[0].use_smooth = smooth
    mesh.update()
    if smooth:
        mesh.normals_split_custom_set(normals.tolist())
