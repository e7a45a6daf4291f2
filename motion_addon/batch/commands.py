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
    """`blender -c motion`."""
    try:
        return run(parse(new_parser("blender -c motion")[0], arguments))
    except SystemExit as stop:
        return int(stop.code or 0)


def run(options: argparse.Namespace) -> int:
    """The exit status: 1 if any file is not in order."""
    results, as_json = [], getattr(options, "json", False)
    for path in options.files:
        with chatter_to_stderr():
            results.append(_result_for(path, options))
        for line in () if as_json else _lines(results[-1]):
            print(f"{path}: {line}", flush=True)
    is_fine = all(result["ok"] for result in results)
    if as_json:
        print(json.dumps({"ok": is_fine, "files": results}, indent=2), flush=True)
    return int(not is_fine)


def _result_for(path: Path, options: argparse.Namespace) -> Result:
    result: Result = {"file": str(path), "ok": False, "error": None, "effects": []}
    try:
        open_file(path, runs_scripts=options.enable_scripts)
        return result | _COMMANDS[options.command](path, options)
    except MotionError as error:
        return result | {"error": str(error)}
    except Exception as error:  # noqa: BLE001
        # A fault of ours on one file must not cost a night's batch.
        traceback.print_exc()
        return result | {"error": f"Unexpected {type(error).__name__}: {error}"}


def _check(path: Path, options: argparse.Namespace) -> Result:
    effects = [finding._asdict() for scene in _scenes() for finding in findings(scene)]
    is_fine = all(effect["state"] == "OK" for effect in effects)
    return {"ok": is_fine, "effects": effects}


def _bake(path: Path, options: argparse.Namespace) -> Result:
    """All of a file's stale effects, or none."""
    before = _check(path, options)
    states = [effect["state"] for effect in before["effects"]]
    if "BROKEN" in states:
        return before | {"error": "Not baked, since an effect is broken."}
    if "STALE" not in states:
        return before
    require_savable(path)
    for scene in () if options.enable_scripts else _scenes():
        stale = filter(staleness.is_stale, lifecycle.in_scene(scene))
        if any(effect.kind.trace(effect).scripted for effect in stale):
            raise MotionError("A bake needs its Python drivers. If you trust it, --enable-scripts.")
    baked = {effect.id for scene in _scenes() for effect in api.bake_all(scene=scene)}
    save_file(path)
    return _check(path, options) | {"done": f"Baked {len(baked)}, and saved."}


def _export(path: Path, options: argparse.Namespace) -> Result:
    """What is stale is baked first, for the clip alone."""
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
        # This gives duplicates effects of their own.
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
