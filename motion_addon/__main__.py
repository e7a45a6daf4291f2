"""The command line: `python -m motion_addon demo OUT_DIR`."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m motion_addon")
    commands = parser.add_subparsers(dest="command", required=True)
    demo = commands.add_parser("demo", help="write a showcase .blend and its contact sheet")
    demo.add_argument("folder", metavar="OUT_DIR", type=Path)
    folder = parser.parse_args().folder.resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder {folder}: {error.strerror}")
    try:
        import bpy  # noqa: F401
    except ImportError as error:
        sys.exit(f"Blender's Python module did not load. Install what it names: {error}")
    from . import register
    from .demo import write_demo

    register()
    for path in write_demo(folder):
        print(f"Wrote {path}", flush=True)
    # bpy 4.2 can crash and 4.5 hang as the interpreter exits.
    os._exit(0)


if __name__ == "__main__":
    main()
