"""All the pieces of a source as one mesh, with a Geometry Nodes group that moves them."""

from __future__ import annotations

import functools
from dataclasses import dataclass, fields
from types import SimpleNamespace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...blender import compat
from ...blender.animation import drivers
from ...blender.data.bulk import read, write
from ...blender.data.materials import coordinates_used
from ...blender.data.nodes import Graph, Wire
from ...blender.evaluation.seal import Seal
from ...blender.geometry.meshes import attributes
from ...blender.transaction import Transaction, is_generated
from ...core.explode.piece_motion import Sliders, Style, piece_state
from ...core.explode.trajectories import Flight
from ...core.geometry.vectors import Array
from ...framework.pieces.mesh_edits import (
    REST_KEY,
    Built,
    Edits,
    displacement,
    landmarks,
    positions_of,
)
from ...framework.pieces.piece_meshes import MeshBuilder, has_fold
from ...framework.pieces.source_mesh import OWN_PREFIX, CutMesh
from . import sliders
from .flights import local_up
from .object_output import Plan

DRIVER_COUNT = len(sliders.VARIABLES) + 1
"""How many drivers a bake puts on the object."""

# This pointer also makes Blender's Delete only unlink the owner, so the pieces go on flying.
_GROUP_OWNER = "motion_owner"
_GROUP_SIZE = "motion_size"
_IS_DUPLICATE = "Is Duplicate"
_VECTORS = "centre", "course", "axis"
_FACE = f"{OWN_PREFIX}_face"
# As a fraction of the mesh's size.
_TEXTURE_SHIFT = 2e-3


@dataclass(frozen=True)
class Group:
    tree: Any
    identifiers: dict[str, str]
    attributes: list[str]
    """The fields of a `Flight` that it reads."""


def stretch_for(cut: CutMesh, builder: MeshBuilder) -> Array:
    """The scale of the mesh's object.

    The source's own keeps Object coordinates, but an uneven one would bend smooth normals as their
    pieces turn.
    """
    is_even = np.ptp(cut.scale) < 1e-5 * cut.scale.max()
    keeps = is_even or builder.is_flat_shaded or "Object" in coordinates_used(builder.materials)
    return cut.scale if keeps else np.ones(3)


def new_group(tx: Transaction, host: Object, style: Style, *, has_rest: bool) -> Group:
    """The motion is worked out once for each face, and its vertices only take the result."""
    graph = Graph(tx, host.name)
    graph.tree[_GROUP_OWNER] = host
    is_duplicate = graph.input(_IS_DUPLICATE, "Float", hide_in_modifier=True)
    values = Sliders(*(_slider(graph, host, letter, is_duplicate) for letter in sliders.VARIABLES))
    hidden = {"hide_in_modifier": True}
    up, stretch = (graph.input(label, "Vector", **hidden) for label in ("Up", "Stretch"))
    piece = SimpleNamespace()
    for field in fields(Flight):
        kind = "FLOAT_VECTOR" if field.name in _VECTORS else "FLOAT"
        setattr(piece, field.name, graph.attribute(f"{OWN_PREFIX}_{field.name}", kind))
    now = piece_state(style, values, piece, graph)
    travel, fall, angle, size = (graph.keep(*named) for named in now._asdict().items())
    rotation = graph.add("FunctionNodeAxisAngleToRotation", {}, piece.axis, angle)
    pivot = graph.add("FunctionNodeRotateVector", {}, piece.centre, rotation) * size
    place = graph.keep("place", piece.centre + piece.course * travel - up * fall)
    face, position = graph.attribute(_FACE, "INT"), graph.add("GeometryNodeInputPosition", {})

    def of_its_piece(value: Wire, kind: str) -> Wire:
        by_face = {"domain": "FACE", "data_type": kind}
        return graph.add("GeometryNodeFieldAtIndex", by_face, Index=face, Value=value)

    # On 4.2, handing on one matrix instead would take three times as long.
    turn, shift = of_its_piece(rotation, "QUATERNION"), of_its_piece(place - pivot, "FLOAT_VECTOR")
    turned = graph.add("FunctionNodeRotateVector", {}, position * stretch, turn)
    flown = (turned * (of_its_piece(size, "FLOAT") if style.shrink else 1) + shift) / stretch
    some = {"Selection": graph.call("GREATER_THAN", face, -1)} if has_rest else {}
    moved = graph.add("GeometryNodeSetPosition", {}, graph.geometry, Position=flown, **some)
    is_shifted = _is_texture_pass(graph, position)
    tree = graph.finish(
        graph.add(
            "GeometryNodeSwitch", {"input_type": "GEOMETRY"}, is_shifted, moved, graph.geometry
        )
    )
    for curve in drivers.all_on(tree):
        # The group has dropped the nodes of any slider that this style does not use.
        if not _resolves(tree, curve.data_path):
            drivers.remove(tree, curve)
    tree[_GROUP_SIZE] = _size(tree)
    read_names = {n.inputs[0].default_value for n in tree.nodes if n.type == "INPUT_ATTRIBUTE"}
    used = [f.name for f in fields(Flight) if f"{OWN_PREFIX}_{f.name}" in read_names]
    return Group(tree, graph.identifiers, used)


def build_mesh(tx: Transaction, obj: Any, plan: Plan, group: Group, host: Object) -> bool:
    """Give a mesh object these pieces, and a modifier that comes before any of the user's.

    Returns whether that drops the user's changes to the mesh's shape.
    """
    cut, builder, flight = plan
    span, origin = builder.span(0, cut.fragments.count), np.zeros(3)
    stretch = stretch_for(cut, builder)
    old, edits = obj.data, Edits.on(obj)
    is_reshaped = edits.is_reshaped and not _is_only_transformed(old, stretch)
    mesh = tx.new(builder.blank(obj.name, span))
    builder.fill(mesh, span, origin, stretch, all_slots=True)
    _write_flights(mesh, cut, flight, group.attributes)
    tx.replace_data(obj, mesh)
    tx.set(obj, "scale", stretch.tolist())
    marker, shift = _shift_texture_space(obj)
    builder.add_fold(obj, span, origin, stretch, sliders.variable(host, "p"))
    edits.carry_all(obj, origin)
    modifier = _new_modifier(tx, obj, group)
    constants = {"Up": local_up(cut), "Stretch": stretch, "Marker": marker, "Shift": shift}
    for label, value in constants.items():
        compat.set_node_input(modifier, group.identifiers[label], np.asarray(value).tolist())
    for letter, slider in sliders.VARIABLES.items():
        path = compat.node_input_path(modifier, group.identifiers[_label(slider)])
        drivers.drive(obj, path, -1, letter, **{letter: sliders.variable(host, letter)})
    _drive_is_duplicate(obj, modifier, group, host)
    obj.update_tag()
    return is_reshaped


def is_intact(obj: Any, host: Object) -> bool:
    modifier = _modifier_on(obj)
    if modifier is None:
        return False
    if modifier.node_group.get(_GROUP_OWNER) == host:
        return True
    # A duplicate depends on its modifier's drivers, which another Blender may not resolve.
    return all(_resolves(obj, curve.data_path) for curve in _drivers_of(obj, modifier))


def is_taken_over(obj: Any) -> bool:
    """Whether the user has converted or unparented it. Deleting the modifier is only damage."""
    is_converted = obj.type != "MESH" or not (_modifier_on(obj) or obj.data.shape_keys)
    return is_converted or not obj.parent


def seal_object(obj: Any, seal: Seal) -> None:
    modifier = _modifier_on(obj)
    if modifier is None:
        return
    mesh, tree = obj.data, modifier.node_group
    seal.values(obj, "scale")
    seal.values(modifier, "show_viewport", "show_render")
    seal.add(modifier == obj.modifiers[0], _size(tree), has_fold(mesh))
    seal.drivers(tree)
    # The paths of a modifier's inputs differ between Blender versions, so they are left out.
    seal.add([(curve.mute, curve.driver.expression) for curve in _drivers_of(obj, modifier)])
    seal.add(len(mesh.polygons), positions_of(mesh))
    for attribute in sorted(attributes(mesh, OWN_PREFIX), key=lambda own: own.name):
        seal.add(attribute.name, attribute.values)
    if mesh.shape_keys and (rest := mesh.shape_keys.key_blocks.get(REST_KEY)):
        seal.values(rest, "value", "mute")
        seal.add(read(rest.points, "co", 3))


def has_edited_nodes(obj: Any) -> bool:
    modifier = _modifier_on(obj)
    built = modifier and modifier.node_group.get(_GROUP_SIZE)
    return bool(built) and list(built) != _size(modifier.node_group)


def _size(tree: Any) -> list[int]:
    return [len(tree.nodes), len(tree.links)]


def _is_only_transformed(mesh: Any, stretch: Array) -> bool:
    """Whether the mesh's change is that of Apply Transforms, which loses no work."""
    built = Built.on(mesh)
    if not built or built.vertex_count != len(mesh.vertices):
        return False
    now = landmarks(positions_of(mesh))
    is_scaled = now != built.landmarks and np.allclose(now, np.array(built.landmarks) * stretch)
    return is_scaled or displacement(mesh, shrinks=True) is not None


def _slider(graph: Graph, host: Object, letter: str, is_duplicate: Wire) -> Wire:
    """A slider's value, from a driver inside the group or from the modifier's input.

    The data path of a modifier's input changed in Blender 5, and earlier versions cannot follow the
    new one. The drivers in the group work in all versions. But a duplicate shares the group, so it
    needs its own modifier's drivers, which Blender points at its own owner.
    """
    name = sliders.VARIABLES[letter]
    own = graph.keep(name, graph.add("ShaderNodeValue", {}))
    drivers.drive(
        own.socket, "default_value", -1, letter, **{letter: sliders.variable(host, letter)}
    )
    given = graph.input(_label(name), "Float")
    return graph.add("GeometryNodeSwitch", {"input_type": "FLOAT"}, is_duplicate, own, given)


def _drive_is_duplicate(obj: Object, modifier: Any, group: Group, host: Object) -> None:
    """It is 1 once the object's owner is no longer the one that the group reads."""
    curve: Any = drivers.drive(
        obj,
        compat.node_input_path(modifier, group.identifiers[_IS_DUPLICATE]),
        -1,
        "own != shared",
        own=drivers.Property(host, "original.session_uid"),
        shared=drivers.Property(group.tree, f'["{_GROUP_OWNER}"].original.session_uid'),
    )
    curve.driver.variables["shared"].targets[0].use_fallback_value = True


def _modifier_on(obj: Any) -> Any:
    return next(filter(is_ours, obj.modifiers), None)


def _drivers_of(obj: Object, modifier: Any) -> list[Any]:
    prefix = modifier.path_from_id()
    return [curve for curve in drivers.all_on(obj) if curve.data_path.startswith(prefix)]


def _resolves(data: Any, path: str) -> bool:
    try:
        data.path_resolve(path)
    except ValueError:
        return False
    return True


def _label(slider: str) -> str:
    return slider.replace("_", " ").title()


def _is_texture_pass(graph: Graph, position: Wire) -> Wire:
    """For Generated coordinates, Blender runs the group again on the basis shape key.

    They only stay on the pieces if nothing moves then. A slight shift of that key tells it apart.
    """
    marker, shift = (graph.input(n, "Float", hide_in_modifier=True) for n in ("Marker", "Shift"))
    x = graph.add("ShaderNodeSeparateXYZ", {}, position)
    first = graph.add("GeometryNodeSampleIndex", {"data_type": "FLOAT"}, graph.geometry, x)
    result: Wire = graph.keep("is_texture_pass", graph.call("COMPARE", first, marker, shift / 2))
    return result


def _shift_texture_space(obj: Any) -> tuple[float, float]:
    """Returns the first vertex's X in the basis, and its shift."""
    mesh = obj.data
    positions = read(mesh.attributes["position"].data, "vector", 3)
    shift = max(
        _TEXTURE_SHIFT * float(np.ptp(positions)), 1e-5 * float(np.abs(positions).max()), 1e-4
    )
    shifted = positions + np.array([shift, 0.0, 0.0], dtype=np.float32)
    obj.shape_key_add(name="Texture Space")
    obj.shape_key_add(name=REST_KEY, from_mix=False).value = 1.0
    write(mesh.attributes["position"].data, "vector", shifted)
    write(mesh.shape_keys.reference_key.points, "co", shifted)
    mesh.texspace_location.x += shift
    if built := Built.on(mesh):
        built.with_positions(shifted).store(mesh)
    return float(shifted[0, 0]), shift


def _write_flights(mesh: Any, cut: CutMesh, flight: Flight, names: list[str]) -> None:
    fragments = cut.fragments
    piece = np.minimum(fragments.tagged.piece, cut.flying_count)
    for name in names:
        values, is_vector = getattr(flight, name), name in _VECTORS
        kind, field = ("FLOAT_VECTOR", "vector") if is_vector else ("FLOAT", "value")
        padded = np.concatenate([values, np.zeros((1, *values.shape[1:]))], dtype=np.float32)
        write(mesh.attributes.new(f"{OWN_PREFIX}_{name}", kind, "FACE").data, field, padded[piece])
    faces = fragments.bounds["FACE"][:-1].astype(np.int32)
    faces[cut.flying_count :] = -1
    write(
        mesh.attributes.new(_FACE, "INT", "POINT").data,
        "value",
        faces[fragments.vertex_pieces()],
        np.int32,
    )


def _new_modifier(tx: Transaction, obj: Any, group: Group) -> Any:
    """The old one only goes once the bake has succeeded."""
    outdated = [m for m in obj.modifiers if is_ours(m)]
    modifier = obj.modifiers.new("Explode", "NODES")
    tx.on_rollback(lambda: _remove(obj, modifier))
    # Deleting a modifier leaves its drivers behind.
    for curve in _drivers_of(obj, modifier):
        drivers.remove(obj, curve)
    for old in outdated:
        tx.set(old, "show_viewport", False)
        tx.on_commit(functools.partial(_retire, obj, old, modifier))
    modifier.node_group, modifier.show_group_selector = group.tree, False
    obj.modifiers.move(len(obj.modifiers) - 1, 0)
    return modifier


def is_ours(modifier: Any) -> bool:
    return bool(
        modifier.type == "NODES" and modifier.node_group and is_generated(modifier.node_group)
    )


def _retire(obj: Any, old: Any, new: Any) -> None:
    name, tree = old.name, old.node_group
    tree_name = tree.name
    _remove(obj, old)
    new.name = name
    if not tree.users:
        bpy.data.node_groups.remove(tree)
        new.node_group.name = tree_name


def _remove(obj: Any, modifier: Any) -> None:
    for curve in _drivers_of(obj, modifier):
        drivers.remove(obj, curve)
    obj.modifiers.remove(modifier)
