"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import ID, Material, Object, VertexGroup
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Required, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.declarations.arguments import BoolLike, Default, FloatLike, IntLike, VectorLike
from ...framework.declarations.settings import Settings
from ...framework.declarations.specs import Position
from ...framework.handle import Effect

ExplodePieces: TypeAlias = Literal["FACES", "TRIANGLES", "LOOSE", "MATERIALS", "CLUSTERS", "OBJECTS", "CELLS", "LETTERS"]
ExplodeGrain: TypeAlias = Literal["LONGEST", "X", "Y", "Z"]
ExplodeOutput: TypeAlias = Literal["AUTO", "OBJECTS", "SINGLE"]
ExplodeDirection: TypeAlias = Literal["NORMAL", "RADIAL", "AXIS", "SPREAD", "LAYERS"]
ExplodeAxis: TypeAlias = Literal["X", "Y", "Z", "NEG_X", "NEG_Y", "NEG_Z"]
ExplodeEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT", "SPRING", "BACK", "BOUNCE", "ELASTIC", "BACK_IN", "BOUNCE_IN", "ELASTIC_IN", "BACK_IN_OUT"]
ExplodeSweep: TypeAlias = Literal["NONE", "AXIS", "DISTANCE", "RANDOM", "EDGES", "TRIGGER"]
ExplodeSweepAxis: TypeAlias = Literal["X", "Y", "Z", "NEG_X", "NEG_Y", "NEG_Z"]
ExplodeStaggerEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT"]


class ExplodeOptions(TypedDict, Generic[Default], total=False):
    others: Iterable[Object] | Object | None
    """The other objects of an assembly."""
    pieces: ExplodePieces | Default
    """How the source is divided into pieces."""
    clusters: IntLike | Default
    """The number of clusters that each object breaks into."""
    cells: IntLike | Default
    """About how many solid pieces the source is cut into."""
    crowding: FloatLike | Default
    """How much smaller the cells are near the centre."""
    splinters: FloatLike | Default
    """How many times longer than wide the cells are, as in wood."""
    grain: ExplodeGrain | Default
    """The direction of the splinters."""
    output: ExplodeOutput | Default
    """Whether the pieces are separate objects or one mesh."""
    distance: FloatLike | Default
    """How far the fastest piece flies."""
    spin: FloatLike | Default
    """How far the fastest piece turns. Given in radians."""
    direction: ExplodeDirection | Default
    """The direction in which the pieces fly."""
    axis: ExplodeAxis | Default
    """The world axis along which the pieces fly."""
    centre: Object | tuple[Object, str] | VectorLike | None
    """The point that the pieces fly away from. If empty, their middle is used."""
    randomness: FloatLike | Default
    """How much the distance and the spin vary between pieces."""
    seed: IntLike | Default
    """Each seed gives a different random variation."""
    shrink: FloatLike | Default
    """How much of its size a piece loses in flight. At 1 it vanishes."""
    ease: ExplodeEase | Default
    """How each piece speeds up and slows down."""
    bounce: FloatLike | Default
    """How much the ease overshoots."""
    gravity: FloatLike | Default
    """How far a piece has fallen by the end of its flight."""
    use_floor: BoolLike | Default
    """Let the pieces land flat on a level floor."""
    floor_height: FloatLike | Default
    """The height of the floor on the world's Z axis."""
    sweep: ExplodeSweep | Default
    """The order in which the pieces start to move."""
    sweep_axis: ExplodeSweepAxis | Default
    """The world axis along which the sweep runs."""
    sweep_origin: Object | tuple[Object, str] | VectorLike | None
    """The point where the sweep starts. If empty, it starts at the centre."""
    trigger: Object | tuple[Object, str] | None
    """It sets the pieces off as it comes near. One that it never reaches stays."""
    reach: FloatLike | Default
    """A piece starts when the trigger's origin first comes this near to its middle."""
    stagger_ease: ExplodeStaggerEase | Default
    """How the run of starts speeds up or slows down. Its length stays the same."""
    sweep_width: FloatLike | Default
    """The fraction of Progress that each piece's flight takes."""
    only_selected: BoolLike | Default
    """Explode only the selected faces, and leave the others where they are."""
    vertex_group: str | VertexGroup | Default
    """Explode only the faces in this vertex group, and leave the others where they are."""
    thickness: FloatLike | Default
    """How far the pieces extend inward from the surface."""
    inner_material: Material | None
    """The material of the faces that thickness or cells add."""
    assemble: BoolLike | Default
    """Bring the pieces together instead, by reversing Progress, the sweep and the easing."""
    animate: BoolLike | Default
    """Insert keyframes on Progress."""
    frame_start: IntLike | Default
    """The frame of the first keyframe on Progress."""
    frame_end: IntLike | Default
    """The frame of the last keyframe on Progress."""
    keep_moving: BoolLike | Default
    """Show the source itself while Progress is 0, and cut it in the pose in which it breaks."""
    freeze_frame: IntLike | Default
    """The frame at which the source's shape, size and position are read."""


class ExplodeArguments(ExplodeOptions[None], total=False):
    obj: Required[ID | None]
    """The object or collection that explodes."""


class ExplodeChanges(ExplodeOptions[Never], total=False):
    pass


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class ExplodeValues(Settings):
        obj: ID
        """The object or collection that explodes."""
        others: tuple[Object, ...]
        """The other objects of an assembly."""
        pieces: ExplodePieces
        """How the source is divided into pieces."""
        clusters: int
        """The number of clusters that each object breaks into."""
        cells: int
        """About how many solid pieces the source is cut into."""
        crowding: float
        """How much smaller the cells are near the centre."""
        splinters: float
        """How many times longer than wide the cells are, as in wood."""
        grain: ExplodeGrain
        """The direction of the splinters."""
        output: ExplodeOutput
        """Whether the pieces are separate objects or one mesh."""
        distance: float
        """How far the fastest piece flies."""
        spin: float
        """How far the fastest piece turns. Given in radians."""
        direction: ExplodeDirection
        """The direction in which the pieces fly."""
        axis: ExplodeAxis
        """The world axis along which the pieces fly."""
        centre: Object | tuple[Object, str] | Position | None
        """The point that the pieces fly away from. If empty, their middle is used."""
        randomness: float
        """How much the distance and the spin vary between pieces."""
        seed: int
        """Each seed gives a different random variation."""
        shrink: float
        """How much of its size a piece loses in flight. At 1 it vanishes."""
        ease: ExplodeEase
        """How each piece speeds up and slows down."""
        bounce: float
        """How much the ease overshoots."""
        gravity: float
        """How far a piece has fallen by the end of its flight."""
        use_floor: bool
        """Let the pieces land flat on a level floor."""
        floor_height: float
        """The height of the floor on the world's Z axis."""
        sweep: ExplodeSweep
        """The order in which the pieces start to move."""
        sweep_axis: ExplodeSweepAxis
        """The world axis along which the sweep runs."""
        sweep_origin: Object | tuple[Object, str] | Position | None
        """The point where the sweep starts. If empty, it starts at the centre."""
        trigger: Object | tuple[Object, str] | None
        """It sets the pieces off as it comes near. One that it never reaches stays."""
        reach: float
        """A piece starts when the trigger's origin first comes this near to its middle."""
        stagger_ease: ExplodeStaggerEase
        """How the run of starts speeds up or slows down. Its length stays the same."""
        sweep_width: float
        """The fraction of Progress that each piece's flight takes."""
        only_selected: bool
        """Explode only the selected faces, and leave the others where they are."""
        vertex_group: str
        """Explode only the faces in this vertex group, and leave the others where they are."""
        thickness: float
        """How far the pieces extend inward from the surface."""
        inner_material: Material | None
        """The material of the faces that thickness or cells add."""
        assemble: bool
        """Bring the pieces together instead, by reversing Progress, the sweep and the easing."""
        animate: bool
        """Insert keyframes on Progress."""
        frame_start: int
        """The frame of the first keyframe on Progress."""
        frame_end: int
        """The frame of the last keyframe on Progress."""
        keep_moving: bool
        """Show the source itself while Progress is 0, and cut it in the pose in which it breaks."""
        freeze_frame: int
        """The frame at which the source's shape, size and position are read."""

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
