"""Build and validate the extension zip with the tool that ships in the bpy wheel."""

from __future__ import annotations

import importlib.metadata
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MANIFEST = ROOT / "blender_manifest.toml"
PACKAGE = ROOT / "motion_addon"
# These serve only the pip package. Type checkers look for `py.typed` only in site-packages, and
# read an extension's annotations without it.
PIP_ONLY = {PACKAGE / name for name in ("__main__.py", "demo", "blender/process.py", "py.typed")}


def build(folder: Path) -> Path:
    wheel = Path(str(importlib.metadata.distribution("bpy").locate_file("bpy")))
    tool = next(wheel.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    tags = next(wheel.glob("*/scripts/modules/**/tags.py"))
    manifest = tomllib.loads(MANIFEST.read_text(encoding="utf-8"))
    archive = folder / f"{manifest['id']}-{manifest['version']}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        # The zip needs `__init__.py` beside the manifest, so both are copied to one folder.
        source = Path(scratch) / "source"
        shutil.copytree(PACKAGE, source, ignore=_left_out)
        shutil.copy(MANIFEST, source)
        shutil.copy(ROOT / "LICENSE", source)
        steps: list[list[str | Path]] = [
            ["build", "--source-dir", source, "--output-filepath", archive],
            ["validate", archive],
        ]
        for step in steps:
            subprocess.run([sys.executable, tool, *step, "--valid-tags", tags], check=True)
    return archive


def _left_out(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name == "__pycache__" or Path(folder, name) in PIP_ONLY]


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist"))
