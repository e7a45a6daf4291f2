"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import ID, Material, Object, VertexGroup
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Required, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.arguments import BoolLike, Default, FloatLike, IntLike, VectorLike
from ...framework.handle import Effect
from ...framework.settings import Settings
from ...framework.specs import Position

ExplodePieces: TypeAlias = Literal["FACES", "TRIANGLES", "LOOSE", "MATERIALS", "CLUSTERS", "OBJECTS"]
ExplodeOutput: TypeAlias = Literal["AUTO", "OBJECTS", "SINGLE"]
ExplodeDirection: TypeAlias = Literal["NORMAL", "RADIAL", "AXIS", "SPREAD", "LAYERS"]
ExplodeAxis: TypeAlias = Literal["X", "Y", "Z", "NEG_X", "NEG_Y", "NEG_Z"]
ExplodeEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT", "SPRING"]
ExplodeSweep: TypeAlias = Literal["NONE", "AXIS", "DISTANCE", "RANDOM"]
ExplodeSweepAxis: TypeAlias = Literal["X", "Y", "Z", "NEG_X", "NEG_Y", "NEG_Z"]


class ExplodeOptions(TypedDict, Generic[Default], total=False):
    others: Iterable[Object] | Object | None
    """The other objects of an assembly."""
    pieces: ExplodePieces | Default
    """What it breaks into."""
    clusters: IntLike | Default
    """How many each object breaks into."""
    output: ExplodeOutput | Default
    """How the pieces are made."""
    distance: FloatLike | Default
    """How far the fastest piece flies."""
    spin: FloatLike | Default
    """How far the fastest piece turns. Given in radians."""
    direction: ExplodeDirection | Default
    """Where the pieces fly."""
    axis: ExplodeAxis | Default
    """The way they go."""
    centre: Object | tuple[Object, str] | VectorLike | None
    """What the pieces leave. If empty, their middle."""
    randomness: FloatLike | Default
    """How much distance and spin vary."""
    seed: IntLike | Default
    """Picks another variation."""
    shrink: FloatLike | Default
    """How much of its size a piece loses on its way."""
    ease: ExplodeEase | Default
    """How each piece speeds up and slows down."""
    bounce: FloatLike | Default
    """How much the spring overshoots."""
    gravity: FloatLike | Default
    """How far a piece has fallen by the end of its flight."""
    use_floor: BoolLike | Default
    """Land flat on a level floor."""
    floor_height: FloatLike | Default
    """The floor's Z."""
    sweep: ExplodeSweep | Default
    """The order of the pieces."""
    sweep_axis: ExplodeSweepAxis | Default
    """The way it runs."""
    sweep_origin: Object | tuple[Object, str] | VectorLike | None
    """Where it starts. If empty, at the centre."""
    sweep_width: FloatLike | Default
    """The share of Progress that each piece's flight takes."""
    only_selected: BoolLike | Default
    """Leave the other faces where they are."""
    vertex_group: str | VertexGroup | Default
    """Leave the faces outside it where they are."""
    thickness: FloatLike | Default
    """How far the pieces reach inward."""
    inner_material: Material | None
    """The material of the faces that thickness adds."""
    assemble: BoolLike | Default
    """Run Progress, the sweep and the easing inward."""
    animate: BoolLike | Default
    """Key Progress."""
    frame_start: IntLike | Default
    """The frame of Progress's first key."""
    frame_end: IntLike | Default
    """The frame of its last key."""
    freeze_frame: IntLike | Default
    """When the shape, size and place are read."""


class ExplodeArguments(ExplodeOptions[None], total=False):
    obj: Required[ID | None]
    """What explodes."""


class ExplodeChanges(ExplodeOptions[Never], total=False):
    pass


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class ExplodeValues(Settings):
        obj: ID
        """What explodes."""
        others: tuple[Object, ...]
        """The other objects of an assembly."""
        pieces: ExplodePieces
        """What it breaks into."""
        clusters: int
        """How many each object breaks into."""
        output: ExplodeOutput
        """How the pieces are made."""
        distance: float
        """How far the fastest piece flies."""
        spin: float
        """How far the fastest piece turns. Given in radians."""
        direction: ExplodeDirection
        """Where the pieces fly."""
        axis: ExplodeAxis
        """The way they go."""
        centre: Object | tuple[Object, str] | Position | None
        """What the pieces leave. If empty, their middle."""
        randomness: float
        """How much distance and spin vary."""
        seed: int
        """Picks another variation."""
        shrink: float
        """How much of its size a piece loses on its way."""
        ease: ExplodeEase
        """How each piece speeds up and slows down."""
        bounce: float
        """How much the spring overshoots."""
        gravity: float
        """How far a piece has fallen by the end of its flight."""
        use_floor: bool
        """Land flat on a level floor."""
        floor_height: float
        """The floor's Z."""
        sweep: ExplodeSweep
        """The order of the pieces."""
        sweep_axis: ExplodeSweepAxis
        """The way it runs."""
        sweep_origin: Object | tuple[Object, str] | Position | None
        """Where it starts. If empty, at the centre."""
        sweep_width: float
        """The share of Progress that each piece's flight takes."""
        only_selected: bool
        """Leave the other faces where they are."""
        vertex_group: str
        """Leave the faces outside it where they are."""
        thickness: float
        """How far the pieces reach inward."""
        inner_material: Material | None
        """The material of the faces that thickness adds."""
        assemble: bool
        """Run Progress, the sweep and the easing inward."""
        animate: bool
        """Key Progress."""
        frame_start: int
        """The frame of Progress's first key."""
        frame_end: int
        """The frame of its last key."""
        freeze_frame: int
        """When the shape, size and place are read."""

    class ExplodeEffect(Effect):
        """An `Effect` whose kind is known to be EXPLODE."""

        @property
        def settings(self) -> ExplodeValues: ...

        def update(self, **settings: Unpack[ExplodeChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[ExplodeChanges]
        ) -> Job[None]: ...

else:
    ExplodeEffect = Effect
