"""Run a command on each file in turn. One that fails does not stop the others."""

from __future__ import annotations

import argparse
import json
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from .. import api
from ..core.errors import MotionError
from ..framework import lifecycle, staleness
from ..framework.health import findings
from .arguments import clip_path, new_parser, parse
from .blend_files import open_file, require_savable, save_file
from .chatter import chatter_to_stderr

Result = dict[str, Any]


def from_blender(arguments: Sequence[str]) -> int:
    """Run `blender -c motion`, and return its exit status."""
    parser, _ = new_parser("blender -c motion")
    try:
        return run(parse(parser, arguments))
    except SystemExit as stop:
        return int(stop.code or 0)


def run(options: argparse.Namespace) -> int:
    """Run the command on every file. The exit status is 1 if any failed or is not up to date."""
    as_json = getattr(options, "json", False)
    results = []
    for path in options.files:
        with chatter_to_stderr():
            result = _result_for(path, options)
        results.append(result)
        if not as_json:
            for line in _lines(result):
                print(f"{path}: {line}", flush=True)
    is_ok = all(result["ok"] for result in results)
    if as_json:
        print(json.dumps({"ok": is_ok, "files": results}, indent=2), flush=True)
    return int(not is_ok)


def _result_for(path: Path, options: argparse.Namespace) -> Result:
    result: Result = {"file": str(path), "ok": False, "error": None, "effects": []}
    try:
        open_file(path, runs_scripts=options.enable_scripts)
        return result | _COMMANDS[options.command](path, options)
    except MotionError as error:
        return result | {"error": str(error)}
    except Exception as error:  # noqa: BLE001
        # A bug that one file triggers must not stop the rest of the batch.
        traceback.print_exc()
        return result | {"error": f"Unexpected {type(error).__name__}: {error}"}


def _check(path: Path, options: argparse.Namespace) -> Result:
    effects = [finding._asdict() for scene in _scenes() for finding in findings(scene)]
    is_ok = all(effect["state"] in {"OK", "LEFTOVER"} for effect in effects)
    return {"ok": is_ok, "effects": effects}


def _bake(path: Path, options: argparse.Namespace) -> Result:
    """Bake and save all of a file's stale effects, or leave the file unchanged."""
    before = _check(path, options)
    states = [effect["state"] for effect in before["effects"]]
    if "BROKEN" in states:
        return before | {"error": "Not baked, since an effect is broken."}
    if "STALE" not in states:
        return before
    require_savable(path)
    if not options.enable_scripts:
        _require_no_python_drivers()
    baked = {effect.id for scene in _scenes() for effect in api.bake_all(scene=scene)}
    save_file(path)
    return _check(path, options) | {"done": f"Baked {len(baked)}, and saved."}


def _require_no_python_drivers() -> None:
    for scene in _scenes():
        stale = filter(staleness.is_stale, lifecycle.in_scene(scene))
        if any(effect.kind.trace(effect).scripted for effect in stale):
            raise MotionError("A bake needs its Python drivers. If you trust it, --enable-scripts.")


def _export(path: Path, options: argparse.Namespace) -> Result:
    """Bake the stale effects in memory, and write the clip. The .blend file is not saved."""
    scene: Any = _named(bpy.data.scenes, options.scene) if options.scene else bpy.context.scene
    objects = options.object and [_named(scene.objects, name) for name in options.object]
    names = "clip", "frame_start", "frame_end", "samples", "from_zero"
    settings = {name: getattr(options, name) for name in names}
    api.bake_all(scene=scene)
    clip = api.export_clip(clip_path(path, options), scene=scene, objects=objects, **settings)
    if bpy.app.autoexec_fail and any(e.kind.trace(e).scripted for e in lifecycle.in_scene(scene)):
        clip.notes.append("Its Python drivers did not run. If you trust it, --enable-scripts.")
    return {"ok": True, "done": " ".join([f"Wrote {clip.filepath}.", *clip.notes])}


_COMMANDS = {"check": _check, "bake": _bake, "export": _export}


def _scenes() -> list[Scene]:
    scenes = [scene for scene in bpy.data.scenes if not scene.library]
    for scene in scenes:
        # Listing the effects also gives each duplicated object an effect of its own.
        api.effects(scene=scene)
    return scenes


def _named(items: Any, name: str) -> Any:
    if name not in items:
        raise MotionError(f'It has no "{name}".')
    return items[name]


def _lines(result: Result) -> Iterator[str]:
    for effect in result["effects"]:
        if effect["state"] != "OK":
            yield f'"{effect["name"]}" {effect["message"]}'
    if result["error"]:
        yield f"Error: {result['error']}"
    elif "done" in result:
        yield result["done"]
    elif result["ok"]:
        yield f"Up to date. Effects: {len(result['effects'])}."
