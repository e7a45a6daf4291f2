"""Developer commands. Each one sets up the pinned environment that it needs."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path

from environments import (
    BLENDERS,
    DEFAULT_BLENDER,
    NEWEST_BLENDER,
    OLDEST_BLENDER,
    ROOT,
    VENVS,
    blender_python,
    install_validator,
    lint_python,
)


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, check=True, cwd=ROOT, env=env)


def setup(series: str, _arguments: list[str]) -> None:
    blender_python(series)


def demo(series: str, arguments: list[str]) -> None:
    folder = Path(arguments[0]).resolve() if arguments else ROOT / "build" / "demo"
    run(blender_python(series), "-m", "motion_addon", "demo", folder)


def manual(series: str, arguments: list[str]) -> None:
    python = blender_python(series)
    run(python, "-m", "scripts.settings_reference")
    run(python, "-m", "scripts.settings_types")
    run(python, "-m", "scripts.help_pages")
    if arguments[:1] == ["pictures"]:
        run(python, "-m", "scripts.manual_pictures", *arguments[1:])


def test(series: str, arguments: list[str]) -> None:
    install_validator()
    run_pytest(series, ["--ignore=tests/window", *arguments])


def window(series: str, arguments: list[str]) -> None:
    run_pytest(series, ["tests/window", *arguments])


def run_pytest(series: str, arguments: list[str]) -> None:
    # Tests differ widely in length. With work stealing, no core idles while another has a queue.
    options = ["--numprocesses=auto", "--dist=worksteal"]
    env = os.environ | {
        # Older numpy starts threads for the smallest solve, and they compete for the busy cores.
        "OPENBLAS_NUM_THREADS": "1",
        # Many tests start a Python, which would otherwise spend seconds on compiling.
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(VENVS / "bytecode"),
    }
    run(blender_python(series), "-m", "pytest", *options, *arguments, env=env)


def bench(series: str, arguments: list[str]) -> None:
    run(blender_python(series), "-m", "benchmarks", *arguments)


def build(series: str, arguments: list[str]) -> None:
    run(blender_python(series), ROOT / "scripts" / "build_extension.py", *arguments)


def lint(_series: str, _arguments: list[str]) -> None:
    python = lint_python()
    run(python, "-m", "ruff", "check", ".")
    run(python, "-m", "ruff", "format", "--check", ".")
    run(python, "-m", "mypy")


COMMANDS = {
    command.__name__: command for command in (setup, demo, test, window, bench, build, lint, manual)
}
HELP = """\
setup            only make the environment
demo [FOLDER]    build the showcase .blend and its contact sheet (default: build/demo)
test [ARGS]      run pytest against real bpy, on every core
window [ARGS]    test the built zip in a windowed Blender ($BLENDER or PATH) under Xvfb
bench [SUITE]    print the speed ratios and their targets
build [FOLDER]   write and validate the extension zip (default: dist)
lint             run ruff and mypy
manual [pictures [PAGE]]  write the reference, types and Help text, and render the animations
"""
SERIES_GROUPS = {
    "all": list(BLENDERS),
    "others": [series for series in BLENDERS if series != DEFAULT_BLENDER],
}


def selection(series: str) -> list[str]:
    """The tests that a version gets in a group, so that CI ends in time.

    Each side of Blender's changes between 4 and 5, and of numpy's between 1 and 2, gets every test.
    """
    if series == DEFAULT_BLENDER:
        return []
    return ["--brief"] if series in {OLDEST_BLENDER, NEWEST_BLENDER} else ["-m", "every_version"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument(
        "--bpy",
        choices=[*BLENDERS, *SERIES_GROUPS],
        default=DEFAULT_BLENDER,
        help="the Blender version (default: %(default)s); 'others' is all but the default",
    )
    options, arguments = parser.parse_known_args()
    is_group = options.bpy in SERIES_GROUPS
    status = 0
    # A failure does not stop the later versions, so that one run shows which of them it affects.
    for series in SERIES_GROUPS.get(options.bpy, [options.bpy]):
        if is_group:
            print(f"Running {options.command} with bpy {series}", flush=True)
        chosen = selection(series) if is_group and options.command == "test" else []
        try:
            COMMANDS[options.command](series, [*chosen, *arguments])
        except subprocess.CalledProcessError as failure:
            if is_group:
                print(f"{options.command} failed with bpy {series}", file=sys.stderr)
            status = status or failure.returncode
    return status


if __name__ == "__main__":
    sys.exit(main())
