"""The command-line parser. It does not import bpy, so help and usage errors appear at once."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..blender.files import require_writable
from ..core.errors import MotionError
from .wildcards import expanded, is_pattern

CLIP_SUFFIXES = ".glb", ".fbx"


def new_parser(program: str) -> tuple[argparse.ArgumentParser, Any]:
    """The parser and its subparsers, to which a caller can add more commands."""
    parser = argparse.ArgumentParser(prog=program, allow_abbrev=False)
    commands = parser.add_subparsers(dest="command", required=True)
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument(
        "files",
        metavar="FILE",
        nargs="+",
        type=Path,
        help="a .blend file, or a pattern: shots/*.blend",
    )
    shared.add_argument(
        "--enable-scripts", action="store_true", help="trust the files to run their Python"
    )
    shared.add_argument(
        "--json-file", metavar="PATH", type=Path, help="write each file's outcome as UTF-8 JSON"
    )
    with_actions = argparse.ArgumentParser(add_help=False)
    choice = with_actions.add_mutually_exclusive_group()
    choice.add_argument(
        "--action", metavar="NAME", action="append", help="make this a clip; may be repeated"
    )
    choice.add_argument(
        "--all-actions", action="store_true", help="make a clip of each action that fits the rig"
    )
    with_actions.add_argument(
        "--play-once", metavar="NAME", action="append", help="do not loop this; may be repeated"
    )
    bake = commands.add_parser(
        "bake", parents=[shared, with_actions], help="bake what is stale, and save"
    )
    bake.add_argument(
        "--rig", metavar="NAME", help="whose actions to bake, if several rigs have springs"
    )
    check = commands.add_parser(
        "check", parents=[shared], help="fail if anything is stale or broken"
    )
    check.add_argument("--json", action="store_true", help="print the findings as JSON")
    export = commands.add_parser(
        "export", parents=[shared, with_actions], help="write each file's clips"
    )
    export.add_argument(
        "-o", "--output", type=Path, help="a .glb or .fbx file, or a folder (default: beside FILE)"
    )
    export.add_argument("--format", choices=("glb", "fbx"), default="glb")
    export.add_argument("--scene", help="instead of the one that the file opens with")
    export.add_argument(
        "--object", metavar="NAME", action="append", help="export only this; may be repeated"
    )
    export.add_argument("--clip", help="the animation's name")
    export.add_argument("--frame-start", type=int)
    export.add_argument("--frame-end", type=int)
    export.add_argument("--samples", type=int, help="keys for each frame")
    export.add_argument("--from-zero", action="store_true", help="start the clip at time 0")
    export.add_argument(
        "--deform-only", action="store_true", help="leave out the bones that deform nothing"
    )
    return parser, commands


def parse(parser: argparse.ArgumentParser, arguments: Sequence[str] | None) -> argparse.Namespace:
    options = parser.parse_args(arguments)
    if "files" not in options:
        return options
    is_export = options.command == "export"
    if is_export and len(options.files) > 1 and not options.output and is_clip(options.files[-1]):
        options.output = options.files.pop()
    options.files = expanded(options.files)
    try:
        if "action" in options:
            _check_actions(options)
        if is_export:
            _check_clip_paths(options)
        if options.json_file:
            _check_json_file(options.json_file, options.files)
    except (MotionError, OSError) as error:
        parser.error(str(error))
    return options


def chosen_actions(options: argparse.Namespace) -> list[str] | str | None:
    return "ALL" if options.all_actions else options.action


def _check_actions(options: argparse.Namespace) -> None:
    has_actions = bool(chosen_actions(options))
    for name in ("clip", "frame_start", "frame_end") if has_actions else ("play_once", "rig"):
        if getattr(options, name, None) is not None:
            fault = "does not go with" if has_actions else "needs"
            raise MotionError(f"--{name.replace('_', '-')} {fault} --action or --all-actions")


def _check_clip_paths(options: argparse.Namespace) -> None:
    if options.output and not (is_clip(options.output) or options.output.is_dir()):
        raise MotionError(
            f'the output must end in .glb or .fbx, or be a folder that exists: "{options.output}"'
        )
    sources: dict[Path, Path] = {}
    for file in options.files:
        clip = clip_path(file, options)
        if clip in sources and not is_pattern(file):
            raise MotionError(
                f'two files would be exported to one path: "{sources[clip]}" and "{file}"'
            )
        sources[clip] = file


def _check_json_file(path: Path, files: Sequence[Path]) -> None:
    """If PATH is forgotten, the first .blend file takes its place, and must not be overwritten."""
    is_input = os.path.realpath(path) in map(os.path.realpath, files)
    if is_input or is_clip(path) or path.suffix.lower().startswith(".blend"):
        raise MotionError(f'--json-file needs a path of its own, such as report.json, not "{path}"')
    require_writable(path)


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in CLIP_SUFFIXES


def clip_path(file: Path, options: argparse.Namespace) -> Path:
    output: Path = options.output or file.parent
    if options.output and is_clip(output):
        return output.absolute()
    return (output / f"{file.stem}.{options.format}").absolute()
