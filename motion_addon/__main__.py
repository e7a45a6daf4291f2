"""The command line: `python -m motion_addon demo OUT_DIR`."""

from __future__ import annotations

import argparse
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
    from .blender.process import run_and_exit
    from .demo import write_demo

    def write() -> None:
        register()
        for path in write_demo(folder):
            print(f"Wrote {path}")

    run_and_exit(write)


if __name__ == "__main__":
    main()
