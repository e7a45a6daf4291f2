"""What an explosion remembers between bakes. Files store these keys, so they never change."""

from __future__ import annotations

from typing import Any, NotRequired, TypeAlias, TypedDict

from ...framework.base import EffectData
from ...framework.pieces.hiding import Hiding
from .settings import ExplodeSettings


class ExplodeReport(TypedDict, total=False):
    output: str
    pieces: int
    warnings: list[str]


class BakedSource(TypedDict):
    """What the last bake made of one source."""

    digest: str
    """Of all that its pieces' meshes were built from."""
    partition: int
    """A checksum of which face belongs to which piece."""
    count: int
    flying: int
    is_thick: bool
    scale: list[float]
    appearance: dict[str, Any]
    """The object colour and the ray visibility that its pieces were given."""


class FlightSample(TypedDict):
    """Some flights of one source's pieces, for the guides. All is in the space of its flights."""

    source: int
    """Its index among the baked sources."""
    up: list[float]
    pieces: list[list[float]]
    """Rows of a centre, a course, a rise and a drop."""
    middle: NotRequired[list[float]]
    """In the first sample: the middle of all the sources' pieces."""


class ExplodeState(TypedDict, total=False):
    report: ExplodeReport
    automatic: bool
    """Whether the output OBJECTS was chosen automatically, and so may change."""
    hidings: list[Hiding]
    """One for each hidden source among the parts."""
    sources: list[BakedSource]
    """Likewise."""
    shows_sources: bool
    """Whether the sources are hidden only while Progress is not 0."""
    selected: list[bool]
    """Which of those were selected at first, so that Remove can select them again."""
    drivers: list[tuple[str, int, list[str]]]
    """The data path, the array index and the variables of each driver of a flying piece."""
    sample: list[FlightSample]
    shards: str
    """Only in format 1: a digest of all that the pieces were built from."""
    sliders: dict[str, float]
    """The settings that were last written to the owner's sliders."""
    timing: list[int | str] | None
    """What Progress was last keyed from: the start, the end, and "inward" if it assembles."""


ExplodeData: TypeAlias = EffectData[ExplodeSettings, ExplodeState]
