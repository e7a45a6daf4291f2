"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Object
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.arguments import BoolLike, Default, VectorLike
from ...framework.handle import Effect
from ...framework.settings import Settings
from ...framework.specs import Position

CurveKind: TypeAlias = Literal["SMOOTH", "QUADRATIC", "CUBIC", "HERMITE"]


class CurveOptions(TypedDict, Generic[Default], total=False):
    tangents: Iterable[VectorLike] | Default
    """The velocity at each point."""
    kind: CurveKind | Default
    """What the points mean."""
    cyclic: BoolLike | Default
    """Close the curve."""
    controls: BoolLike | Default
    """Make an empty to drag for each plain position."""


class CurveArguments(CurveOptions[None], total=False):
    points: Iterable[Object | tuple[Object, str] | VectorLike] | Object | None
    """In order."""


class CurveChanges(CurveOptions[Never], total=False):
    points: Iterable[Object | tuple[Object, str] | VectorLike] | Object
    """In order."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class CurveValues(Settings):
        points: tuple[Object | tuple[Object, str] | Position, ...]
        """In order."""
        tangents: tuple[Position, ...]
        """The velocity at each point."""
        kind: CurveKind
        """What the points mean."""
        cyclic: bool
        """Close the curve."""
        controls: bool
        """Make an empty to drag for each plain position."""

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
