"""The explode effect."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
from bpy.types import ID, Object, Scene
from mathutils import Matrix

from ...blender import visibility
from ...blender.keys import Channel, replace_curves
from ...blender.objects import (
    collections_beside,
    delete_objects,
    dissolve_collection,
    evaluate,
    longest_side,
    new_empty,
    require_not_in_edit_mode,
)
from ...blender.sampling import Sampler, frames_per_second, scene_range, time_stretch
from ...blender.tracing import Aspect, Trace
from ...blender.transaction import Transaction
from ...core.jobs import Job
from ...core.pieces import Flight, fly, outward, progress_keys
from .. import record
from ..base import Instance, Kind
from ..specs import FARTHEST
from .objects import PROGRESS, PROGRESS_PATH, build_pieces, redirect_pieces
from .settings import ExplodeSettings
from .shards import Shards, read_shards

_PIECE, _COLLECTION = "piece", "collection"
_DEFAULT_SECONDS = 2.0


class Explode(Kind[ExplodeSettings]):
    name = "EXPLODE"
    icon = "MOD_EXPLODE"
    settings_type = ExplodeSettings
    sliders = (PROGRESS,)

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        first, last = scene_range(scene)
        frames = round(_DEFAULT_SECONDS * frames_per_second(scene))
        start = given.get("frame_start", min(first, given.get("frame_end", first + 1) - 1))
        return {
            "frame_start": start,
            "frame_end": min(start + frames, last) if last > start else start + frames,
            "freeze_frame": round(scene.frame_current * time_stretch(scene)),
            "distance": _size(given["obj"]),
        }

    def new_host(self, tx: Transaction, scene: Scene, settings: ExplodeSettings) -> Object:
        source = settings.obj
        collections = collections_beside(scene, source)
        host = new_empty(tx, f"{source.name} Explode", collections, "PLAIN_AXES", _size(source))
        host.parent = source
        host[PROGRESS] = 0.0
        slider: Any = host.id_properties_ui(PROGRESS)
        slider.update(
            min=0.0, max=1.0, subtype="FACTOR", description="0 is whole, and 1 is blown apart"
        )
        host.property_overridable_library_set(PROGRESS_PATH, True)
        return host

    def trace(self, effect: Instance[ExplodeSettings]) -> Trace:
        source = effect.settings.obj
        trace = Trace(effect.scene)
        trace.follow(source, "geometry")
        trace.world_scale(source)
        trace.add([slot.material and slot.material.name for slot in source.material_slots])
        return trace

    def bake(self, tx: Transaction, effect: Instance[ExplodeSettings]) -> Job[None]:
        settings = effect.settings = replace(effect.settings, output="OBJECTS")
        source, host = settings.obj, effect.host
        trace = self.trace(effect)
        trace.place(source)
        with Sampler(effect.scene, trace) as sampler:
            sampler.probe(source)
            sampler.need_geometry(source)
            graph = sampler.at(settings.freeze_frame)
            shards = read_shards(source, graph, settings.pieces == "TRIANGLES")
        flight = fly(
            shards.normals if settings.direction == "NORMAL" else outward(shards.centres),
            distance=settings.distance,
            spin=settings.spin,
            randomness=settings.randomness,
            seed=settings.seed,
        )
        yield from _update_pieces(tx, effect, shards, flight)
        if host.parent == source:
            # The pieces carry the scale themselves.
            tx.set(host, "matrix_parent_inverse", Matrix.Diagonal([*(1 / shards.scale), 1.0]))
        _key_progress(tx, effect)
        _hide_source(tx, effect)

    def is_intact(self, effect: Instance[ExplodeSettings]) -> bool:
        return bool(effect.made(_PIECE)) and not visibility.showing_keys(effect.settings.obj)

    def outputs(self, effect: Instance[ExplodeSettings]) -> set[tuple[ID, Aspect]]:
        return {(obj, "transform") for obj in effect.created}

    def remove(self, effect: Instance[ExplodeSettings], keep: set[Object]) -> None:
        source, last = effect.settings.obj, not _siblings(effect)
        collections = effect.made(_COLLECTION)
        super().remove(effect, keep)
        for collection in collections:
            dissolve_collection(collection)
        if source and last:
            _reveal(effect, effect.state["hiding"])


def _size(source: Object) -> float:
    return min(longest_side(source), FARTHEST) or 1.0


def _update_pieces(
    tx: Transaction, effect: Instance[ExplodeSettings], shards: Shards, flight: Flight
) -> Job[None]:
    """The same pieces are kept while the mesh is the same, with whatever the user did to them."""
    slots = [part.data for part in effect.parts if part.role == _PIECE]
    old, digest = effect.made(_PIECE), shards.digest()
    if old and len(slots) == len(shards.sizes) and effect.state.get("shards") == digest:
        yield from redirect_pieces(tx, slots, shards, flight)
        return
    for piece in old:
        require_not_in_edit_mode(piece)
    source = effect.settings.obj
    pieces = yield from build_pieces(tx, source, effect.host, shards, flight)
    if not effect.made(_COLLECTION):
        collection = tx.new(bpy.data.collections.new(f"{source.name} Pieces"))
        for parent in collections_beside(effect.scene, effect.host):
            parent.children.link(collection)
        effect.set_made(_COLLECTION, [collection])
    members = effect.made(_COLLECTION)[0].objects
    for piece in pieces:
        members.link(piece)
    tx.on_commit(lambda: delete_objects(old))
    effect.set_made(_PIECE, pieces)
    effect.state["shards"] = digest


def _key_progress(tx: Transaction, effect: Instance[ExplodeSettings]) -> None:
    """Only when the timing settings change, since the user may have keyed Progress since."""
    settings = effect.settings
    timing = [settings.frame_start, settings.frame_end] if settings.animate else None
    if effect.state.get("timing") != timing:
        keys = [Channel(PROGRESS_PATH, 0, progress_keys(*timing), "Explode")] if timing else []
        replace_curves(tx, effect.host, lambda path: path == PROGRESS_PATH, keys)
        effect.state["timing"] = timing


def _hide_source(tx: Transaction, effect: Instance[ExplodeSettings]) -> None:
    source = effect.settings.obj
    if "hiding" not in effect.state:
        if siblings := _siblings(effect):
            effect.state["hiding"] = siblings[0].state["hiding"]
        else:
            selected = source in evaluate(effect.scene).objects.selected[:]
            hiding = effect.state["hiding"] = {"selected": selected, "by": visibility.hide(source)}
            tx.on_rollback(lambda: _reveal(effect, hiding))
    visibility.override_keys(tx, source)


def _reveal(effect: Instance[ExplodeSettings], hiding: dict[str, Any]) -> None:
    source = effect.settings.obj
    visibility.reveal(source, hiding["by"])
    # Hiding it also deselected it.
    layer = evaluate(effect.scene)
    if hiding["selected"] and source in layer.objects[:]:
        source.select_set(True, view_layer=layer)


def _siblings(effect: Instance[ExplodeSettings]) -> list[Instance[Any]]:
    """The other explosions of the same source, which keep it hidden."""
    hosts = [h for h in record.hosts() if h != effect.host and record.of(h).kind == Explode.name]
    others = [record.load(host, effect.scene) for host in hosts]
    return [other for other in others if other.settings.obj == effect.settings.obj]
