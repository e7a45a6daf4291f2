"""Write the API's types from the settings' declarations. A test checks that they are current.

A module that declares settings gets a `<module>_types.py` beside it. For an effect such as the
spring, that holds:

- `SpringOptions`: the keywords of its function in `api`.
- `SpringArguments`: those and the function's positional arguments, for `add_in_steps`.
- `SpringChanges`: the keywords of `Effect.update`.
- `SpringValues`: what `Effect.settings` gives.
- `SpringEffect`: the handle that uses them. At run time it is `Effect` itself.

Settings that belong to no effect, such as an export's, get only their options.
"""

from __future__ import annotations

import ast
import builtins
import collections.abc
import sys
import textwrap
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path

import bpy

from motion_addon.blender.process import run_and_exit
from motion_addon.effects.deal.deck import DeckSettings
from motion_addon.effects.registry import KINDS
from motion_addon.framework.declarations import arguments, specs
from motion_addon.framework.declarations.settings import Settings
from motion_addon.framework.declarations.specs import Choice, Input, Number, Spec
from motion_addon.framework.export import ExportSettings

ROOT = Path(__file__).resolve().parent.parent
_INDENT = "    "

_HEADER = '''\
"""Generated from {source} by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations
'''
_HANDLE = '''\
if TYPE_CHECKING:

    @dataclass(frozen=True)
    class {prefix}Values(Settings):
{values}

    class {prefix}Effect(Effect):
        """An `Effect` whose kind is known to be {kind}."""

        @property
        def settings(self) -> {prefix}Values: ...

        def update(self, **settings: Unpack[{prefix}Changes]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[{prefix}Changes]
        ) -> Job[None]: ...

else:
    {prefix}Effect = Effect'''
_MODULE_BY_NAME = {
    "dataclass": "dataclasses",
    "PathLike": "os",
    "Effect": "motion_addon.framework.handle",
    "Job": "motion_addon.core.jobs",
    "Position": "motion_addon.framework.declarations.specs",
    "Settings": "motion_addon.framework.declarations.settings",
}


def modules() -> dict[Path, str]:
    """The text of every generated module, by its path."""
    writers = [_Writer(kind.settings_type, kind.name) for kind in KINDS.values()]
    writers += [_Writer(DeckSettings), _Writer(ExportSettings)]
    return {writer.path: writer.text() for writer in writers}


class _Writer:
    def __init__(self, settings: type[Settings], kind: str | None = None) -> None:
        self._settings = settings
        self._kind = kind
        self._prefix = settings.__name__.removesuffix("Settings")
        self._keywords = {**settings.specs(), **settings.shortcuts}
        self._source = ROOT.joinpath(*settings.__module__.split(".")).with_suffix(".py")
        self.path = self._source.with_stem(f"{self._source.stem}_types")

    def text(self) -> str:
        blocks = [self._choice_aliases(), self._options()]
        if self._kind:
            blocks += [self._arguments(), self._changes(), self._handle()]
        body = "\n\n\n".join(filter(None, blocks))
        return f"{_HEADER.format(source=self._source.name)}\n{self._imports(body)}\n\n{body}\n"

    def _choice_aliases(self) -> str:
        return "\n".join(
            f"{self._alias(name)}: TypeAlias = {spec.accepted_type()}"
            for name, spec in self._keywords.items()
            if isinstance(spec, Choice)
        )

    def _options(self) -> str:
        names = [name for name in self._keywords if name not in self._settings.positional]
        fields = {name: self._accepted(name, "Default") for name in names}
        return self._typed_dict("Options", "TypedDict, Generic[Default]", fields)

    def _arguments(self) -> str:
        fields = {}
        for name in self._settings.positional:
            spec = self._keywords[name]
            accepted = self._accepted(name, "None")
            is_required = isinstance(spec, Input) and not (spec.max_count or spec.optional)
            fields[name] = f"Required[{accepted}]" if is_required else accepted
        return self._typed_dict("Arguments", f"{self._prefix}Options[None]", fields)

    def _changes(self) -> str:
        fields = {
            name: self._accepted(name, None)
            for name in self._settings.positional
            if not getattr(self._keywords[name], "fixed", False)
        }
        return self._typed_dict("Changes", f"{self._prefix}Options[Never]", fields)

    def _handle(self) -> str:
        fields = {
            name: self._alias(name) if isinstance(spec, Choice) else spec.stored_type()
            for name, spec in self._settings.specs().items()
        }
        values = textwrap.indent(self._fields(fields), _INDENT)
        return _HANDLE.format(prefix=self._prefix, kind=self._kind, values=values)

    def _alias(self, name: str) -> str:
        return self._prefix + name.title().replace("_", "")

    def _accepted(self, name: str, default: str | None) -> str:
        spec = self._keywords[name]
        accepted = self._alias(name) if isinstance(spec, Choice) else spec.accepted_type()
        return f"{accepted} | {default}" if default and not accepted.endswith("None") else accepted

    def _typed_dict(self, suffix: str, bases: str, fields: Mapping[str, str]) -> str:
        return f"class {self._prefix}{suffix}({bases}, total=False):\n{self._fields(fields)}"

    def _fields(self, fields: Mapping[str, str]) -> str:
        lines = []
        for name, annotation in fields.items():
            lines += [f"{name}: {annotation}", f'"""{_docstring(self._keywords[name])}"""']
        return textwrap.indent("\n".join(lines) or "pass", _INDENT)

    def _imports(self, body: str) -> str:
        names_by_module: dict[str, list[str]] = {}
        for name in sorted(_undefined_names(body)):
            module = _module_of(name, self._keywords.values())
            names_by_module.setdefault(module, []).append(name)
        order = sorted(names_by_module, key=lambda module: (_is_own(module), module))
        return "\n".join(
            f"from {self._relative(module)} import {', '.join(names_by_module[module])}"
            for module in order
        )

    def _relative(self, module: str) -> str:
        """An extension's package has no fixed name, so its own modules are imported relatively."""
        if not _is_own(module):
            return module
        package = self._settings.__module__.split(".")[:-1]
        target = module.split(".")
        while package and package[0] == target[0]:
            del package[0], target[0]
        return "." * (len(package) + 1) + ".".join(target)


def _docstring(spec: Spec) -> str:
    is_angle = isinstance(spec, Number) and spec.subtype == "ANGLE"
    return f"{spec.description}. Given in radians." if is_angle else f"{spec.description}."


def _is_own(module: str) -> bool:
    return module.startswith("motion_addon.")


def _undefined_names(code: str) -> set[str]:
    nodes = list(ast.walk(ast.parse(code)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    defined = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    defined |= {node.name for node in nodes if isinstance(node, ast.ClassDef)}
    return {node.id for node in names} - defined - set(dir(builtins))


def _module_of(name: str, used_specs: Iterable[Spec]) -> str:
    """Where a name in an annotation comes from. An effect's own spec may define types beside it."""
    if name in _MODULE_BY_NAME:
        return _MODULE_BY_NAME[name]
    if hasattr(bpy.types, name):
        return "bpy.types"
    own = {type(spec).__module__ for spec in used_specs} - {specs.__name__}
    for module in (collections.abc, typing, arguments, *(sys.modules[m] for m in sorted(own))):
        if hasattr(module, name):
            return module.__name__
    raise LookupError(f"A spec's type names {name}, which its module does not define.")


def _write() -> None:
    for path, text in modules().items():
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    run_and_exit(_write)
