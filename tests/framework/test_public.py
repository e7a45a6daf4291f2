"""What scripts that were written against a release rely on. tests/data/public.txt pins it."""

import dataclasses
import inspect
import json
import typing
from pathlib import Path

import bpy
import pytest

from motion_addon import api
from motion_addon.batch.arguments import new_parser
from motion_addon.core import bezier
from motion_addon.effects.deal.deck import DeckSettings
from motion_addon.effects.registry import KINDS
from motion_addon.framework.base import Kind
from motion_addon.framework.export import ExportSettings

pytestmark = pytest.mark.every_version

PINNED = Path(__file__).parent.parent / "data" / "public.txt"
EFFECT_SETTINGS = {name: kind.settings_type for name, kind in KINDS.items()}
OPERATOR_SETTINGS = EFFECT_SETTINGS | {"EXPORT": ExportSettings}


def argument_lines(name, function):
    for place, argument in enumerate(inspect.signature(function).parameters.values()):
        is_positional = argument.kind <= argument.POSITIONAL_OR_KEYWORD
        yield f"{name}({argument.name} at {place})" if is_positional else f"{name}({argument.name})"


def api_lines():
    for name in api.__all__:
        member = getattr(api, name)
        yield f"api.{name}"
        for place, field in enumerate(getattr(member, "_fields", ())):
            yield f"api.{name}.{field} at {place}"
        if inspect.isfunction(member):
            yield from argument_lines(f"api.{name}", member)
    yield from (f"Effect.{name}" for name in vars(api.Effect) if name[0] != "_")


def bezier_lines():
    for name in ("quadratic", "cubic", "hermite", "smooth"):
        yield from argument_lines(f"bezier.{name}", getattr(bezier, name))
    for place, field in enumerate(dataclasses.fields(bezier.Spline)):
        yield f"bezier.Spline.{field.name} at {place}"
    for name in ("position", "tangent", "arc_length"):
        yield from argument_lines(f"bezier.Spline.{name}", getattr(bezier.Spline, name))


def setting_lines():
    for kind, settings in (OPERATOR_SETTINGS | {"DECK": DeckSettings}).items():
        for name, spec in settings.specs().items():
            yield f"{kind}.{name} = {json.dumps(getattr(settings, name))}"
            for place, item in enumerate(getattr(spec, "items", ())):
                yield f"{kind}.{name} {place}: {item}"


def report_lines():
    """From each kind's typed state, which the type checker holds the bakes to."""
    for name, kind in KINDS.items():
        bases = [base for cls in type(kind).__mro__ for base in vars(cls).get("__orig_bases__", ())]
        _, state = next(
            typing.get_args(b)
            for b in bases
            if issubclass(typing.get_origin(b) or b, Kind) and typing.get_args(b)
        )
        report = typing.get_type_hints(state).get("report")
        yield from (f"{name}.report[{key}]" for key in getattr(report, "__annotations__", ()))


def operator_lines():
    settings = {name for kind in OPERATOR_SETTINGS.values() for name in kind.specs()}
    pinned = set(PINNED.read_text("utf-8").splitlines())
    for name in dir(bpy.ops.motion):
        properties = getattr(bpy.ops.motion, name).get_rna_type().properties.keys()[1:]
        yield f"ops.{name}"
        # A property stays pinned when some other effect gains a setting of its name.
        lines = {f"ops.{name}({key})": key for key in properties}
        yield from (line for line, key in lines.items() if key not in settings or line in pinned)


def command_lines():
    for command, parser in new_parser("motion")[1].choices.items():
        for action in parser._actions:
            for flag in action.option_strings or [action.metavar]:
                if action.dest != "help":
                    yield f"command {command} {flag} = {json.dumps(action.default)}"
                    yield from (f"command {command} {flag} {c}" for c in action.choices or ())


def public_surface():
    """One line for each name, argument, default and choice that a script can rely on."""
    for lines in (
        api_lines,
        setting_lines,
        operator_lines,
        bezier_lines,
        report_lines,
        command_lines,
    ):
        yield from lines()


def test_nothing_public_is_lost_or_changed():
    """Lines are only ever added to the file."""
    pinned = PINNED.read_text("utf-8").splitlines()
    present = list(public_surface())
    assert [line for line in pinned if line not in present] == []
    assert [line for line in present if line not in pinned] == [], "Add these to public.txt"


def test_everything_in_the_interface_has_a_tooltip():
    for operator in dir(bpy.ops.motion):
        rna = getattr(bpy.ops.motion, operator).get_rna_type()
        assert rna.description
        assert [
            p.identifier for p in rna.properties[1:] if not (p.description or p.is_hidden)
        ] == []
    for kind in KINDS.values():
        assert all(spec.label and spec.description for spec in kind.settings_type.specs().values())
