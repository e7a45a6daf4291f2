"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Material, Object, VertexGroup
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Required, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.declarations.arguments import BoolLike, Default, FloatLike, IntLike, VectorLike
from ...framework.declarations.settings import Settings
from ...framework.declarations.specs import Position
from ...framework.handle import Effect

ShatterBreaks: TypeAlias = Literal["REACHED", "ALL"]
ShatterGrain: TypeAlias = Literal["LONGEST", "X", "Y", "Z"]


class ShatterOptions(TypedDict, Generic[Default], total=False):
    cells: IntLike | Default
    """About how many solid pieces the source is cut into."""
    frame_start: IntLike | Default
    """The frame at which it breaks. With an impact, the first frame at which it can."""
    frame_end: IntLike | Default
    """The frame at which it is whole again. With an impact, the last frame for that."""
    reverse: BoolLike | Default
    """Play it backwards, so that the pieces rise and become whole."""
    blast: FloatLike | Default
    """How fast the pieces are thrown away from the centre."""
    seed: IntLike | Default
    """Each seed gives a different random variation."""
    impact: Object | None
    """The object that breaks the source by touching it. An empty acts as a ball of its size."""
    breaks: ShatterBreaks | Default
    """Which pieces let go."""
    reach: FloatLike | Default
    """How far from the impact's surface pieces are knocked loose and pushed."""
    push: FloatLike | Default
    """How much of the impact's speed the pieces within reach take."""
    crowding: FloatLike | Default
    """How much smaller the cells are near the centre."""
    centre: Object | tuple[Object, str] | VectorLike | None
    """Where cells crowd and the blast starts. If empty, the point of impact or the middle."""
    splinters: FloatLike | Default
    """How many times longer than wide the cells are, as in wood."""
    grain: ShatterGrain | Default
    """The direction of the splinters."""
    thickness: FloatLike | Default
    """How thick an open mesh becomes. At 0, automatic."""
    inner_material: Material | None
    """The material of the broken faces."""
    stump: FloatLike | Default
    """The fraction of its height that stays standing."""
    only_selected: BoolLike | Default
    """Break only what lies under selected faces."""
    vertex_group: str | VertexGroup | Default
    """Break only what lies under this group."""
    colliders: Iterable[Object] | Object | None
    """The objects that the pieces collide with. They may move and deform."""
    use_floor: BoolLike | Default
    """Let the pieces land on a level floor."""
    floor_height: FloatLike | Default
    """Where the floor lies on the world's Z axis."""
    gravity: FloatLike | Default
    """How strongly the scene's gravity pulls on the pieces. 1 is full strength."""
    friction: FloatLike | Default
    """How strongly the pieces resist sliding."""
    bounce: FloatLike | Default
    """How much of its speed a piece keeps in a hit."""
    duration: FloatLike | Default
    """How long after the last disturbance the solve ends, if pieces are still moving."""
    hits: IntLike | Default
    """How many of the hardest hits become events, which can set off bursts."""


class ShatterArguments(ShatterOptions[None], total=False):
    obj: Required[Object | None]
    """The object that shatters."""


class ShatterChanges(ShatterOptions[Never], total=False):
    pass


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class ShatterValues(Settings):
        obj: Object
        """The object that shatters."""
        cells: int
        """About how many solid pieces the source is cut into."""
        frame_start: int
        """The frame at which it breaks. With an impact, the first frame at which it can."""
        frame_end: int
        """The frame at which it is whole again. With an impact, the last frame for that."""
        reverse: bool
        """Play it backwards, so that the pieces rise and become whole."""
        blast: float
        """How fast the pieces are thrown away from the centre."""
        seed: int
        """Each seed gives a different random variation."""
        impact: Object | None
        """The object that breaks the source by touching it. An empty acts as a ball of its size."""
        breaks: ShatterBreaks
        """Which pieces let go."""
        reach: float
        """How far from the impact's surface pieces are knocked loose and pushed."""
        push: float
        """How much of the impact's speed the pieces within reach take."""
        crowding: float
        """How much smaller the cells are near the centre."""
        centre: Object | tuple[Object, str] | Position | None
        """Where cells crowd and the blast starts. If empty, the point of impact or the middle."""
        splinters: float
        """How many times longer than wide the cells are, as in wood."""
        grain: ShatterGrain
        """The direction of the splinters."""
        thickness: float
        """How thick an open mesh becomes. At 0, automatic."""
        inner_material: Material | None
        """The material of the broken faces."""
        stump: float
        """The fraction of its height that stays standing."""
        only_selected: bool
        """Break only what lies under selected faces."""
        vertex_group: str
        """Break only what lies under this group."""
        colliders: tuple[Object, ...]
        """The objects that the pieces collide with. They may move and deform."""
        use_floor: bool
        """Let the pieces land on a level floor."""
        floor_height: float
        """Where the floor lies on the world's Z axis."""
        gravity: float
        """How strongly the scene's gravity pulls on the pieces. 1 is full strength."""
        friction: float
        """How strongly the pieces resist sliding."""
        bounce: float
        """How much of its speed a piece keeps in a hit."""
        duration: float
        """How long after the last disturbance the solve ends, if pieces are still moving."""
        hits: int
        """How many of the hardest hits become events, which can set off bursts."""

    class ShatterEffect(Effect):
        """An `Effect` whose kind is known to be SHATTER."""

        @property
        def settings(self) -> ShatterValues: ...

        def update(self, **settings: Unpack[ShatterChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[ShatterChanges]
        ) -> Job[None]: ...

else:
    ShatterEffect = Effect
