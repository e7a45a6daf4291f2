"""Export Clip: the scene, or each of a rig's actions, as a clip in a file for an engine."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import bpy
from bpy.types import Object, Scene

from ..blender.actions.casting import Cast
from ..blender.data.objects import evaluate
from ..blender.data.timeline import check_range
from ..blender.export import caveats, recording, replay
from ..blender.export.instances import show_in_viewports
from ..blender.export.skins import JointChoice
from ..blender.export.stage import Stage
from ..blender.export.writing import require_exporter, write_stage
from ..blender.files import require_writable
from ..blender.transaction import Transaction
from ..core.errors import MotionError
from ..core.jobs import Job, nth_of, subrange
from . import health, lifecycle
from .base import AnyEffect
from .clips.choice import PLAY_ONCE, Actions, choose
from .clips.recorders import record_actions, record_scene
from .clips.selection import selection
from .clips.solving import ClipSolver
from .declarations.settings import Settings, setting
from .declarations.specs import Frame, Input, Number, Text, Toggle
from .protocols import FollowsClips, is_muted, separate_objects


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
    actions: Any = setting(
        (),
        Actions(
            "Actions",
            'The actions that each become a clip, or "ALL" that fit the rig. If left out, the '
            "scene is the only clip",
        ),
    )
    play_once: Any = setting((), PLAY_ONCE)
    deform_only: bool = setting(
        False,
        Toggle(
            "Deform Bones Only",
            "Export a game skeleton: the deforming bones and their root, without the controls",
        ),
    )


class Clip(NamedTuple):
    filepath: Path
    objects: int
    notes: list[str]
    """How the clip differs from what Blender plays, and which effects were stale."""


def export_clip(scene: Scene, filepath: Any, given: Mapping[str, Any]) -> Job[Clip]:
    path = _checked_path(filepath)
    settings = _checked_settings(scene, given)
    evaluate(scene)
    listed = settings.objects if "objects" in given else None
    objects, effects, notes = selection(scene, listed)
    solver = None
    if "actions" in given:
        cast = Cast(objects)
        clips = choose(scene, cast, settings.actions, settings.play_once)
        solver = ClipSolver(scene, cast, clips, effects)
    notes += _effect_notes(effects, solver)
    frames = recording.sampled_frames(settings.frame_start, settings.frame_end, settings.samples)
    samples = len(frames)
    if solver:
        samples = settings.samples * sum(round(clip.end - clip.start) for clip in solver.clips)
    playing_effects = [effect for effect in effects if not health.ask(is_muted, effect, False)]
    single_outputs = [e for e in playing_effects if health.ask(separate_objects, e, 0)]
    recording.require_within_limits(sum(map(separate_objects, single_outputs)), samples)
    try:
        with Transaction(is_trial=True) as trial, Transaction(is_scratch=True) as scratch:
            for index, effect in enumerate(single_outputs):
                separating = _rebake_as_objects(trial, effect, objects)
                notes += yield from subrange(nth_of(separating, index, len(single_outputs)), 0, 0.1)
            show_in_viewports(trial, objects)
            if solver:
                playing = record_actions(scratch, scene, list(objects), solver, settings.samples)
            else:
                name = settings.clip or path.stem.encode(errors="replace").decode()
                playing = record_scene(
                    scratch, scene, list(objects), name, frames, settings.from_zero
                )
            recorded = yield from subrange(playing, 0.1, 0.65)
            joints = JointChoice(settings.deform_only, _stretched_bones(effects))
            stage = Stage(scratch, scene, recorded, {*settings.objects}, joints)
            yield from subrange(stage.build(), 0.65, 0.8)
            notes += [*(solver.notes if solver else ()), *stage.notes.values()]
            notes += yield from subrange(replay.checked(stage, recorded.sights), 0.8, 0.85)
            is_fbx = path.suffix.lower() == ".fbx"
            notes += caveats.render_notes(list(objects), keeps_lenses=is_fbx)
            write_stage(stage, path, keeps_still_clips=bool(solver))
    finally:
        evaluate(scene)
    return Clip(path, len(objects) + len(recorded.instances), notes)


def looped_frames(scene: Scene, active: Object | None) -> tuple[int, int] | None:
    """The cycle of the active object's loop, or else of one that fills the scene's range.

    A cycle on frames 1 to 25 is usually played as 1 to 24, but a clip needs the closing frame too.
    """
    own, filling = set(), set()
    for effect in lifecycle.in_scene(scene):
        is_playing = not health.ask(is_muted, effect, True)
        if is_playing and isinstance(effect.kind, FollowsClips):
            cycle = effect.kind.looped_frames(effect)
            if cycle and effect.owner == active:
                own.add(cycle)
            if cycle == (scene.frame_start, scene.frame_end + 1):
                filling.add(cycle)
    cycles = own or filling
    return cycles.pop() if len(cycles) == 1 else None


def _checked_settings(scene: Scene, given: Mapping[str, Any]) -> ExportSettings:
    scene_frames = {"frame_start": scene.frame_start, "frame_end": scene.frame_end}
    settings = ExportSettings(**ExportSettings.clean({**scene_frames, **given}))
    if "actions" not in given:
        check_range(settings.frame_start, settings.frame_end)
        if settings.play_once:
            raise MotionError("play_once applies only to actions. Give those too.")
    elif settings.clip or scene_frames.keys() & given.keys():
        raise MotionError(
            "Each action has its own name and range. Leave out clip, frame_start and frame_end."
        )
    return settings


def _stretched_bones(effects: Sequence[AnyEffect]) -> dict[Object, set[str]]:
    stretched: dict[Object, set[str]] = {}
    for effect in effects:
        if isinstance(effect.kind, FollowsClips):
            stretched.setdefault(effect.owner, set()).update(effect.kind.stretched_bones(effect))
    return stretched


def _effect_notes(effects: Sequence[AnyEffect], solver: ClipSolver | None) -> list[str]:
    solved, unsolved = (solver.solved, solver.unsolved()) if solver else ([], [])
    following = {effect.id for effect in [*solved, *unsolved]}
    statuses = ((e, health.status(e)) for e in effects if e.id not in following)
    return [_stale_note(effect, status) for effect, status in statuses if status.is_stale] + [
        f'"{effect.host.name}" cannot be baked for each action, and plays its last bake in all.'
        for effect in unsolved
    ]


def _stale_note(effect: AnyEffect, status: health.Status) -> str:
    if status.missing or status.problem:
        return f'"{effect.host.name}" is broken. Its last bake was exported.'
    return f'"{effect.host.name}" is stale. Bake it.'


def _checked_path(filepath: Any) -> Path:
    if not isinstance(filepath, str | os.PathLike) or "\0" in str(filepath):
        raise MotionError(f"filepath must be the path of a .glb or .fbx file, not {filepath!r}.")
    path = Path(bpy.path.abspath(str(filepath))).absolute()
    require_exporter(path)
    require_writable(path)
    return path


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
