"""Run a command on each file in turn. One that fails does not stop the others."""

from __future__ import annotations

import argparse
import sys
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from .. import api
from ..blender.files import require_writable
from ..core.errors import MotionError
from ..core.jobs import finish
from ..core.remarks import collecting
from ..framework import health, lifecycle
from ..framework.base import AnyEffect
from ..framework.clips import baking
from ..framework.libraries import notices
from . import report
from .arguments import chosen_actions, clip_path, new_parser, parse
from .blend_files import OpenFile, open_file, require_savable, save_file
from .chatter import chatter_to_stderr, escape_unprintable_names
from .report import Outcome

_HARMLESS = {"OK", "LEFTOVER"}
_BEHIND = "still plays an effect that its library has removed or muted."
_UNFINISHED = "The command did not finish."


def from_blender(arguments: Sequence[str]) -> int:
    """Run `blender -c motion`, and return its exit status."""
    parser, _ = new_parser("blender -c motion")
    try:
        return run(parse(parser, arguments))
    except SystemExit as stop:
        return int(stop.code or 0)


def run(options: argparse.Namespace) -> int:
    """Run the command on every file. The exit status is 1 if any failed or is not up to date."""
    escape_unprintable_names()
    as_json = getattr(options, "json", False)
    outcomes = [Outcome(str(path), error=_UNFINISHED) for path in options.files]
    # If Blender crashes, the report of an earlier run must not pass for this one's.
    if not _write_json_file(outcomes, options.json_file):
        return 1
    try:
        for index, path in enumerate(options.files):
            with chatter_to_stderr():
                outcomes[index] = _process(path, options, outcomes[:index])
            if not as_json:
                for line in report.lines(outcomes[index], options.command):
                    print(f"{path}: {line}", flush=True)
    finally:
        is_reported = _write_json_file(outcomes, options.json_file)
    if as_json:
        report.print_json(outcomes)
    return int(not (is_reported and all(outcome.ok for outcome in outcomes)))


def _write_json_file(outcomes: Sequence[Outcome], path: Path | None) -> bool:
    """Returns False, having said why, if it cannot be written."""
    try:
        if path:
            report.write_json(outcomes, path)
    except MotionError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        return False
    return True


def _process(path: Path, options: argparse.Namespace, earlier: Sequence[Outcome]) -> Outcome:
    outcome = Outcome(str(path))
    try:
        file = open_file(path, runs_scripts=options.enable_scripts)
        behind = [scene for scene in _local_scenes() if lifecycle.prepare(scene)]
        if options.command == "check":
            _check(outcome, behind)
        elif options.command == "bake":
            _bake(outcome, file, options, is_behind=bool(behind))
        else:
            _export(outcome, _unused_clip_path(path, options, earlier), options)
        outcome.notes += [note for s in _local_scenes() for note in notices.not_inherited(s)]
    except MotionError as error:
        outcome.error = str(error)
    except Exception as error:  # noqa: BLE001
        # A bug that one file triggers must not stop the rest of the batch.
        traceback.print_exc()
        outcome.error = f"Unexpected {type(error).__name__}: {error}"
    outcome.ok = not outcome.error and all(e["state"] in _HARMLESS for e in outcome.effects)
    return outcome


def _check(outcome: Outcome, behind: Sequence[Scene] = ()) -> None:
    """`behind` are the scenes that opening the file has changed, to follow their libraries."""
    findings = [finding for scene in _scenes() for finding in health.findings(scene)]
    stale = {finding.scene for finding in findings if finding.state == "STALE"}
    findings += [
        health.Finding(scene.name, scene.name, "", "", "STALE", _BEHIND)
        for scene in behind
        if scene.name not in stale
    ]
    outcome.effects = [finding._asdict() for finding in findings]


def _bake(
    outcome: Outcome, file: OpenFile, options: argparse.Namespace, *, is_behind: bool
) -> None:
    """Bake what is stale, and save whatever could be baked."""
    states = {finding.state for scene in _scenes() for finding in health.findings(scene)}
    if "STALE" in states or is_behind or chosen_actions(options):
        require_savable(file.path)
        needed = lifecycle.in_scene if chosen_actions(options) else _bakeable
        to_bake = (effect for scene in _scenes() for effect in needed(scene))
        if not options.enable_scripts and any(map(_has_python_drivers, to_bake)):
            raise MotionError("A bake needs its Python drivers. If you trust it, --enable-scripts.")
        baked, outcome.error = _bake_scenes(_scenes())
        notes = [f'"{e.owner.name}": {note}' for e in baked for note in e.notes]
        actions, more_notes = _bake_actions(options) if chosen_actions(options) else ([], [])
        if baked or is_behind or actions:
            save_file(file)
            outcome.written, outcome.actions = str(file.path.absolute()), actions
            outcome.baked, outcome.notes = [effect.id for effect in baked], notes + more_notes
    elif "BROKEN" in states:
        outcome.error = "Not baked, since an effect is broken."
    _check(outcome)


def _bake_actions(options: argparse.Namespace) -> tuple[list[str], list[str]]:
    """The names of the new actions, and notes on them."""
    scene: Any = bpy.context.scene
    rigs = [_named(scene.objects, options.rig)] if options.rig else baking.bakeable_rigs(scene)
    if len(rigs) != 1:
        raise MotionError("Name the rig with --rig." if rigs else "It has no rig with a spring.")
    given = {"actions": chosen_actions(options), "play_once": options.play_once or ()}
    actions, notes = finish(collecting(baking.bake_actions(scene, rigs[0], given)))
    return [action.name for action in actions], notes


def _bake_scenes(scenes: Sequence[Scene]) -> tuple[list[api.Effect], str | None]:
    """The effects that were baked, and an error that names those that could not be."""
    baked: list[api.Effect] = []
    failures: list[str] = []
    for scene in scenes:
        try:
            baked += api.bake_all(scene=scene)
        except api.PartlyBaked as partly:
            baked += partly.baked
            failures += partly.failures
    error = " ".join(["Not everything was baked.", *dict.fromkeys(failures)]) if failures else None
    return list({effect.id: effect for effect in baked}.values()), error


def _bakeable(scene: Scene) -> Iterator[AnyEffect]:
    for effect in lifecycle.in_scene(scene):
        status = health.status(effect)
        if status.is_stale and not (status.missing or status.problem):
            yield effect


def _has_python_drivers(effect: AnyEffect) -> bool:
    return health.ask(lambda known: bool(known.kind.trace(known).scripted), effect, False)


def _unused_clip_path(path: Path, options: argparse.Namespace, earlier: Sequence[Outcome]) -> Path:
    """Only the drive knows whether "Shot.glb" and "shot.glb" are one file, once either exists."""
    clip = clip_path(path, options)
    require_writable(clip)
    for other in earlier if clip.exists() else ():
        if other.written and Path(other.written).exists() and clip.samefile(other.written):
            raise MotionError(f'Its clip would replace that of "{other.file}". Rename either.')
    return clip


def _export(outcome: Outcome, path: Path, options: argparse.Namespace) -> None:
    """Bake the stale effects in memory, and write the clip. The .blend file is not saved."""
    scene: Any = _named(bpy.data.scenes, options.scene) if options.scene else bpy.context.scene
    objects = options.object and [_named(scene.objects, name) for name in options.object]
    names = "clip", "frame_start", "frame_end", "samples", "from_zero", "play_once", "deform_only"
    settings = {name: getattr(options, name) for name in names}
    settings["actions"] = chosen_actions(options)
    baked, failure = _bake_scenes([scene])
    clip = api.export_clip(path, scene=scene, objects=objects, **settings)
    outcome.written, outcome.notes = str(clip.filepath), clip.notes
    outcome.baked, outcome.error = [effect.id for effect in baked], failure
    if bpy.app.autoexec_fail and any(map(_has_python_drivers, lifecycle.in_scene(scene))):
        outcome.notes.append("Its Python drivers did not run. If you trust it, --enable-scripts.")


def _local_scenes() -> list[Scene]:
    return [scene for scene in bpy.data.scenes if not scene.library]


def _scenes() -> list[Scene]:
    scenes = _local_scenes()
    for scene in scenes:
        # Listing the effects also gives each duplicated object an effect of its own.
        api.effects(scene=scene)
    return scenes


def _named(items: Any, name: str) -> Any:
    if name not in items:
        raise MotionError(f'It has no "{name}".')
    return items[name]
