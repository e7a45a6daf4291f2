"""The explode effect."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import ID, Object, Scene

from ...blender.animation import visibility
from ...blender.data.objects import (
    collections_beside,
    dissolve_collection,
    longest_side,
    new_empty,
    world_matrix,
)
from ...blender.data.timeline import frames_per_second, scene_range, time_stretch
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.sampling import Sampler, matrix_rows
from ...blender.evaluation.seal import Seal
from ...blender.geometry.caveats import caveats
from ...blender.transaction import Transaction, delete_unused
from ...core.errors import MotionError
from ...core.explode.trajectories import Flight
from ...core.geometry.vectors import Array
from ...core.jobs import Job, subrange
from ...framework.base import Kind, Part
from ...framework.declarations.specs import MAX_DISTANCE, object_of
from ...framework.input_empties import empty_at
from ...framework.notes import listed_names
from ...framework.pieces import handover, hiding, piece_collection, solid_cells, source_mesh
from ...framework.pieces.piece_meshes import MeshBuilder
from ...framework.pieces.source_mesh import CutMesh, SourceMesh
from ...framework.protocols import HasOutputs, LeavesTraces, Leftover, TranslatesSettings
from ...framework.storage import record
from ...framework.storage.migrations import Migrates, Stored
from . import (
    cutting,
    flights,
    followers,
    muting,
    node_output,
    outputs,
    piece_drivers,
    placement,
    sliders,
    sources,
    triggering,
)
from .object_output import Plan
from .settings import MAX_AUTOMATIC_OBJECTS, MAX_PIECES, ExplodeSettings
from .state import ExplodeData, ExplodeState
from .to_keyframes import key_pieces

_DEFAULT_SECONDS = 2.0
EXPLODED_VIEW = {"pieces": "OBJECTS", "direction": "SPREAD", "spin": 0.0, "randomness": 0.0}


class Explode(
    Kind[ExplodeSettings, ExplodeState],
    muting.ShowsSources,
    HasOutputs[ExplodeSettings, ExplodeState],
    TranslatesSettings[ExplodeSettings, ExplodeState],
    LeavesTraces,
    Migrates,
    handover.StandsIn,
):
    name = "EXPLODE"
    icon = "MOD_EXPLODE"
    settings_type = ExplodeSettings
    apart = sliders.PROGRESS
    sliders = tuple(sliders.VARIABLES.values())

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        first, last = scene_range(scene)
        frames = round(_DEFAULT_SECONDS * frames_per_second(scene))
        start = given.get("frame_start", min(first, given.get("frame_end", first + 1) - 1))
        inputs = ExplodeSettings(obj=given["obj"], others=given.get("others", ()))
        inputs.check()
        end = min(start + frames, last) if last > start else start + frames
        size = _middle_and_size(inputs)[1]
        triggered = {}
        if given.get("trigger"):
            end = given.get("frame_end", max(end, last))
            triggered = {
                "reach": size / 2,
                "sweep_width": min(frames / 2 / max(end - start, 1), 0.4),
            }
        return {
            **triggered,
            "frame_start": start,
            "frame_end": end,
            "freeze_frame": round(scene.frame_current * time_stretch(scene)),
            "distance": size,
            **(EXPLODED_VIEW if inputs.is_assembly else {}),
            **({"direction": "RADIAL"} if "centre" in given and not inputs.is_assembly else {}),
        }

    def new_host(self, tx: Transaction, scene: Scene, settings: ExplodeSettings) -> Object:
        source, (middle, size) = settings.obj, _middle_and_size(settings)
        collections = collections_beside(scene, source) if object_of(source) else [scene.collection]
        host = new_empty(tx, f"{source.name} Explode", collections, "PLAIN_AXES", size)
        if settings.is_assembly:
            host.location = middle.tolist()
        else:
            host.parent = source
        sliders.add_progress(host)
        return host

    def trace(self, effect: ExplodeData) -> Trace:
        settings, trace = effect.settings, Trace(effect.scene)
        reader = cutting.reader_for(settings)
        for source in sources.listed(effect):
            source_mesh.trace_source(trace, source, reader, with_place=settings.needs_world)
        for place in filter(object_of, settings.places.values()):
            trace.place(place)
        if settings.inner_material:
            trace.add(settings.inner_material.name)
        if settings.is_triggered:
            trace.place(settings.trigger)
            trace.curves(sliders.progress_curves(effect.host))
        if settings.keep_moving:
            trace.add(sliders.shape_frame(effect))
        return trace

    def bake(self, tx: Transaction, effect: ExplodeData) -> Job[None]:
        _make_input_empties(tx, effect)
        parts, piece_flights = yield from subrange(self._cut(effect), 0.0, 0.1)
        if effect.settings.pieces == "CELLS" and not effect.settings.inner_material:
            inside = solid_cells.new_inner_material(tx, parts[0])
            effect.settings = replace(effect.settings, inner_material=inside)
        settings, count = effect.settings, sum(part.flying_count for part in parts)
        plans = [
            Plan(part, MeshBuilder(part, settings.inner_material), flight)
            for part, flight in zip(parts, piece_flights, strict=True)
        ]
        muting.keep_editing(tx, effect)
        update = outputs.Update(tx, effect)
        former, shown = hiding.sources_of(effect), [part.source for part in parts]
        hiding.hide_only(tx, effect, shown, while_apart=settings.keep_moving)
        sliders.write(tx, effect)
        yield from subrange(update.run(plans), 0.15, 1.0)
        handover.update(tx, effect, former)
        warnings = (
            warning
            for part, builder, _ in plans
            for warning in caveats(part.source, builder.materials, settings.output)
        )
        effect.state["sample"] = flights.sample(parts, piece_flights)
        effect.state["report"] = {
            "output": settings.output,
            "pieces": count,
            "warnings": list(dict.fromkeys(warnings)),
        }

    def migrate(self, stored: Stored) -> None:
        # Some files of format 1 hold one "hiding", for their one source, and no part for it.
        if "hiding" in stored.state:
            stored.state["hidings"] = [stored.state.pop("hiding")]
            stored.parts.append(Part(hiding.HIDDEN, None, stored.settings["obj"]))

    def notes(self, effect: ExplodeData) -> list[str]:
        unfollowed = {*hiding.sources_of(effect)} - outputs.whole_parts(effect).keys()
        notes = [*effect.report.get("warnings", ()), *followers.notes(effect, unfollowed)]
        is_alone = effect.report.get("pieces") == 1 and effect.settings.centre is None
        if is_alone and effect.settings.direction in {"SPREAD", "LAYERS"}:
            notes.append("One piece cannot spread. Choose other Pieces, or add objects under With.")
        return notes

    def public_settings(self, effect: ExplodeData) -> ExplodeSettings:
        live: dict[str, Any] = sliders.live_values(effect)
        return replace(effect.settings, **live)

    def stored_changes(self, effect: ExplodeData, changes: dict[str, Any]) -> dict[str, Any]:
        # A value that is given takes over from its slider, even if it is the stored one.
        for name in changes:
            effect.state.get("sliders", {}).pop(name, None)
        if "output" in changes:
            effect.state.pop("automatic", None)
        return changes

    def is_intact(self, effect: ExplodeData) -> bool:
        hidden = () if self.is_muted(effect) else hiding.hidden(effect)
        is_shown = any(map(visibility.showing_keys, hidden))
        if is_shown or not sliders.are_intact(effect.host):
            return False
        return outputs.is_intact(effect) and handover.is_intact(effect)

    def cued_pieces(self, effect: ExplodeData) -> list[Part]:
        return [p for p in effect.parts if p.role in {outputs.PIECE, outputs.MESH} and p.data]

    def seal(self, effect: ExplodeData, seal: Seal) -> None:
        """Each piece has its own checksums instead, so that deleting one is no damage."""
        host = effect.host
        if not effect.settings.is_assembly and host.parent == effect.settings.obj:
            seal.values(host, "matrix_parent_inverse")
        for anchor in effect.made(followers.ANCHOR):
            seal.values(anchor, "matrix_parent_inverse", "location", "rotation_euler", "scale")
        for obj in effect.made(outputs.MESH):
            node_output.seal_object(obj, seal)

    def outputs(self, effect: ExplodeData) -> set[tuple[ID, Aspect]]:
        aspects: tuple[Aspect, ...] = ("transform", "geometry")
        return {(obj, aspect) for obj in effect.created for aspect in aspects}

    def remove(self, effect: ExplodeData, keep: set[Object]) -> None:
        muting.end_editing(effect)
        handover.end(effect)
        hidings, collections = hiding.to_reveal(effect), effect.made(piece_collection.COLLECTION)
        successions: dict[Object, followers.Succession] = {}
        for source, piece in outputs.whole_parts(effect).items():
            successions |= outputs.back_to_source(source, [] if piece in keep else [piece])
        anchors = effect.made(followers.ANCHOR)
        effect.set_made(followers.ANCHOR, [])
        earlier = set(effect.created)
        with Transaction() as tx:
            followers.give_back(tx, anchors)
        with Transaction() as tx:
            followers.hand_over(tx, effect, successions)
            for obj in keep.intersection([*effect.made(outputs.PIECE), *effect.made(outputs.MESH)]):
                tx.set_custom(obj, piece_drivers.STAMP, None)
                placement.set_locked(tx, obj, is_locked=False)
        # Any pins that were made just now hold the user's attachments.
        super().remove(effect, keep | (set(effect.created) - earlier))
        for collection in collections:
            dissolve_collection(collection)
        hiding.reveal(effect.scene, hidings)
        delete_unused([effect.settings.inner_material])

    def leftovers(self, scene: Scene) -> list[Leftover]:
        hidings = hiding.abandoned(scene)
        if not hidings:
            return handover.leftovers(scene)

        def clean_up() -> None:
            with Transaction() as tx:
                followers.give_back(
                    tx, [o for o in scene.objects if followers.source_of(o) in hidings]
                )
            hiding.reveal(scene, hidings)

        names = listed_names(sorted(obj.name for obj in hidings))
        return [Leftover(f"A deleted effect has left {names} hidden.", clean_up)]

    def separate_objects(self, effect: ExplodeData) -> int:
        is_single = effect.made(outputs.MESH) and effect.settings.obj
        return int(effect.report.get("pieces", 0)) if is_single else 0

    def to_keyframes(self, tx: Transaction, effect: ExplodeData) -> Job[None]:
        parts, piece_flights = yield from subrange(self._cut(effect), 0.0, 0.1)
        yield from subrange(key_pieces(tx, effect, parts, piece_flights), 0.1, 1.0)
        hiding.leave_hidden(tx, effect)
        followers.release_anchors(tx, effect)
        piece_collection.release(tx, effect)
        tx.on_commit(lambda: muting.end_editing(effect))
        tx.on_commit(lambda: record.erase(effect.host))

    def _cut(self, effect: ExplodeData) -> Job[tuple[list[CutMesh], list[Flight]]]:
        listed = sources.listed(effect)
        sources.require_usable(effect, listed)
        uncut_meshes, places = yield from subrange(self._read(effect, listed), 0.0, 0.0)
        frame = sliders.shape_frame(effect)
        dividing = cutting.divided(effect, uncut_meshes, places.get("centre"), frame)
        uncut_meshes = yield from dividing
        _require_pieces(effect.settings, uncut_meshes)
        _choose_output(effect, sum(uncut.flying_count for uncut in uncut_meshes))
        parts = []
        while uncut_meshes:
            yield 1.0
            parts.append(cutting.cut_apart(uncut_meshes.pop(0), effect.settings.thickness))
        timing = triggering.timed(effect, parts, flights.plan(effect.settings, parts, places))
        return parts, (yield from subrange(timing, 1.0, 1.0))

    def _read(
        self, effect: ExplodeData, listed: list[Object]
    ) -> Job[tuple[list[SourceMesh], dict[str, Array]]]:
        settings, trace = effect.settings, self.trace(effect)
        for source in listed:
            trace.place(source)
        reader = cutting.reader_for(settings)
        with (
            Sampler(effect.scene, trace) as sampler,
            source_mesh.readable(sampler, listed, reader) as realizers,
        ):
            probes = {name: sampler.probe(place) for name, place in settings.places.items()}
            yield from sampler.run_up(frame := sliders.shape_frame(effect))
            graph = sampler.at(frame)
            _require_within_limit(
                effect, sum(cutting.known_piece_count(s, graph, settings) for s in listed)
            )
            places = {name: np.array(matrix_rows([p], graph)[3::4]) for name, p in probes.items()}
            uncut_meshes = [
                r
                for s in listed
                if (r := source_mesh.read_source(s, graph, reader, realizers.get(s)))
            ]
        if not np.isfinite(list(places.values())).all():
            raise MotionError(
                "The centre or the sweep's origin is not finite. Clear its transform."
            )
        _require_pieces(settings, uncut_meshes)
        return uncut_meshes, places


def _middle_and_size(settings: ExplodeSettings) -> tuple[Array, float]:
    members = sources.members(settings, set(), set())
    if not (settings.is_assembly and members):
        return np.zeros(3), min(max(map(longest_side, members), default=0.0), MAX_DISTANCE) or 1.0
    boxes = [np.c_[obj.bound_box, np.ones(8)] @ world_matrix(obj)[:3].T for obj in members]
    corners = np.clip(np.nan_to_num(np.concatenate(boxes)), -MAX_DISTANCE / 2, MAX_DISTANCE / 2)
    low, high = corners.min(axis=0), corners.max(axis=0)
    return (low + high) / 2, float((high - low).max()) or 1.0


def _make_input_empties(tx: Transaction, effect: ExplodeData) -> None:
    settings, size = effect.settings, effect.host.empty_display_size / 10
    effect.settings = replace(
        settings,
        centre=empty_at(tx, effect, settings.centre, "Centre", "SPHERE", size),
        sweep_origin=empty_at(tx, effect, settings.sweep_origin, "Sweep Origin", "SPHERE", size),
    )


def _require_pieces(settings: ExplodeSettings, uncut_meshes: list[SourceMesh]) -> None:
    name = settings.obj.name
    if not uncut_meshes:
        raise MotionError(
            f'"{name}" has no faces. Choose a mesh, or a curve with a bevel or a fill.'
        )
    source_mesh.require_chosen_faces(name, uncut_meshes, cutting.reader_for(settings))


def _require_within_limit(effect: ExplodeData, count: int) -> None:
    is_wanted = effect.settings.output == "OBJECTS" and not effect.state.get("automatic")
    if is_wanted and count > MAX_PIECES:
        raise MotionError(
            f'"{effect.settings.obj.name}" would make {count:,} pieces, and the limit for objects '
            f"is {MAX_PIECES:,}. Use the output SINGLE (Single Mesh)."
        )


def _choose_output(effect: ExplodeData, count: int) -> None:
    """Replace AUTO by a real output, which changes again only if the pieces outgrow it."""
    _require_within_limit(effect, count)
    output = effect.settings.output
    is_automatic = output == "AUTO" or (output == "OBJECTS" and effect.state.get("automatic"))
    if is_automatic:
        output = "OBJECTS" if count <= MAX_AUTOMATIC_OBJECTS else "SINGLE"
    effect.state["automatic"] = bool(is_automatic and output == "OBJECTS")
    effect.settings = replace(effect.settings, output=output)
