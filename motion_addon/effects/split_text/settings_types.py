"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Object
from dataclasses import dataclass
from typing import Generic, Literal, Never, Required, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.declarations.arguments import Default, IntLike
from ...framework.declarations.settings import Settings
from ...framework.handle import Effect

SplitTextBy: TypeAlias = Literal["CHARACTER", "WORD", "LINE"]
SplitTextPivot: TypeAlias = Literal["CENTRE", "BOTTOM", "TOP", "LEFT"]


class SplitTextOptions(TypedDict, Generic[Default], total=False):
    by: SplitTextBy | Default
    """What becomes an object of its own."""
    pivot: SplitTextPivot | Default
    """Where each object has its origin."""
    freeze_frame: IntLike | Default
    """The frame at which the shape of an animated text is read."""


class SplitTextArguments(SplitTextOptions[None], total=False):
    obj: Required[Object | None]
    """The text object that is split."""


class SplitTextChanges(SplitTextOptions[Never], total=False):
    pass


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class SplitTextValues(Settings):
        obj: Object
        """The text object that is split."""
        by: SplitTextBy
        """What becomes an object of its own."""
        pivot: SplitTextPivot
        """Where each object has its origin."""
        freeze_frame: int
        """The frame at which the shape of an animated text is read."""

    class SplitTextEffect(Effect):
        """An `Effect` whose kind is known to be SPLIT_TEXT."""

        @property
        def settings(self) -> SplitTextValues: ...

        def update(self, **settings: Unpack[SplitTextChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[SplitTextChanges]
        ) -> Job[None]: ...

else:
    SplitTextEffect = Effect
