"""Export Clip: everything that moves, as one animation in a file for an engine."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import bpy
from bpy.types import Object, Scene

from ..blender.data.objects import children_by_parent, evaluate, require_not_in_edit_mode
from ..blender.data.timeline import check_range, frames_per_second
from ..blender.export import recording, roles
from ..blender.export.recording import Recording
from ..blender.export.stage import Stage
from ..blender.export.writing import require_exporter, write_stage
from ..blender.files import require_writable
from ..blender.transaction import Transaction
from ..core.errors import MotionError
from ..core.jobs import Job, nth_of, subrange
from . import health, lifecycle
from .base import AnyEffect
from .declarations.settings import Settings, setting
from .declarations.specs import Frame, Input, Number, Text, Toggle
from .protocols import is_muted, separate_objects

_EXPORTED_TYPES = {*roles.SURFACES, "EMPTY", "ARMATURE", "CAMERA", "LIGHT"}


@dataclass(frozen=True)
class ExportSettings(Settings):
    objects: tuple[Object, ...] = setting(
        (),
        Input(
            "Objects",
            "The objects to export, with their children and the results of their effects",
            max_count=1_000_000,
            effects=True,
        ),
    )
    clip: str = setting(
        "", Text("Clip", "The name of the animation. If empty, the file's name is used")
    )
    frame_start: int = setting(1, Frame("Start", "The clip's first frame"))
    frame_end: int = setting(250, Frame("End", "The clip's last frame"))
    samples: int = setting(
        1,
        Number(
            "Samples",
            "The number of keys for each frame. Fast motion needs more",
            low=1,
            high=16,
            whole=True,
        ),
    )
    from_zero: bool = setting(
        False,
        Toggle(
            "Start at Zero", "Put the first frame at time 0 instead of at its time in the scene"
        ),
    )


class Clip(NamedTuple):
    filepath: Path
    objects: int
    notes: list[str]
    """How the clip differs from what Blender plays, and which effects were stale."""


def export_clip(scene: Scene, filepath: Any, given: Mapping[str, Any]) -> Job[Clip]:
    path = _checked_path(filepath)
    scene_frames = {"frame_start": scene.frame_start, "frame_end": scene.frame_end}
    values = ExportSettings.clean({**scene_frames, **given})
    settings = ExportSettings(**values)
    check_range(settings.frame_start, settings.frame_end)
    evaluate(scene)
    effects = lifecycle.in_scene(scene)
    objects = _objects_to_export(scene, effects, values.get("objects"))
    frames = recording.sampled_frames(settings.frame_start, settings.frame_end, settings.samples)
    effects = [e for e in effects if not objects.keys().isdisjoint(_result_objects(e))]
    playing_effects = [effect for effect in effects if not health.ask(is_muted, effect, False)]
    single_outputs = [
        effect for effect in playing_effects if health.ask(separate_objects, effect, 0)
    ]
    recording.require_within_limits(sum(separate_objects(e) for e in single_outputs), len(frames))
    notes = [_stale_note(e, status) for e in effects if (status := health.status(e)).is_stale]
    is_gltf = path.suffix.lower() == ".glb"
    try:
        with Transaction(is_trial=True) as trial, Transaction(is_scratch=True) as scratch:
            for index, effect in enumerate(single_outputs):
                separating = _rebake_as_objects(trial, effect, objects)
                notes += yield from subrange(
                    nth_of(separating, index, len(single_outputs)), 0.0, 0.15
                )
            playing = recording.record(scratch, scene, list(objects), frames, finds_jumps=is_gltf)
            recorded = yield from subrange(playing, 0.15, 0.55)
            staging = _build_stage(scratch, scene, recorded, settings, is_gltf=is_gltf)
            stage = yield from subrange(staging, 0.55, 0.75)
            name = settings.clip or path.stem.encode(errors="replace").decode()
            write_stage(stage, path, name, 1 / settings.samples)
    finally:
        evaluate(scene)
    return Clip(path, len(objects) + len(recorded.instances), notes + stage.notes)


def _stale_note(effect: AnyEffect, status: health.Status) -> str:
    if status.missing or status.problem:
        return f'"{effect.host.name}" is broken. Its last bake was exported.'
    return f'"{effect.host.name}" is stale. Bake it.'


def _build_stage(
    tx: Transaction, scene: Scene, recorded: Recording, settings: ExportSettings, *, is_gltf: bool
) -> Job[Stage]:
    """Build the scratch scene that the exporter reads.

    The glTF exporter multiplies by the frame rate's base and ignores the unit scale. So for glTF,
    the stage gets a whole frame rate with its keys retimed to match, and is scaled to metres.
    """
    # Neither format has times before 0.
    is_shifted = settings.from_zero or settings.frame_start < 0
    frames = recorded.frames - (settings.frame_start if is_shifted else 0)
    fps = frames_per_second(scene)
    whole_fps = math.ceil(round(fps, 4))
    stage = Stage(
        tx, scene, recorded, frames * (whole_fps / fps) if is_gltf else frames, {*settings.objects}
    )
    yield from stage.build()
    if is_gltf:
        stage.scene.render.fps = whole_fps
        stage.scene.render.fps_base = 1.0
        if abs(scene.unit_settings.scale_length - 1) > 1e-6:
            stage.scale_by(scene.unit_settings.scale_length)
    yield 1.0
    return stage


def _checked_path(filepath: Any) -> Path:
    if not isinstance(filepath, str | os.PathLike) or "\0" in str(filepath):
        raise MotionError(f"filepath must be the path of a .glb or .fbx file, not {filepath!r}.")
    path = Path(bpy.path.abspath(str(filepath))).absolute()
    require_exporter(path)
    require_writable(path)
    return path


def _objects_to_export(
    scene: Scene, effects: list[AnyEffect], listed: Iterable[Object] | None
) -> dict[Object, None]:
    """The listed objects with their children and their effects' results, as an ordered set.

    Only those that render are kept. The armatures that deform them are added.
    """
    shown = _rendered_objects(scene)
    members = set(scene.objects)
    found = list(scene.objects if listed is None else listed)
    for obj in set(found) - members:
        raise MotionError(f'"{obj.name}" is not in the scene "{scene.name}". Leave it out.')
    dependents = children_by_parent()
    for effect in effects:
        hidden = [part.subject for part in effect.parts if part.subject and not part.data]
        for obj in (effect.host, *hidden):
            dependents.setdefault(obj, []).extend(_result_objects(effect))
    # The list grows during the loop, which makes this a breadth-first search.
    for obj in found:
        found.extend(dependents.pop(obj, ()))
    # The empty that a user selects to edit an effect is of no use in an engine.
    editing_empties = {e.host for e in effects if e.host.type == "EMPTY" and not e.kind.sliders}
    chosen = dict.fromkeys(obj for obj in found if obj in shown and obj not in editing_empties)
    for obj in list(chosen):
        require_not_in_edit_mode(obj)
        if roles.has_surface(obj) and (skin := roles.skin_modifier(obj)):
            chosen[skin.object] = None
    if not chosen:
        raise MotionError("There is nothing to export. Choose objects that show in renders.")
    return chosen


def _result_objects(effect: AnyEffect) -> list[Object]:
    moved = (part.subject for part in effect.parts if part.subject and part.data)
    return [effect.owner, *effect.created, *moved]


def _rendered_objects(scene: Scene) -> set[Object]:
    shown: set[Object] = set()
    layers = [evaluate(scene).layer_collection]
    for entry in layers:
        if not entry.collection.hide_render:
            shown.update(() if entry.exclude else entry.collection.objects)
            layers.extend(entry.children)
    return {
        obj
        for obj in shown
        if obj.type in _EXPORTED_TYPES and (not obj.hide_render or roles.has_keyed_visibility(obj))
    }


def _rebake_as_objects(
    tx: Transaction, effect: AnyEffect, objects: dict[Object, None]
) -> Job[list[str]]:
    """Rebake a SINGLE output as separate objects, and put those in its place in `objects`.

    If the effect is broken, its last result is exported as it is, and a note is returned.
    """
    before = set(effect.created)
    try:
        with tx.savepoint():
            yield from lifecycle.rebake(tx, effect, {"output": "OBJECTS"})
    except MotionError as error:
        return [f'"{effect.host.name}" could not be split into objects, and may not move. {error}']
    for obj in before - set(effect.created):
        objects.pop(obj, None)
    objects.update(dict.fromkeys(obj for obj in effect.created if obj not in before))
    return []
