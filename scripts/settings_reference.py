"""Write docs/settings.md from the settings' declarations. A test checks that it is current."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from motion_addon.blender.process import run_and_exit
from motion_addon.effects.deal.deck import DeckSettings
from motion_addon.effects.registry import KINDS
from motion_addon.framework.declarations import specs
from motion_addon.framework.export import ExportSettings

PAGE = Path(__file__).resolve().parent.parent / "docs" / "settings.md"

_INTRODUCTION = """\
# Settings reference

`python3 scripts/dev.py manual` writes this page from the code. Many defaults are fitted to the
selection or the unit scale instead, as each [effect's page](effects.md) says. Lengths are in scene
units. Angles are shown here in degrees, and given to the API in radians.
"""
_UNITS = {
    "DISTANCE": " units",
    "TIME_ABSOLUTE": " s",
    "ANGLE": "°",
    "EULER": "°",
    "TRANSLATION": " units",
    "VELOCITY": " units/s",
    "ACCELERATION": " units/s²",
}


def reference() -> str:
    tables = {kind.label: kind.settings_type for kind in KINDS.values()}
    tables |= {"Add Deck": DeckSettings, "Export Clip": ExportSettings}
    lines = [_INTRODUCTION]
    for title, settings in tables.items():
        lines += [f"## {title}\n", "| Setting | In the panel | Default | Values | Meaning |"]
        lines.append("|---|---|---|---|---|")
        for name, spec in settings.specs().items():
            label = " > ".join(filter(None, (spec.section, spec.label)))
            default = _default(spec, getattr(settings, name))
            lines.append(
                f"| `{name}` | {label} | {default} | {_values(spec)} | {spec.description} |"
            )
        lines.append("")
    return "\n".join(lines)


def _number(spec: specs.Number | specs.Triple, value: float) -> str:
    shown = math.degrees(value) if spec.subtype in {"ANGLE", "EULER"} else value
    return f"{shown:,.0f}" if abs(shown) >= 1000 else f"{shown:.4g}"


def _default(spec: specs.Spec, value: Any) -> str:
    if isinstance(spec, specs.Number):
        return _number(spec, value)
    if isinstance(spec, specs.Triple):
        return ", ".join(_number(spec, item) for item in value)
    return f"`{value}`" if isinstance(spec, specs.Toggle | specs.Choice) else ""


def _values(spec: specs.Spec) -> str:
    if isinstance(spec, specs.Frame):
        return "A frame"
    if isinstance(spec, specs.Number):
        unit = _UNITS.get(spec.unit or spec.subtype, "")
        return f"{_number(spec, spec.low)} to {_number(spec, spec.high)}{unit}"
    if isinstance(spec, specs.Triple):
        limits = f"{_number(spec, spec.low)} to {_number(spec, spec.high)}"
        return f"X, Y and Z, each {limits}{_UNITS.get(spec.subtype, '')}"
    if isinstance(spec, specs.Choice):
        return ", ".join(f"`{item}`" for item in spec.items)
    max_count = getattr(spec, "max_count", None)
    return f"A list of up to {max_count:,}" if max_count else ""


def _write() -> None:
    PAGE.write_text(reference(), encoding="utf-8")


if __name__ == "__main__":
    run_and_exit(_write)
