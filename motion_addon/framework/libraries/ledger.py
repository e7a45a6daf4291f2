"""The list of the library effects that a shot has met.

One that was given but has no heir was removed or converted in the shot, and must not come back. An
override cannot store this itself, so the list is a custom property of the scene.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
from bpy.types import Scene

_PROPERTY = "motion_inherited"


class Entry(NamedTuple):
    id: str
    """That of the library's effect."""
    subject: Any
    """The override that it is on, or None once that is deleted."""
    claims: frozenset[str]
    driver_paths: tuple[str, ...] = ()
    """From the subject to the library's drivers that the shot may have muted."""
    is_given: bool = True
    """If not, the shot is to get it as soon as nothing of its own is in the way."""


def of(scene: Scene) -> list[Entry]:
    rows: Any = scene.get(_PROPERTY, ())
    return [
        Entry(
            row["id"],
            row.get("subject"),
            frozenset(json.loads(row["claims"])),
            tuple(json.loads(row["drivers"])),
            bool(row["given"]),
        )
        for row in rows
    ]


def of_all_scenes() -> list[Entry]:
    return [entry for scene in bpy.data.scenes if not scene.library for entry in of(scene)]


def save(scene: Scene, entries: Sequence[Entry]) -> None:
    if set(entries) == set(of(scene)):
        return
    scene.pop(_PROPERTY, None)
    if entries:
        scene[_PROPERTY] = [
            {
                "id": entry.id,
                "subject": entry.subject,
                "claims": json.dumps(sorted(entry.claims)),
                "drivers": json.dumps(entry.driver_paths),
                "given": entry.is_given,
            }
            for entry in entries
        ]
