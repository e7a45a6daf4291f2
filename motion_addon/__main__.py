"""`python -m motion_addon`: the batch commands, and the demo."""

from __future__ import annotations

import sys
from pathlib import Path

from .batch.arguments import new_parser, parse
from .batch.chatter import chatter_to_stderr, escape_unprintable_names


def main() -> None:
    parser, commands = new_parser("python -m motion_addon")
    demo = commands.add_parser("demo", help="write a showcase .blend and its contact sheet")
    demo.add_argument("folder", metavar="OUT_DIR", type=Path)
    options = parse(parser, None)
    if options.command == "demo":
        try:
            options.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            parser.error(f"cannot make the folder {options.folder}: {error.strerror}")
    # bpy is slow to load, so the arguments are checked first.
    try:
        with chatter_to_stderr():
            import bpy  # noqa: F401
    except ImportError as error:
        sys.exit(f"Blender's Python module did not load. Install what it names: {error}")
    from . import register
    from .batch.commands import run
    from .blender.process import run_and_exit
    from .demo import write_demo

    def work() -> int:
        register()
        if options.command != "demo":
            return run(options)
        escape_unprintable_names()
        for path in write_demo(options.folder.resolve()):
            print(f"Wrote {path}")
        return 0

    run_and_exit(work)


if __name__ == "__main__":
    main()
