"""Pinned virtual environments, made on demand with uv. Needs only the standard library."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
VENVS = ROOT / ".venvs"
UV = "uv==0.13.15"


class Pins(NamedTuple):
    python: str
    bpy: str
    numpy: str


# From oldest to newest. Each series gets the Python and the numpy that Blender ships with it.
BLENDERS = {
    "4.2": Pins(python="3.11", bpy="4.2.23", numpy="1.24.3"),
    "4.5": Pins(python="3.11", bpy="4.5.18", numpy="1.26.4"),
    "5.2": Pins(python="3.13", bpy="5.2.6", numpy="2.3.5"),
    "5.3": Pins(python="3.13", bpy="5.3.1", numpy="2.3.5"),
}
OLDEST_BLENDER, *_, NEWEST_BLENDER = BLENDERS
# One of the two on which the solver tests run, so that a plain `test` leaves nothing out.
DEFAULT_BLENDER = OLDEST_BLENDER if sys.version_info[:2] == (3, 11) else NEWEST_BLENDER

# The package that provides each system library that bpy needs.
DEBIAN_PACKAGES = {
    "libX11.so.6": "libx11-6",
    "libXi.so.6": "libxi6",
    "libXfixes.so.3": "libxfixes3",
    "libXrender.so.1": "libxrender1",
    "libXxf86vm.so.1": "libxxf86vm1",
    "libXext.so.6": "libxext6",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libSM.so.6": "libsm6",
    "libICE.so.6": "libice6",
    "libGL.so.1": "libgl1",
}


def blender_python(series: str) -> Path:
    """The interpreter of an environment that holds this series' bpy and the test tools."""
    pins = BLENDERS[series]
    requirements = [f"bpy=={pins.bpy}", f"numpy=={pins.numpy}", "--group", "test"]
    python = _environment(f"bpy-{series}", pins.python, requirements)
    _require_system_libraries(python)
    return python


def lint_python() -> Path:
    return _environment("lint", BLENDERS[DEFAULT_BLENDER].python, ["--group", "lint"])


def install_validator() -> None:
    """Installs Khronos's glTF validator and three.js. Without npm, the export tests skip them."""
    folder = ROOT / "tests" / "validator"
    npm = shutil.which("npm")
    packages = [folder / "node_modules" / name for name in ("gltf-validator", "three")]
    if npm and not all(package.exists() for package in packages):
        subprocess.run([npm, "install", "--silent", "--no-package-lock"], check=True, cwd=folder)


def _environment(name: str, python_version: str, requirements: list[str]) -> Path:
    """Returns its interpreter. A stamp file records the requirements, to install only on change."""
    folder = VENVS / name
    python = _executable(folder, "python")
    stamp = folder / "requirements.stamp"
    wanted = "\n".join([*requirements, (ROOT / "pyproject.toml").read_text(encoding="utf-8")])
    if python.exists() and stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return python
    print(f"Setting up {folder.relative_to(ROOT)}", flush=True)
    uv = _uv()
    if not python.exists():
        base = _find_python(uv, python_version)
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", base, folder], check=True)
    install: list[str | Path] = [uv, "pip", "install", "--quiet", "--python", python]
    subprocess.run([*install, *requirements], check=True, cwd=ROOT)
    stamp.write_text(wanted, encoding="utf-8")
    return python


def _executable(folder: Path, name: str) -> Path:
    return folder / "Scripts" / f"{name}.exe" if os.name == "nt" else folder / "bin" / name


def _succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def _uv() -> Path:
    folder = VENVS / UV.replace("==", "-")
    uv = _executable(folder, "uv")
    if uv.exists():
        return uv
    if _succeeds(sys.executable, "-m", "venv", folder):
        pip: list[str | Path] = [_executable(folder, "python"), "-m", "pip", "install"]
    elif _succeeds(sys.executable, "-m", "pip", "--version"):
        # Debian's Python cannot make a venv until python3-venv is installed.
        pip = [sys.executable, "-m", "pip", "install", "--upgrade", "--target", folder]
    elif installed := shutil.which("uv"):
        return Path(installed)
    else:
        sys.exit("This Python has neither venv nor pip. On Debian: apt install python3-venv")
    subprocess.run([*pip, "--quiet", UV], check=True)
    return uv


def _find_python(uv: Path, version: str) -> str:
    """The value for `uv venv --python`: a Python that uv finds, else pyenv's, else a download."""
    if _succeeds(uv, "python", "find", "--system", version):
        return version
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")) / "versions"
    for versions in (pyenv, Path(sys.base_prefix).parent):
        for python in sorted(versions.glob(f"{version}.*/bin/python")):
            return str(python)
    if _succeeds(uv, "python", "install", "--no-bin", version):
        return version
    if micromamba := shutil.which("micromamba"):
        prefix = VENVS / f"python-{version}"
        channel = ["--override-channels", "--channel", "conda-forge"]
        if _succeeds(micromamba, "create", "-y", "-p", prefix, *channel, f"python={version}"):
            return str(prefix / "bin" / "python")
    sys.exit(f"Python {version} was not found and could not be downloaded. Install it and retry.")


def _require_system_libraries(python: Path) -> None:
    if not sys.platform.startswith("linux") or not shutil.which("ldd"):
        return
    modules = python.parent.parent.glob("lib/*/site-packages/bpy/__init__*.so")
    report = subprocess.run(["ldd", *modules], capture_output=True, text=True, check=False).stdout
    missing = sorted(set(re.findall(r"(\S+) => not found", report)))
    if missing:
        packages = " ".join(DEBIAN_PACKAGES[name] for name in missing if name in DEBIAN_PACKAGES)
        sys.exit(
            f"Blender needs system libraries that are missing: {', '.join(missing)}\n"
            f"On Debian or Ubuntu: sudo apt install {packages}"
        )
