import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "motion_addon"
MODULES = sorted(PACKAGE.rglob("*.py"))
LEVELS = [
    "core",
    "blender",
    "framework",
    "effects",
    "api",
    "batch",
    "ui",
    "__init__",
    "demo",
    "__main__",
]


def imports(path):
    """The dotted names that a module imports, with the package itself written as "."."""
    folders = path.relative_to(PACKAGE).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [".", *folders[: len(folders) - node.level + 1]] if node.level else []
            module = node.module.split(".") if node.module else []
            yield from ([*base, *module, alias.name] for alias in node.names)


def level_of(parts):
    return "ui" if "ui" in parts else parts[0] if parts[0] in LEVELS else "__init__"


@pytest.mark.parametrize("path", MODULES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_imports_are_relative_and_point_one_way(path):
    level = level_of(path.relative_to(PACKAGE).with_suffix("").parts)
    libraries = (
        {"numpy"}
        if level == "core"
        else {"numpy", "bpy", "mathutils", "bpy_extras", "bl_operators", "gpu", "gpu_extras"}
    )
    for first, *rest in imports(path):
        if first != ".":
            assert first in libraries | sys.stdlib_module_names
        else:
            assert LEVELS.index(level_of(rest)) <= LEVELS.index(level)


def test_only_compat_knows_versions():
    pattern = re.compile(r"app\.version|channelbag|\.slots\b|\.id_root")
    assert [p.name for p in MODULES if pattern.search(p.read_text(encoding="utf-8"))] == [
        "compat.py"
    ]


def test_the_core_imports_without_blender():
    paths = (PACKAGE / "core").rglob("[a-z]*.py")
    names = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]
    code = f"import sys; sys.modules.update(bpy=None, mathutils=None); import {', '.join(names)}"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
