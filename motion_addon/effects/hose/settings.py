"""A hose's settings."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ...core.errors import MotionError
from ...framework.declarations.settings import RangedSettings, setting
from ...framework.declarations.specs import (
    MAX_DISTANCE,
    Choice,
    Input,
    Number,
    Toggle,
    as_stored,
    object_of,
    where,
)

MAX_SEGMENTS = 1024
MAX_SEGMENT_FRAMES = 2_000_000
MAX_LOAD_RATIO = 100_000

_MODES = {
    "CHAIN": ("Chain", "Reach from the anchor to the target, arching with any slack"),
    "ROPE": ("Rope", "Hang and swing under gravity, and lie on what is in the way"),
    "TRAIL": ("Trail", "Follow the trail of the target, as a snake follows its head"),
}
_LENGTHS = {
    "LENGTH": ("Length", "A fixed length"),
    "SLACK": ("Slack", "The greatest distance between the ends, plus some slack"),
    "SHAPE": ("Shape", "As long as the curve that gives its starting shape"),
}
_STYLES = {
    "TUBE": ("Tube", "One smooth tube"),
    "BALLS": ("Balls and Cylinders", "A ball at each joint and a cylinder along each segment"),
    "LINKS": ("Links", "A copy of your own mesh on each segment"),
    "STRAP": ("Strap", "A flat band, such as a belt or a ribbon"),
    "PROFILE": ("Profile", "The outline of your own curve, swept along the hose"),
}
SWEPT_STYLES = ("TUBE", "STRAP", "PROFILE")
"""Those whose skin is one cross-section, swept along the hose."""
_CAPS = {
    "FLAT": ("Flat", "Close each end with a disc"),
    "ROUND": ("Round", "Close each end with a dome"),
    "NONE": ("None", "Leave the ends open"),
}
_AXES = {axis: (axis, f"Its own {axis} axis") for axis in "XYZ"}
_FITTINGS = {
    "NONE": ("Loose", "Swivel freely"),
    **_AXES,
    **{f"NEG_{axis}": (f"-{axis}", f"Against its own {axis} axis") for axis in "XYZ"},
}
_LINK_AXES = {"AUTO": ("Longest", "Its longest side"), **_AXES}

# The settings that only some modes use.
_MODES_BY_SETTING = {
    "roll": ("CHAIN",),
    "bend_limit": ("CHAIN",),
    "stiffness": ("ROPE",),
    "damping": ("ROPE",),
    "gravity": ("ROPE",),
    "wind": ("ROPE",),
    "clips": ("ROPE",),
    "friction": ("ROPE",),
    "self_collision": ("ROPE",),
    "coil_radius": ("ROPE",),
    "load": ("ROPE",),
    "anchor_axis": ("CHAIN", "ROPE"),
    "target_axis": ("CHAIN", "ROPE"),
    "colliders": ("CHAIN", "ROPE"),
    "use_floor": ("CHAIN", "ROPE"),
    "floor_height": ("CHAIN", "ROPE"),
    "slither": ("TRAIL",),
    "wavelength": ("TRAIL",),
}


def _in_modes_using(name: str) -> Callable[[Any], bool]:
    return where("mode", *_MODES_BY_SETTING[name])


def _has_floor(values: Any) -> bool:
    return bool(values.use_floor and values.mode in _MODES_BY_SETTING["use_floor"])


def _mass(label: str, description: str) -> Number:
    return Number(
        label,
        description,
        low=1e-3,
        high=1e6,
        soft=(0.01, 1000),
        unit="MASS",
        section="Load",
        shown=_in_modes_using("load"),
    )


def _fitting(end: str) -> Choice:
    return Choice(
        end.title(),
        f"The axis of the {end} along which the hose leaves it. The hose then turns and twists "
        f"with the {end}",
        _FITTINGS,
        section="Fittings",
        shown=_in_modes_using(f"{end}_axis"),
    )


@dataclass(frozen=True)
class HoseSettings(RangedSettings):
    positional = ("anchor", "target")

    anchor: Any = setting(
        None,
        Input(
            "Anchor",
            "The object, bone or position where the hose starts",
            bones=True,
            positions=True,
            optional=True,
        ),
    )
    target: Any = setting(
        None,
        Input(
            "Target",
            "The object, bone or position where the hose ends",
            bones=True,
            positions=True,
            optional=True,
        ),
    )
    mode: str = setting("CHAIN", Choice("Mode", "How the hose moves", _MODES))
    segments: int = setting(
        16,
        Number(
            "Segments",
            "The number of bones along the hose",
            low=2,
            high=MAX_SEGMENTS,
            soft=(2, 128),
            whole=True,
        ),
    )
    length_from: str = setting(
        "LENGTH", Choice("Length From", "How the length of the hose is decided", _LENGTHS)
    )
    length: float = setting(
        1.0,
        Number(
            "Length",
            "The length of the whole hose. Key it to pay a rope out and reel it in at the anchor",
            low=1e-3,
            high=MAX_DISTANCE,
            soft=(0.1, 100),
            subtype="DISTANCE",
            shown=where("length_from", "LENGTH"),
            keyable=True,
            is_plain_until_keyed=True,
        ),
    )
    slack: float = setting(
        0.2,
        Number(
            "Slack",
            "The spare length, as a fraction of the greatest distance between the ends",
            low=0,
            high=1000,
            soft=(0, 1),
            shown=where("length_from", "SLACK"),
        ),
    )
    radius: float = setting(
        0.025,
        Number(
            "Radius",
            "Half the thickness of the hose",
            low=1e-6,
            high=MAX_DISTANCE,
            soft=(1e-3, 2),
            subtype="DISTANCE",
        ),
    )
    roll: float = setting(
        0.0,
        Number(
            "Arch Angle",
            "Turn the arch about the line between the ends. 0 arches up, and 180 degrees sags down",
            low=-2 * math.pi,
            high=2 * math.pi,
            soft=(-math.pi, math.pi),
            subtype="ANGLE",
            shown=_in_modes_using("roll"),
        ),
    )
    bend_limit: float = setting(
        as_stored(math.pi),
        Number(
            "Bend Limit",
            "How far each joint may bend",
            low=0,
            high=math.pi,
            subtype="ANGLE",
            shown=_in_modes_using("bend_limit"),
        ),
    )
    stiffness: float = setting(
        0.0,
        Number(
            "Stiffness",
            "Roughly the fraction of its length that the rope can hold out against its own "
            "weight. 0 is limp",
            low=0,
            high=10,
            soft=(0, 1),
            subtype="FACTOR",
            shown=_in_modes_using("stiffness"),
        ),
    )
    damping: float = setting(
        1.5,
        Number(
            "Damping",
            "How quickly the air slows the rope down, per second",
            low=0,
            high=1000,
            soft=(0, 10),
            shown=_in_modes_using("damping"),
        ),
    )
    slither: float = setting(
        0.0,
        Number(
            "Slither",
            "How far the body winds to each side of the trail",
            low=0,
            high=MAX_DISTANCE,
            soft=(0, 1),
            subtype="DISTANCE",
            shown=_in_modes_using("slither"),
        ),
    )
    wavelength: float = setting(
        0.5,
        Number(
            "Wavelength",
            "The length of one wave of the slither, as a fraction of the body's length",
            low=0.01,
            high=10,
            soft=(0.1, 1),
            subtype="FACTOR",
            shown=_in_modes_using("wavelength"),
        ),
    )
    loop: bool = setting(
        False,
        Toggle(
            "Loop", "Make the last frame match the first, and repeat the motion beyond the range"
        ),
    )

    style: str = setting(
        "TUBE", Choice("Style", "What the hose looks like", _STYLES, section="Look")
    )
    taper: float = setting(
        0.0,
        Number(
            "Taper",
            "How much thinner the hose gets toward the target, or toward the anchor if negative",
            low=-1,
            high=1,
            subtype="FACTOR",
            section="Look",
        ),
    )
    caps: str = setting(
        "FLAT",
        Choice(
            "Caps",
            "How the ends of the tube are closed",
            _CAPS,
            section="Look",
            shown=where("style", *SWEPT_STYLES),
        ),
    )
    strap_width: float = setting(
        5.0,
        Number(
            "Width",
            "How many times as wide as it is thick the strap is",
            low=1,
            high=1e4,
            soft=(1, 30),
            section="Look",
            shown=where("style", "STRAP"),
        ),
    )
    profile: Any = setting(
        None,
        Input(
            "Profile",
            "The curve whose outline, seen along its own Z axis, is the hose's cross-section",
            pulls=False,
            optional=True,
            section="Look",
            shown=where("style", "PROFILE"),
        ),
    )
    link: Any = setting(
        None,
        Input(
            "Link",
            "The mesh that is repeated on each segment",
            optional=True,
            section="Look",
            shown=where("style", "LINKS"),
        ),
    )
    link_axis: str = setting(
        "AUTO",
        Choice(
            "Along",
            "The axis of the link that runs along the hose",
            _LINK_AXES,
            section="Look",
            shown=where("style", "LINKS"),
        ),
    )
    link_scale: float = setting(
        1.0,
        Number(
            "Scale",
            "The length of a link, in segments. Above 1 the links overlap",
            low=1e-3,
            high=100,
            soft=(0.5, 2),
            section="Look",
            shown=where("style", "LINKS"),
        ),
    )
    link_twist: float = setting(
        0.0,
        Number(
            "Twist",
            "How far each link is turned from the one before. A chain has 90 degrees",
            low=-math.pi,
            high=math.pi,
            subtype="ANGLE",
            section="Look",
            shown=where("style", "LINKS"),
        ),
    )

    anchor_axis: str = setting("NONE", _fitting("anchor"))
    target_axis: str = setting("NONE", _fitting("target"))

    shape: Any = setting(
        None,
        Input(
            "Shape",
            "A curve that gives the hose its starting shape",
            optional=True,
            section="Route",
        ),
    )
    coil_radius: float = setting(
        0.0,
        Number(
            "Coil",
            "Start with the spare rope in a coil of this radius beside the anchor, unless there "
            "is a shape. At 0 there is no coil",
            low=0,
            high=MAX_DISTANCE,
            soft=(0, 2),
            subtype="DISTANCE",
            section="Route",
            shown=_in_modes_using("coil_radius"),
        ),
    )
    clips: tuple[Any, ...] = setting(
        (),
        Input(
            "Clips",
            "Objects, bones or positions that hold the rope between its ends, in order",
            max_count=100,
            bones=True,
            positions=True,
            optional=True,
            section="Route",
            shown=_in_modes_using("clips"),
        ),
    )

    load: Any = setting(
        None,
        Input(
            "Load",
            "An object that hangs by its origin from the end of the rope, in place of a target",
            pulls=False,
            optional=True,
            section="Load",
            shown=_in_modes_using("load"),
        ),
    )
    load_mass: float = setting(10.0, _mass("Mass", "The mass of the load"))
    rope_mass: float = setting(
        1.0, _mass("Rope Mass", "The mass of the whole rope, which matters only beside the load's")
    )
    load_damping: float = setting(
        0.3,
        Number(
            "Damping",
            "How quickly the air slows the load down, per second",
            low=0,
            high=1000,
            soft=(0, 5),
            section="Load",
            shown=_in_modes_using("load"),
        ),
    )

    gravity: float = setting(
        1.0,
        Number(
            "Gravity",
            "How strongly the scene's gravity pulls on the rope. 1 is full strength",
            low=-100,
            high=100,
            soft=(0, 2),
            section="Forces",
            shown=_in_modes_using("gravity"),
        ),
    )
    wind: float = setting(
        1.0,
        Number(
            "Wind",
            "How strongly the scene's wind force fields push the rope. 1 is full strength",
            low=0,
            high=1e4,
            soft=(0, 20),
            section="Forces",
            shown=_in_modes_using("wind"),
        ),
    )

    colliders: tuple[Any, ...] = setting(
        (),
        Input(
            "Colliders",
            "What it collides with: objects, or other hoses. Ropes that name each other both yield",
            effects=True,
            pulls=False,
            max_count=500,
            optional=True,
            section="Collisions",
            shown=_in_modes_using("colliders"),
        ),
    )
    self_collision: bool = setting(
        False,
        Toggle(
            "Self Collision",
            "Keep the rope from passing through itself, so that it piles up and holds knots",
            section="Collisions",
            shown=_in_modes_using("self_collision"),
        ),
    )
    use_floor: bool = setting(
        False,
        Toggle(
            "Floor",
            "Collide with a level floor",
            section="Collisions",
            shown=_in_modes_using("use_floor"),
        ),
    )
    floor_height: float = setting(
        0.0,
        Number(
            "Height",
            "The height of the floor on the world's Z axis",
            low=-MAX_DISTANCE,
            high=MAX_DISTANCE,
            soft=(-10, 10),
            subtype="DISTANCE",
            section="Collisions",
            shown=_has_floor,
        ),
    )
    friction: float = setting(
        0.5,
        Number(
            "Friction",
            "How strongly the rope resists sliding over what it touches. At 0 it slides freely",
            low=0,
            high=10,
            soft=(0, 1),
            subtype="FACTOR",
            section="Collisions",
            shown=_in_modes_using("friction"),
        ),
    )

    @classmethod
    def clean(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().clean(given)
        if "length_from" not in values:
            if "length" in values and "slack" in values:
                raise MotionError("Give a length or a slack, but not both.")
            for name, source in (("shape", "SHAPE"), ("slack", "SLACK"), ("length", "LENGTH")):
                if values.get(name) is not None:
                    values["length_from"] = source
        if values.get("link") is not None:
            values.setdefault("style", "LINKS")
        if values.get("profile") is not None:
            values.setdefault("style", "PROFILE")
        return values

    def in_use(self) -> Self:
        """A copy in which the settings that this mode ignores have no effect.

        The stored values are kept, for when the user switches the mode back.
        """
        unused = [name for name, modes in _MODES_BY_SETTING.items() if self.mode not in modes]
        values = {name: getattr(type(self), name) for name in unused}
        if self.mode != "ROPE":
            values |= {"gravity": 0.0, "wind": 0.0}
        if self.target is None or (self.load is not None and self.mode == "ROPE"):
            values |= {"target": None, "target_axis": "NONE"}
        if self.style != "PROFILE":
            values["profile"] = None
        if self.style != "LINKS":
            values["link"] = None
        return replace(self, **values)

    @property
    def fittings(self) -> tuple[bool, bool]:
        """Whether the direction of the hose is fixed at the anchor, and at the target."""
        return self.anchor_axis != "NONE", self.target_axis != "NONE"

    @property
    def has_pulleys(self) -> bool:
        """A load pulls the rope tight through its clips."""
        return self.load is not None and bool(self.clips)

    @property
    def has_obstacles(self) -> bool:
        return bool(self.use_floor or self.colliders)

    @property
    def collides(self) -> bool:
        return self.has_obstacles or self.self_collision

    @property
    def is_plain_arc(self) -> bool:
        """Whether the pose is a circular arc, which needs no simulation."""
        guided = any(self.fittings) or self.collides or self.shape or self.loop
        return self.mode == "CHAIN" and not guided and self.bend_limit >= math.pi - 1e-3

    def check_ends(self) -> None:
        for name, optional_in in (("anchor", "TRAIL"), ("target", "ROPE")):
            if self[name] is None and self.mode != optional_in:
                raise MotionError(f"A hose needs {name}, unless its mode is {optional_in}.")
        if object_of(self.anchor) and self.anchor == self.target:
            raise MotionError("The anchor and the target are the same. Choose two different ends.")

    def check(self) -> None:
        super().check()
        self.check_ends()
        if self.segments * (self.frame_end - self.frame_start) > MAX_SEGMENT_FRAMES:
            raise MotionError(
                f"Segments times frames may be at most {MAX_SEGMENT_FRAMES:,}. "
                "Use fewer segments or a shorter range."
            )
        used = self.in_use()
        minimum = 2 * (len(used.clips) + 1) + sum(used.fittings)
        if self.segments < minimum:
            raise MotionError(
                f"These clips and fittings need at least {minimum} segments. Use more."
            )
        if self.style == "LINKS" and self.link is None:
            raise MotionError("Links need a mesh to repeat. Choose one as the link.")
        if self.style == "PROFILE" and self.profile is None:
            raise MotionError("This style needs a curve to sweep. Choose one as the profile.")
        if used.load is not None and self.load_mass > MAX_LOAD_RATIO * self.rope_mass:
            raise MotionError(
                f"The load may have at most {MAX_LOAD_RATIO:,} times the rope's mass. "
                "Raise Rope Mass."
            )
        if self.loop and self.frame_end - self.frame_start < 2:
            raise MotionError("A loop needs at least two frames. Lengthen the range.")
