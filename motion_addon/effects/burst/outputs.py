"""Bring a burst's objects up to date. Existing ones are reused, with the user's changes."""

from __future__ import annotations

import functools
from typing import Any

import bpy
from bpy.types import Material, Mesh, Object

from ...blender.animation.keys import TRANSFORM_GROUP, replace_curves, transform_channels
from ...blender.data.objects import (
    collections_beside,
    delete_objects,
    dissolve_collection,
    new_object,
    objects_in_scenes,
    require_not_in_edit_mode,
)
from ...blender.data.timeline import frames_per_second
from ...blender.transaction import Transaction, delete_unused, is_generated
from ...core.burst.particles import Particles
from ...core.burst.pool import slot_tracks
from ...core.jobs import Job, subrange
from . import node_output
from .looks import particle_mesh
from .state import BurstData

# The roles of the parts, as stored in files.
SLOT = "slot"
INSTANCER = "swarm"
COLLECTION = "collection"


def particle_objects(effect: BurstData) -> list[Any]:
    return [*effect.made(SLOT), *effect.made(INSTANCER)]


def materials(effect: BurstData) -> list[Material]:
    meshes = dict.fromkeys(obj.data for obj in particle_objects(effect))
    return [material for mesh in meshes for material in mesh.materials if material]


def is_complete(effect: BurstData) -> bool:
    parts = [part.data for part in effect.parts if part.role in {SLOT, INSTANCER}]
    present = objects_in_scenes()
    is_counted = len(parts) == effect.report.get("objects")
    return is_counted and set(parts) <= present and all(map(_modifier_of, effect.made(INSTANCER)))


def update(tx: Transaction, effect: BurstData, particles: Particles) -> Job[None]:
    old = particle_objects(effect)
    old_materials = materials(effect)
    present = objects_in_scenes()
    for obj in old:
        require_not_in_edit_mode(obj)
    mesh = particle_mesh(tx, effect, float(particles.birth.min()), old_materials)
    meshes = list(dict.fromkeys(obj.data for obj in old))
    name = f"{effect.host.name} Particle"
    is_pool = effect.settings.output == "OBJECTS"
    reusable = [obj for obj in effect.made(SLOT if is_pool else INSTANCER) if obj in present]
    if is_pool:
        made = yield from _update_pool(tx, effect, particles, mesh, reusable)
    else:
        made = [_update_instancer(tx, effect, particles, mesh, reusable)]
        for collection in effect.made(COLLECTION):
            tx.on_commit(functools.partial(dissolve_collection, collection))
        effect.set_made(COLLECTION, [])
    effect.set_made(INSTANCER if is_pool else SLOT, [])
    effect.set_made(SLOT if is_pool else INSTANCER, made)
    gone = set(old) - set(made)

    def tidy() -> None:
        for obj in gone:
            obj.data = mesh
        delete_objects(gone)
        delete_unused(meshes)
        delete_unused(old_materials)
        mesh.name = name

    tx.on_commit(tidy)


def _update_pool(
    tx: Transaction,
    effect: BurstData,
    particles: Particles,
    mesh: Mesh,
    reusable: list[Object],
) -> Job[list[Object]]:
    fitting = slot_tracks(
        particles, effect.settings.particle_params, frames_per_second(effect.scene)
    )
    tracks = yield from subrange(fitting, 0.0, 0.4)
    if not effect.made(COLLECTION):
        collection = tx.new(bpy.data.collections.new(f"{effect.host.name} Particles"))
        for parent in collections_beside(effect.scene, effect.host):
            parent.children.link(collection)
        effect.set_made(COLLECTION, [collection])
    slots = reusable[: len(tracks)]
    for index, track in enumerate(tracks):
        if index == len(slots):
            name = f"{effect.host.name} Particle {index + 1}"
            slots.append(new_object(tx, name, mesh, effect.made(COLLECTION)))
        tx.set(slots[index], "data", mesh)
        tx.set(slots[index], "rotation_mode", "QUATERNION")
        keyed = transform_channels("", track, 0, TRANSFORM_GROUP, repeats=False)
        replace_curves(tx, slots[index], lambda _: False, keyed)
        yield 0.4 + 0.6 * index / len(tracks)
    return slots


def _update_instancer(
    tx: Transaction,
    effect: BurstData,
    particles: Particles,
    mesh: Mesh,
    reusable: list[Object],
) -> Object:
    host = effect.host
    node_output.add_points(mesh, particles)
    instancer: Any = next(iter(reusable), None) or new_object(
        tx, f"{host.name} Particles", mesh, collections_beside(effect.scene, host)
    )
    tx.set(instancer, "data", mesh)
    tree = node_output.new_group(
        tx, host.name, effect.settings.particle_params, frames_per_second(effect.scene)
    )
    modifier = _modifier_of(instancer)
    if modifier is None:
        modifier = instancer.modifiers.new("Burst", "NODES")
        modifier.show_group_selector = False
        tx.on_rollback(lambda: instancer.modifiers.remove(modifier))
    tx.supersede(modifier.node_group, tree)
    tx.set(modifier, "node_group", tree)
    result: Object = instancer
    return result


def _modifier_of(instancer: Any) -> Any:
    groups = (m for m in instancer.modifiers if m.type == "NODES" and m.node_group)
    return next((modifier for modifier in groups if is_generated(modifier.node_group)), None)
