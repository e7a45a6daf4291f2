"""What a command did with each file, as lines of text and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..blender.files import replacing


@dataclass
class Outcome:
    """One file's entry in the report. Programs read these fields by name."""

    file: str
    ok: bool = False
    error: str | None = None
    effects: list[dict[str, str]] = field(default_factory=list)
    baked: list[str] = field(default_factory=list)
    """The ids of the effects that were baked."""
    written: str | None = None
    """The .blend file that was saved, or the clip."""
    notes: list[str] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)
    """The names of the actions that were made."""


def lines(outcome: Outcome, command: str) -> Iterator[str]:
    for effect in outcome.effects:
        if effect["state"] != "OK":
            yield f'"{effect["name"]}" {effect["message"]}'
    if outcome.written:
        is_clip = command == "export"
        done = f"Wrote {outcome.written}." if is_clip else f"Baked {len(outcome.baked)}, and saved."
        made = [f'Made "{name}".' for name in outcome.actions]
        yield " ".join([done, *made, *outcome.notes])
    elif outcome.ok:
        count = sum(effect["state"] == "OK" for effect in outcome.effects)
        yield " ".join([f"Up to date. Effects: {count}.", *outcome.notes])
    if outcome.error:
        yield f"Error: {outcome.error}"


def print_json(outcomes: Sequence[Outcome]) -> None:
    """In ASCII, which is the same in every console's encoding."""
    print(json.dumps(_report(outcomes), indent=2), flush=True)


def write_json(outcomes: Sequence[Outcome], path: Path) -> None:
    text = json.dumps(_report(outcomes), indent=2, ensure_ascii=False)
    with replacing(path) as scratch:
        # A file name that is not valid Unicode gets an escape that JSON shares with Python.
        scratch.write_text(f"{text}\n", encoding="utf-8", errors="backslashreplace")


def _report(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    return {"ok": all(outcome.ok for outcome in outcomes), "files": list(map(asdict, outcomes))}
