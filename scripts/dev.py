"""Developer commands. Each one sets up the pinned environment that it needs."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from environments import (
    BLENDERS,
    DEFAULT_BLENDER,
    ROOT,
    blender_python,
    install_validator,
    lint_python,
)

PYTEST = ("-m", "pytest", "--ignore=tests/window")


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=ROOT)


def demo(series: str, arguments: list[str]) -> None:
    folder = Path(arguments[0]).resolve() if arguments else ROOT / "build" / "demo"
    run(blender_python(series), "-m", "motion_addon", "demo", folder)


def manual(series: str, arguments: list[str]) -> None:
    python = blender_python(series)
    run(python, "-m", "scripts.settings_reference")
    if arguments[:1] == ["pictures"]:
        run(python, "-m", "scripts.manual_pictures", *arguments[1:])


def test(series: str, arguments: list[str]) -> None:
    install_validator()
    run(blender_python(series), *PYTEST, *arguments)


def test_every_series(arguments: list[str]) -> int:
    """One series to a core. Each report is printed whole, so that they do not mix."""

    def tested(python: Path) -> subprocess.CompletedProcess[bytes]:
        spared = ["-m", "not solver"] if python in pythons[1:-1] else []
        command = [str(python), *PYTEST, *spared, "-p", "no:cacheprovider", *arguments]
        # Older numpy starts threads for the smallest solve, and they fight over busy cores.
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        return subprocess.run(
            command,
            cwd=ROOT,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )

    install_validator()
    pythons = [blender_python(series) for series in BLENDERS]
    status = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for series, result in zip(BLENDERS, pool.map(tested, pythons), strict=True):
            print(f"bpy {series}\n{result.stdout.decode(errors='replace')}", flush=True)
            status = status or result.returncode
    return status


def window(series: str, arguments: list[str]) -> None:
    run(blender_python(series), "-m", "pytest", "tests/window", *arguments)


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
    command.__name__: command for command in (demo, test, window, bench, build, lint, manual)
}
HELP = """\
demo [FOLDER]    build the showcase .blend and its contact sheet (default: build/demo)
test [ARGS]      run pytest against real bpy
window [ARGS]    test the built zip in a windowed Blender ($BLENDER or PATH) under Xvfb
bench [SUITE]    print the speed ratios and their targets
build [FOLDER]   write and validate the extension zip (default: dist)
lint             run ruff and mypy
manual [pictures [PAGE]]  write the settings reference, and render the animations
"""


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("--bpy", choices=[*BLENDERS, "all"], default=DEFAULT_BLENDER)
    options, arguments = parser.parse_known_args()
    try:
        if (options.command, options.bpy) == ("test", "all"):
            return test_every_series(arguments)
        for series in BLENDERS if options.bpy == "all" else [options.bpy]:
            COMMANDS[options.command](series, arguments)
    except subprocess.CalledProcessError as failure:
        return failure.returncode
    return 0


if __name__ == "__main__":
    sys.exit(main())
