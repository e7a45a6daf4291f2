"""Bring a burst's objects up to date. Existing ones are reused, with the user's changes."""

from __future__ import annotations

import functools
from collections import Counter
from typing import Any

import bpy
from bpy.types import Material, Mesh, Object

from ...blender.animation.keys import TRANSFORM_GROUP, replace_curves, transform_channels
from ...blender.data import appearance
from ...blender.data.appearance import Appearance
from ...blender.data.objects import (
    collections_beside,
    delete_objects,
    dissolve_collection,
    new_object,
    objects_in_scenes,
    require_not_in_edit_mode,
)
from ...blender.data.timeline import frames_per_second
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction, delete_unused, exists
from ...core.burst.particles import Particles
from ...core.burst.pool import slot_tracks
from ...core.jobs import Job, subrange
from ...framework.results import marks
from . import looks, material_slots, node_output, particle_mesh
from .retirement import BAKED_PATHS, retire
from .state import BurstData

# The roles of the parts, as stored in files.
SLOT = "slot"
INSTANCER = "swarm"
COLLECTION = "collection"


def particle_objects(effect: BurstData) -> list[Any]:
    """Without any that the user has converted to another type."""
    return [obj for obj in (*effect.made(SLOT), *effect.made(INSTANCER)) if obj.type == "MESH"]


def meshes(effect: BurstData) -> list[Any]:
    """The meshes that the bake made, the most used first."""
    uses = Counter(obj.data for obj in particle_objects(effect))
    return [mesh for mesh, _ in uses.most_common() if particle_mesh.is_baked(mesh)]


def materials(effect: BurstData) -> list[Material]:
    return [material for mesh in meshes(effect) for material in mesh.materials if material]


def is_complete(effect: BurstData) -> bool:
    parts = [part.data for part in effect.parts if part.role in {SLOT, INSTANCER}]
    return (
        len(parts) == len(particle_objects(effect)) == effect.report.get("objects")
        and set(parts) <= objects_in_scenes()
        and all(map(node_output.modifier_of, effect.made(INSTANCER)))
    )


def seal_objects(effect: BurstData, seal: Seal) -> None:
    for slot in effect.made(SLOT):
        if slot.type == "MESH":
            seal.keys(slot, BAKED_PATHS.__contains__)
            seal.add(slot.rotation_mode)
    for instancer in effect.made(INSTANCER):
        seal.add(particle_mesh.is_baked(instancer.data))
        if modifier := node_output.modifier_of(instancer):
            node_output.seal_group(modifier.node_group, seal)
    # A copy of the mesh for one particle is no damage, so each distinct shape counts once.
    seal.add(sorted(set(map(particle_mesh.geometry_checksum, meshes(effect)))))


def update(tx: Transaction, effect: BurstData, particles: Particles) -> Job[None]:
    for obj in particle_objects(effect):
        require_not_in_edit_mode(obj)
    old_materials = materials(effect)
    is_pool = effect.settings.output == "OBJECTS"
    role = SLOT if is_pool else INSTANCER
    present = objects_in_scenes()
    reusable = _reusable(tx, effect, present)
    old = particle_objects(effect)
    fresh, wanted = looks.new_mesh(tx, effect, float(particles.birth.min()), old_materials)
    if not is_pool:
        node_output.add_points(fresh, particles)
    supply = _MeshSupply(tx, effect, fresh)
    if is_pool:
        made = yield from _update_pool(tx, effect, particles, supply, reusable[role])
    else:
        made = [_update_instancer(tx, effect, supply, next(iter(reusable[role]), None))]
        for collection in effect.made(COLLECTION):
            tx.on_commit(functools.partial(dissolve_collection, collection))
        effect.set_made(COLLECTION, [])
    effect.set_made(INSTANCER if is_pool else SLOT, [])
    effect.set_made(role, made)
    _update_appearance(tx, effect, made, set(old), wanted)
    kept = set(made)
    gone = [obj for obj in old if obj not in kept]
    retire(tx, effect.host, [obj for obj in gone if obj in present], made, set(supply.successors))

    def tidy() -> None:
        left_over = {obj.data for obj in gone} - supply.successors.keys()
        for obj in gone:
            obj.data = made[0].data
        delete_objects(gone)
        new_materials = fresh.materials[:]
        delete_unused([fresh, *left_over])
        supply.retire_old_meshes()
        delete_unused([*old_materials, *new_materials])

    tx.on_commit(tidy)


class _MeshSupply:
    """Gives each object the up-to-date version of the mesh that it has."""

    def __init__(self, tx: Transaction, effect: BurstData, fresh: Mesh) -> None:
        self._tx = tx
        self._fresh = fresh
        self._overrides = effect.settings.material is not None
        self._commonest = next(iter(meshes(effect)), None)
        # A new object gets the object-linked materials that all the old ones have.
        linked = [set(material_slots.linked_to(obj).items()) for obj in particle_objects(effect)]
        self._shared_links = dict(set.intersection(*linked)) if linked else {}
        self._slots_in_use = max((index + 1 for own in linked for index, _ in own), default=0)
        self.successors: dict[Any, Any] = {}
        material_slots.set_baseline(fresh)
        particle_mesh.set_baseline(fresh, effect.settings.size)

    def new_object(self, name: str, collections: list[Any]) -> Object:
        mesh = self._successor(self._commonest) if self._commonest else self._fresh
        obj = new_object(self._tx, name, mesh, collections)
        material_slots.link_to(obj, self._shared_links)
        return obj

    def refresh(self, obj: Object) -> None:
        """A mesh of the user's own stays."""
        if particle_mesh.is_baked(obj.data) and self._successor(obj.data) != obj.data:
            self._tx.set(obj, "data", self._successor(obj.data))

    def retire_old_meshes(self) -> None:
        """Delete those that are now unused, and give their names to their successors."""
        for old, new in self.successors.items():
            # A duplicate that shared the mesh may have deleted it already.
            if exists(old) and old != new and not old.users:
                name = old.name
                keys_name = old.shape_keys.name if old.shape_keys else ""
                bpy.data.batch_remove([old])
                new.name = name
                if keys_name and new.shape_keys:
                    new.shape_keys.name = keys_name

    def _successor(self, old: Any) -> Any:
        if old not in self.successors:
            new = particle_mesh.updated(
                self._tx, old, self._fresh, overrides_materials=self._overrides
            )
            # An object loses its own materials in the slots that its mesh does not have.
            while len(new.materials) < min(self._slots_in_use, len(old.materials)):
                new.materials.append(None)
            self.successors[old] = new
        return self.successors[old]


def _update_appearance(
    tx: Transaction, effect: BurstData, made: list[Object], old: set[Object], wanted: Appearance
) -> None:
    last = appearance.DEFAULTS | effect.state.get("appearance", {})
    for obj in made:
        appearance.change(tx, obj, last if obj in old else appearance.DEFAULTS, wanted)
    effect.state["appearance"] = wanted


def _reusable(
    tx: Transaction, effect: BurstData, present: set[Object]
) -> dict[str, list[Object | None]]:
    """By role, the objects in their order, with None for each that must be made again.

    Those that the user has converted become theirs. One that is in no scene counts as deleted.
    """
    reusable: dict[str, list[Object | None]] = {SLOT: [], INSTANCER: []}
    for role, objects in reusable.items():
        released = {
            obj for obj in effect.made(role) if obj in present and _is_taken_over(obj, role)
        }
        for obj in released:
            marks.release(tx, obj)
            if obj.type == "MESH" and obj.data.users == 1:
                tx.on_commit(functools.partial(particle_mesh.hand_over, obj.data))
        for obj in (part.data for part in effect.parts if part.role == role):
            objects.append(obj if obj in present and obj not in released else None)
        effect.set_made(role, [obj for obj in effect.made(role) if obj not in released])
    return reusable


def _is_taken_over(obj: Any, role: str) -> bool:
    if obj.type != "MESH":
        return True
    if role == SLOT:
        return False
    # Applying the modifier changes the mesh. One that was only deleted is added again.
    is_applied = not node_output.modifier_of(obj) and not node_output.has_points(obj.data)
    return is_applied or not particle_mesh.is_baked(obj.data)


def _update_pool(
    tx: Transaction,
    effect: BurstData,
    particles: Particles,
    supply: _MeshSupply,
    reusable: list[Object | None],
) -> Job[list[Object]]:
    fitting = slot_tracks(
        particles, effect.settings.particle_params, frames_per_second(effect.scene)
    )
    tracks = yield from subrange(fitting, 0.0, 0.4)
    collections = _pool_collections(tx, effect)
    slots = []
    for index, track in enumerate(tracks):
        slot = reusable[index] if index < len(reusable) else None
        if slot:
            supply.refresh(slot)
        else:
            slot = supply.new_object(f"{effect.host.name} Particle {index + 1}", collections)
        slots.append(slot)
        tx.set(slot, "rotation_mode", "QUATERNION")
        keyed = transform_channels("", track, 0, TRANSFORM_GROUP, repeats=False)
        replace_curves(tx, slot, lambda _: False, keyed)
        yield 0.4 + 0.6 * index / len(tracks)
    return slots


def _pool_collections(tx: Transaction, effect: BurstData) -> list[Any]:
    """The pool's collection, made again if it has been deleted or is in no scene."""
    in_scenes = {
        child for scene in bpy.data.scenes for child in scene.collection.children_recursive
    }
    if not in_scenes.issuperset(effect.made(COLLECTION)) or not effect.made(COLLECTION):
        for old in effect.made(COLLECTION):
            tx.on_commit(functools.partial(dissolve_collection, old))
        collection = tx.new(bpy.data.collections.new(f"{effect.host.name} Particles"))
        for parent in collections_beside(effect.scene, effect.host):
            parent.children.link(collection)
        effect.set_made(COLLECTION, [collection])
    return effect.made(COLLECTION)


def _update_instancer(tx: Transaction, effect: BurstData, supply: _MeshSupply, old: Any) -> Object:
    host = effect.host
    if old:
        supply.refresh(old)
    instancer: Any = old or supply.new_object(
        f"{host.name} Particles", collections_beside(effect.scene, host)
    )
    tree = node_output.new_group(
        tx, host.name, effect.settings.particle_params, frames_per_second(effect.scene)
    )
    modifier = node_output.modifier_of(instancer)
    if modifier is None:
        modifier = instancer.modifiers.new("Burst", "NODES")
        modifier.show_group_selector = False
        tx.on_rollback(lambda: instancer.modifiers.remove(modifier))
    tx.supersede(modifier.node_group, tree)
    tx.set(modifier, "node_group", tree)
    result: Object = instancer
    return result
