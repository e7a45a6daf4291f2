"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Object
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.declarations.arguments import BoolLike, Default, VectorLike
from ...framework.declarations.settings import Settings
from ...framework.declarations.specs import Position
from ...framework.handle import Effect

CurveKind: TypeAlias = Literal["SMOOTH", "QUADRATIC", "CUBIC", "HERMITE"]


class CurveOptions(TypedDict, Generic[Default], total=False):
    tangents: Iterable[VectorLike] | Default
    """The direction and speed of the curve at each point."""
    kind: CurveKind | Default
    """How the points shape the curve."""
    cyclic: BoolLike | Default
    """Close the curve into a loop."""
    controls: BoolLike | Default
    """Make an empty at each plain position, which you can drag to edit the curve."""


class CurveArguments(CurveOptions[None], total=False):
    points: Iterable[Object | tuple[Object, str] | VectorLike] | Object | None
    """The positions, objects or bones that shape the curve, in order."""


class CurveChanges(CurveOptions[Never], total=False):
    points: Iterable[Object | tuple[Object, str] | VectorLike] | Object
    """The positions, objects or bones that shape the curve, in order."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class CurveValues(Settings):
        points: tuple[Object | tuple[Object, str] | Position, ...]
        """The positions, objects or bones that shape the curve, in order."""
        tangents: tuple[Position, ...]
        """The direction and speed of the curve at each point."""
        kind: CurveKind
        """How the points shape the curve."""
        cyclic: bool
        """Close the curve into a loop."""
        controls: bool
        """Make an empty at each plain position, which you can drag to edit the curve."""

    class CurveEffect(Effect):
        """An `Effect` whose kind is known to be CURVE."""

        @property
        def settings(self) -> CurveValues: ...

        def update(self, **settings: Unpack[CurveChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[CurveChanges]
        ) -> Job[None]: ...

else:
    CurveEffect = Effect
