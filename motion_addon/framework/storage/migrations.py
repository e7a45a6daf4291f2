"""Bring a record of an older format up to the present one.

Migration happens in memory, each time that a record is read, so reading changes nothing. The file
gets the present format when the effect is next saved, which `lifecycle.prepare` sees to.

To change the format, raise `FORMAT_VERSION`. If the change concerns every kind, add its step to
`STEPS`. If it concerns one kind, that kind inherits `Migrates`. A property that a step reads must
stay registered, since Blender 5 hides the others.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..base import AnyKind, Part

FORMAT_VERSION = 2
"""Format 2 only adds fields, such as the seal, whose absence is understood. So it has no step."""


@dataclass
class Stored:
    """The contents of a record, before they are given types."""

    version: int
    settings: dict[str, Any]
    state: dict[str, Any]
    parts: list[Part]


class Migrates(ABC):
    """A kind whose own settings, state or parts have had another form."""

    @abstractmethod
    def migrate(self, stored: Stored) -> None:
        """Called once for each version from the record's to the present one, both included."""


STEPS: dict[int, Callable[[Stored], None]] = {}
"""By format version, what turns a record of any kind into one of the next version."""


def migrate(kind: AnyKind, stored: Stored) -> None:
    for version in range(stored.version, FORMAT_VERSION + 1):
        stored.version = version
        if isinstance(kind, Migrates):
            kind.migrate(stored)
        if version in STEPS:
            STEPS[version](stored)
