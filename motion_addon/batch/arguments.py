"""The command-line parser. It does not import bpy, so help and usage errors appear at once."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

CLIP_SUFFIXES = ".glb", ".fbx"


def new_parser(program: str) -> tuple[argparse.ArgumentParser, Any]:
    """The parser and its subparsers, to which a caller can add more commands."""
    parser = argparse.ArgumentParser(prog=program, allow_abbrev=False)
    commands = parser.add_subparsers(dest="command", required=True)
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("files", metavar="FILE", nargs="+", type=Path, help="a .blend file")
    shared.add_argument(
        "--enable-scripts", action="store_true", help="trust the files to run their Python"
    )
    commands.add_parser("bake", parents=[shared], help="bake what is stale, and save")
    check = commands.add_parser(
        "check", parents=[shared], help="fail if anything is stale or broken"
    )
    check.add_argument("--json", action="store_true", help="print the findings as JSON")
    export = commands.add_parser("export", parents=[shared], help="write each file's clip")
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
    return parser, commands


def parse(parser: argparse.ArgumentParser, arguments: Sequence[str] | None) -> argparse.Namespace:
    options = parser.parse_args(arguments)
    if options.command != "export":
        return options
    if len(options.files) > 1 and not options.output and is_clip(options.files[-1]):
        options.output = options.files.pop()
    if options.output and not (is_clip(options.output) or options.output.is_dir()):
        parser.error("the output must end in .glb or .fbx, or be a folder that exists")
    if len({clip_path(file, options) for file in options.files}) < len(options.files):
        parser.error("two files would be exported to one path")
    return options


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in CLIP_SUFFIXES


def clip_path(file: Path, options: argparse.Namespace) -> Path:
    output: Path = options.output or file.parent
    if options.output and is_clip(output):
        return output.absolute()
    return (output / f"{file.stem}.{options.format}").absolute()
