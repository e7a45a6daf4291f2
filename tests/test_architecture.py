"""The rules of docs/architecture.md, checked on the source text."""

import ast
import functools
import graphlib
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "motion_addon"
# A module is named by its path in the package, without ".py": "core/geometry/vectors".
MODULES = {
    path.relative_to(PACKAGE).with_suffix("").as_posix(): path
    for path in sorted(PACKAGE.rglob("*.py"))
}
EFFECTS = {path.parent.name for path in PACKAGE.glob("effects/*/kind.py")}

# Each may import those before it. The `ui` folder of an effect belongs to the layer "ui".
LAYERS = [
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
# The other folders of core come after these, and do not import each other.
CORE_LAYERS = [
    "errors",
    "jobs",
    "remarks",
    "geometry",
    "bezier",
    "animation",
    "physics",
    "fracture",
]
BLENDER_LIBRARIES = {"bpy", "mathutils", "bpy_extras", "bl_operators", "gpu", "gpu_extras"}
MAX_MODULES_PER_FOLDER = 20

# Words that are spelled like an effect but mean something else, and where they may do so.
HOMONYMS = {
    "CURVE": ("blender/",),  # An object type
    "EXPLODE": ("blender/evaluation/",),  # A modifier type
    "SPRING": ("core/animation/", "framework/declarations/eases"),  # An ease
    ".follow": ("blender/", "framework/"),  # A method of Trace
    ".curve": ("core/",),  # A strand's rest shape
}


@functools.cache
def tree(module):
    return ast.parse(MODULES[module].read_text(encoding="utf-8"))


def resolve(parts):
    """The module that a dotted name is, or is defined in."""
    for end in range(len(parts), -1, -1):
        for candidate in ("/".join(parts[:end]), "/".join([*parts[:end], "__init__"])):
            if candidate in MODULES:
                return candidate
    raise AssertionError(parts)


def relative_imports(module, nodes):
    folders = module.split("/")[:-1]
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.level:
            base = folders[: len(folders) - node.level + 1]
            base += node.module.split(".") if node.module else []
            yield from (resolve([*base, alias.name]) for alias in node.names)


def all_imports():
    """Pairs of a module and one that it imports, anywhere in its text."""
    for module in MODULES:
        for imported in relative_imports(module, ast.walk(tree(module))):
            yield module, imported


def libraries(module):
    for node in ast.walk(tree(module)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]


def packages_around(module):
    folders = module.split("/")[:-1]
    return {"/".join([*folders[:end], "__init__"]) for end in range(len(folders) + 1)}


def layer_of(module):
    parts = module.split("/")
    return "ui" if "ui" in parts else parts[0]


def effect_of(module):
    """The effect whose folder, in effects or in core, holds the module. None if there is none."""
    parts = module.split("/")
    return parts[1] if parts[0] in {"effects", "core"} and parts[1] in EFFECTS else None


def is_shared(module):
    top, *rest = module.split("/")
    if top == "core":
        return rest[0] in CORE_LAYERS
    return top not in {"effects", "api", "demo"}


def operators_of_effects():
    return {
        node.value.value
        for module in filter(effect_of, MODULES)
        for node in ast.walk(tree(module))
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "bl_idname"
    }


def strings_and_attributes(module):
    """Attributes are written with their dot."""
    for node in ast.walk(tree(module)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.Attribute):
            yield f".{node.attr}"


def test_only_known_libraries_are_imported_and_the_package_itself_only_relatively():
    for module in MODULES:
        allowed = {"numpy"} if layer_of(module) == "core" else {"numpy", *BLENDER_LIBRARIES}
        assert set(libraries(module)) <= allowed | sys.stdlib_module_names, module


def test_imports_point_down_the_layers():
    upward = [
        (module, imported)
        for module, imported in all_imports()
        if LAYERS.index(layer_of(imported)) > LAYERS.index(layer_of(module))
    ]
    assert upward == []


def test_imports_point_down_the_layers_of_the_core():
    for module, imported in all_imports():
        if layer_of(module) == "core":
            own, other = module.split("/")[1], imported.split("/")[1]
            below = CORE_LAYERS[: CORE_LAYERS.index(own)] if own in CORE_LAYERS else CORE_LAYERS
            assert other in [own, *below], f"{module} imports {imported}"


def test_no_effect_imports_another():
    for module, imported in all_imports():
        if effect_of(module):
            assert effect_of(imported) in {None, effect_of(module)}, f"{module} imports {imported}"
            assert imported != "effects/registry", f"{module} imports every effect"


def test_shared_code_imports_no_effect():
    offences = [
        (module, imported)
        for module, imported in all_imports()
        if is_shared(module) and effect_of(imported)
    ]
    assert offences == []


def test_shared_code_names_no_effect():
    names = operators_of_effects()
    for effect in EFFECTS:
        # Its kind, its group in the record, and its function in the API.
        names |= {effect.upper(), f".{effect}", f".add_{effect}"}
    offences = [
        (module, word)
        for module in filter(is_shared, MODULES)
        for word in names.intersection(strings_and_attributes(module))
        if not module.startswith(HOMONYMS.get(word, ()))
    ]
    assert offences == []


def test_the_registry_lists_every_effect_under_the_name_of_its_folder():
    from motion_addon.effects.registry import PACKAGES

    assert {name.upper(): f"motion_addon.effects.{name}" for name in EFFECTS} == PACKAGES


def test_imports_form_no_cycle_so_any_module_can_be_imported_first():
    graph = graphlib.TopologicalSorter()
    for module in MODULES:
        # Imports inside functions, or for type checking only, do not run at import time.
        for imported in relative_imports(module, tree(module).body):
            graph.add(module, imported, *(packages_around(imported) - packages_around(module)))
    assert set(graph.static_order()) <= MODULES.keys()


def test_no_folder_is_crowded():
    counts = Counter(path.parent for path in MODULES.values() if path.name != "__init__.py")
    assert [folder for folder, count in counts.items() if count > MAX_MODULES_PER_FOLDER] == []


def test_only_compat_knows_versions():
    pattern = re.compile(r"app\.version|channelbag|\.slots\b|\.id_root")
    matches = [name for name, path in MODULES.items() if pattern.search(path.read_text("utf-8"))]
    assert matches == ["blender/compat"]


def test_the_core_imports_without_blender():
    names = [
        "motion_addon." + module.removesuffix("/__init__").replace("/", ".")
        for module in MODULES
        if layer_of(module) == "core"
    ]
    code = f"import sys; sys.modules.update(bpy=None, mathutils=None); import {', '.join(names)}"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
