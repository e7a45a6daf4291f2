"""The burst effect."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import ID, Object, Scene

from ...blender.data.objects import (
    collections_beside,
    delete_objects,
    dissolve_collection,
    longest_side,
    new_empty,
    world_matrix,
)
from ...blender.data.timeline import frames_per_second
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction, delete_unused, unmark_generated
from ...core.animation.track import MAX_KEYS
from ...core.burst.particles import Particles, emit
from ...core.burst.pool import estimated_keys, peak
from ...core.errors import MotionError
from ...core.jobs import Job, subrange
from ...framework.base import AnyEffect, Event, Kind
from ...framework.declarations.specs import LAST_FRAME, object_of
from ...framework.moves.sampled_boxes import size_of
from ...framework.protocols import (
    DropsInputs,
    EmitsEvents,
    HasEvents,
    HasOutputs,
    ReadsEvents,
    TranslatesSettings,
)
from ...framework.results.muting import MutableByHiding
from . import outputs, particle_mesh
from .events import all_events, effects_owned_by, events_of, source_events, trace_events
from .looks import trace_look
from .settings import (
    MAX_AUTOMATIC_PARTICLES,
    MAX_AUTOMATIC_SLOTS,
    MAX_KEYED_PARTICLES,
    MAX_PARTICLES,
    MAX_SLOTS,
    BurstSettings,
    defaults_for_look,
)
from .state import BurstData, BurstState

# In frames. The keys of a shorter life would be too close together for Blender.
_MIN_LIFETIME = 0.25
# So few particles stay within the limit on keys, however they move.
_FEW_PARTICLES = 2000


class Burst(
    Kind[BurstSettings, BurstState],
    MutableByHiding[BurstSettings, BurstState],
    HasEvents[BurstSettings, BurstState],
    ReadsEvents[BurstSettings, BurstState],
    HasOutputs[BurstSettings, BurstState],
    DropsInputs[BurstSettings, BurstState],
    TranslatesSettings[BurstSettings, BurstState],
):
    name = "BURST"
    icon = "PARTICLES"
    settings_type = BurstSettings
    is_scenery = False

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        particle = given.get("particle")
        look = given.get("look", "OBJECT" if particle else "SPARK")
        motion = defaults_for_look(look, scale_for(BurstSettings(**given), scene))
        if particle and look == "OBJECT" and longest_side(particle) > 1e-6:
            motion["size"] = min(longest_side(particle), 1e6)
        return {**motion, "look": look}

    def new_host(self, tx: Transaction, scene: Scene, settings: BurstSettings) -> Object:
        neighbour = settings.source or object_of(settings.emitter) or settings.particle
        size = scale_for(settings, scene) / 4
        host = new_empty(tx, "Burst", collections_beside(scene, neighbour), "SPHERE", size)
        if settings.events:
            host.location = Event(*settings.events[0]).position
        elif neighbour:
            host.location = np.nan_to_num(world_matrix(neighbour)[:3, 3]).tolist()
        return host

    def trace(self, effect: BurstData) -> Trace:
        trace = Trace(effect.scene)
        trace.add(frames_per_second(effect.scene))
        trace_events(trace, effect)
        trace_look(trace, effect.settings)
        return trace

    def bake(self, tx: Transaction, effect: BurstData) -> Job[None]:
        events = yield from subrange(all_events(effect), 0.0, 0.1)
        settings = effect.settings
        if (count := len(events) * settings.count) > MAX_PARTICLES:
            raise MotionError(
                f"That would be {count:,} particles, and the limit is {MAX_PARTICLES:,}. "
                "Lower the count."
            )
        rows = np.array([[event.frame, *event.position, *event.normal] for event in events])
        particles = emit(rows, settings.emission, frames_per_second(effect.scene))
        particles = replace(particles, life=np.maximum(particles.life, _min_lifetime(particles)))
        alive = peak(particles)
        _choose_output(effect, particles, alive)
        yield 0.15
        yield from subrange(outputs.update(tx, effect, particles), 0.15, 1.0)
        effect.state["events"] = rows.round(7).tolist()
        effect.state["report"] = {
            "output": effect.settings.output,
            "events": len(events),
            "particles": count,
            "peak": alive,
            "objects": len(outputs.particle_objects(effect)),
        }

    def shown_objects(self, effect: BurstData) -> list[Object]:
        return outputs.particle_objects(effect)

    def events(self, effect: BurstData) -> list[Event]:
        rows = sorted(effect.state.get("events", ()))
        return [Event.from_row(row) for row in rows]

    def stored_changes(self, effect: BurstData, changes: dict[str, Any]) -> dict[str, Any]:
        if "output" in changes:
            effect.state.pop("automatic", None)
        return {"look": "OBJECT", **changes} if changes.get("particle") else changes

    def without_missing(self, effect: BurstData) -> dict[str, Any]:
        particle = effect.settings.particle
        is_lost = effect.settings.look == "OBJECT" and not (particle and particle.users_scene)
        return {"look": "CONFETTI"} if is_lost else {}

    def is_intact(self, effect: BurstData) -> bool:
        return outputs.is_complete(effect)

    def seal(self, effect: BurstData, seal: Seal) -> None:
        outputs.seal_objects(effect, seal)

    def outputs(self, effect: BurstData) -> set[tuple[ID, Aspect]]:
        aspects: tuple[Aspect, ...] = ("transform", "geometry")
        return {(obj, aspect) for obj in outputs.particle_objects(effect) for aspect in aspects}

    def separate_objects(self, effect: BurstData) -> int:
        return int(effect.report.get("peak", 0)) if effect.made(outputs.INSTANCER) else 0

    def changes_when_source_ends(self, effect: BurstData, ending: AnyEffect) -> dict[str, Any]:
        settings = effect.settings
        sources = effects_owned_by(settings.source, effect.scene)
        if ending.id not in [source.id for source in sources]:
            return {}
        events = [*settings.events, *source_events(sources, settings)]
        return {"events": events, "source": None, "only": ()}

    def to_keyframes(self, tx: Transaction, effect: BurstData) -> Job[None]:
        """The pool already has plain keys, so its data only has to become the user's."""
        yield 1.0
        slots = outputs.particle_objects(effect)
        for mesh in outputs.meshes(effect):
            tx.on_commit(functools.partial(particle_mesh.hand_over, mesh))
        made: list[Any] = outputs.materials(effect)
        made += [slot.animation_data.action for slot in slots if slot.animation_data]
        for data in set(filter(None, made)):
            tx.on_commit(functools.partial(unmark_generated, data))
        tx.on_commit(lambda: delete_objects([effect.host]))

    def remove(self, effect: BurstData, keep: set[Object]) -> None:
        materials = outputs.materials(effect)
        collections = effect.made(outputs.COLLECTION)
        kept_meshes = {obj.data for obj in keep}.intersection(outputs.meshes(effect))
        super().remove(effect, keep)
        for mesh in kept_meshes:
            particle_mesh.hand_over(mesh)
        delete_unused(materials)
        for collection in collections:
            dissolve_collection(collection)


def scale_for(settings: BurstSettings, scene: Scene) -> float:
    """The size of the objects that set the bursts off, or a metre if there are none."""
    sources = effects_owned_by(settings.source, scene)
    for source in sources[:1]:
        if isinstance(source.kind, EmitsEvents) and (given := source.kind.event_size(source)):
            return given
    subjects = {event.subject for event in events_of(sources)}
    size = size_of(list(filter(None, subjects or [object_of(settings.emitter)])))
    return min(size if size > 1e-4 else 1 / scene.unit_settings.scale_length, 1e5)


def _min_lifetime(particles: Particles) -> float:
    last = float((particles.birth + particles.life).max())
    if last > LAST_FRAME:
        raise MotionError(f"The burst would end after frame {LAST_FRAME:,}. Start it earlier.")
    latest = np.float32(max(abs(last), np.abs(particles.birth).max()))
    return max(_MIN_LIFETIME, 32 * float(np.spacing(latest)))


def _choose_output(effect: BurstData, particles: Particles, alive: int) -> None:
    """Replace AUTO by an output. That choice changes only if the particles become too many."""
    output = effect.settings.output
    count = len(particles)
    is_automatic = output == "AUTO" or (output == "OBJECTS" and effect.state.get("automatic"))
    if is_automatic:
        is_few = alive <= MAX_AUTOMATIC_SLOTS and count <= MAX_AUTOMATIC_PARTICLES
        output = "OBJECTS" if is_few else "SINGLE"
    if output == "OBJECTS" and (alive > MAX_SLOTS or count > MAX_KEYED_PARTICLES):
        raise MotionError(
            f"That is {count:,} particles, {alive:,} at once. Objects can show "
            f"{MAX_KEYED_PARTICLES:,}, {MAX_SLOTS:,} at once. Lower the count, or "
            "play them with the output SINGLE."
        )
    if output == "OBJECTS" and count > _FEW_PARTICLES:
        fps = frames_per_second(effect.scene)
        keys = estimated_keys(particles, effect.settings.particle_params, fps)
        if keys > MAX_KEYS and not is_automatic:
            raise MotionError(
                f"That would take about {keys:,} keys, and the limit is {MAX_KEYS:,}. Lower the "
                "count, the lifetime or the spin, or play the particles with the output SINGLE."
            )
        output = "SINGLE" if keys > MAX_KEYS else output
    effect.state["automatic"] = bool(is_automatic and output == "OBJECTS")
    effect.settings = replace(effect.settings, output=output)
