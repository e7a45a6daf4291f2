"""The materials of a particle's mesh: the look's own, the bake's, and those that the user chose."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Material

from ...blender import compat
from ...blender.data.materials import new_material, shader_of
from ...blender.transaction import Transaction, is_generated, mark_generated

_LOOK = "motion_look"
# By slot index, what the bake put there: a material, or the name of a look for the look's own.
_BASELINE = "motion_materials"
# The colour and the emission strength of each look's material.
_COLOURS = {
    "SPARK": ((1.0, 0.42, 0.06), 4.0),
    "CONFETTI": ((0.9, 0.06, 0.1), 0.0),
    "RING": ((0.5, 0.8, 1.0), 2.0),
}
# The inputs by which a tuned material is known. The defaults of others vary with Blender's version.
_TUNED_INPUTS = (
    "Base Color",
    "Metallic",
    "Roughness",
    "Alpha",
    "Emission Color",
    "Emission Strength",
)


def look_material(tx: Transaction, look: str, old_materials: Sequence[Material]) -> Material:
    """An old material of the same look is reused, with the user's changes."""
    old = next((material for material in old_materials if _look_of(material) == look), None)
    return old or tx.new(_new_look_material(look))


def set_baseline(mesh: Any) -> None:
    mesh[_BASELINE] = {str(i): _look_of(m) or m or "" for i, m in enumerate(mesh.materials)}


def has_same_baseline(old: Any, fresh: Any) -> bool:
    return _BASELINE in old and _baseline(old) == _baseline(fresh)


def has_choices(mesh: Any) -> bool:
    """Whether the user has changed its materials."""
    return _BASELINE in mesh and [_look_of(m) or m or "" for m in mesh.materials] != _baseline(mesh)


def merged(tx: Transaction, old: Any, fresh: Any, *, overrides: bool) -> list[Material | None]:
    """The materials of `fresh`, except in the slots of `old` that the user has filled.

    If it `overrides`, its first material has been asked for, and wins when it is a new choice.
    """
    if has_same_baseline(old, fresh):
        return list(old.materials)
    # A mesh from format 1 has no baseline, so only a look's own material is surely the bake's.
    baseline = _baseline(old) if _BASELINE in old else [_look_of(m) for m in old.materials]
    materials: list[Material | None] = list(fresh.materials)
    for index, (material, baked) in enumerate(itertools.zip_longest(old.materials, baseline)):
        if index == len(old.materials):
            break
        is_chosen = (_look_of(material) or material or "") != baked
        if is_chosen and not (overrides and index == 0):
            materials += [None] * (index + 1 - len(materials))
            materials[index] = material
    for material in set(old.materials) - set(materials):
        if _look_of(material) and _is_tuned(material):
            tx.discard(f'your changes to the material "{material.name}"')
    return materials


def assign(mesh: Any, materials: Sequence[Material | None]) -> None:
    """Clearing the slots instead would reset every face's material index."""
    while len(mesh.materials) > len(materials):
        mesh.materials.pop()
    while len(mesh.materials) < len(materials):
        mesh.materials.append(None)
    for index, material in enumerate(materials):
        mesh.materials[index] = material


def linked_to(obj: Any) -> dict[int, Material | None]:
    """By slot index, the materials that are linked to the object and not to its mesh."""
    return {i: slot.material for i, slot in enumerate(obj.material_slots) if slot.link == "OBJECT"}


def link_to(obj: Any, materials: dict[int, Material | None]) -> None:
    for index, material in materials.items():
        if index < len(obj.material_slots):
            obj.material_slots[index].link = "OBJECT"
            obj.material_slots[index].material = material


def _baseline(mesh: Any) -> list[Any]:
    stored = mesh[_BASELINE]
    return [stored.get(str(index)) for index in range(len(stored))]


def _look_of(material: Any) -> str:
    return str(material.get(_LOOK, "")) if material and is_generated(material) else ""


def _new_look_material(look: str) -> Material:
    colour, emission = _COLOURS[look]
    material = mark_generated(new_material(look.title(), colour))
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


def _is_tuned(material: Any) -> bool:
    """Whether a look's material differs from a new one."""
    new = _new_look_material(_look_of(material))
    try:
        return _tuning(material) != _tuning(new)
    finally:
        bpy.data.materials.remove(new)


def _tuning(material: Any) -> list[Any]:
    tree = compat.shader_nodes(material)
    inputs = [
        s
        for node in tree.nodes
        for s in node.inputs
        if s.name in _TUNED_INPUTS or node.type == "HUE_SAT"
    ]
    values = sorted(np.ravel(socket.default_value).tolist() for socket in inputs)
    return [len(tree.nodes), len(tree.links), bool(tree.animation_data), values]
