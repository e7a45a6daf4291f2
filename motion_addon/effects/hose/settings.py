"""A hose's settings."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ...core.errors import MotionError
from ...framework.settings import RangedSettings, setting
from ...framework.specs import FARTHEST, Choice, Input, Number, Toggle, object_of, where

MAX_SEGMENTS = 1024
MAX_SEGMENT_FRAMES = 2_000_000

_MODES = {
    "CHAIN": ("Chain", "Reach from the anchor to the target, arching with any slack"),
    "ROPE": ("Rope", "Hang and swing under gravity, and lie on what is in the way"),
    "TRAIL": ("Trail", "Follow the trail of the target, as a snake follows its head"),
}
_LENGTHS = {
    "LENGTH": ("Length", "A fixed length"),
    "SLACK": ("Slack", "Longer by a share than the ends ever get apart"),
    "SHAPE": ("Shape", "As long as the curve that gives its starting shape"),
}
_STYLES = {
    "TUBE": ("Tube", "One smooth tube"),
    "BALLS": ("Balls and Cylinders", "A ball at each joint and a cylinder along each segment"),
    "LINKS": ("Links", "A copy of your own mesh on each segment"),
}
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
    **dict.fromkeys(("roll", "bend_limit"), ("CHAIN",)),
    **dict.fromkeys(("stiffness", "damping", "gravity", "wind", "clips", "friction"), ("ROPE",)),
    **dict.fromkeys(("anchor_axis", "target_axis"), ("CHAIN", "ROPE")),
    **dict.fromkeys(("colliders", "use_floor", "floor_height"), ("CHAIN", "ROPE")),
    **dict.fromkeys(("slither", "wavelength"), ("TRAIL",)),
}


def _used(name: str, section: str = "") -> dict[str, Any]:
    return {"section": section, "shown": lambda values: values.mode in _MODES_BY_SETTING[name]}


def _has_floor(values: Any) -> bool:
    return bool(values.use_floor and values.mode in _MODES_BY_SETTING["use_floor"])


def _fitting(end: str) -> Choice:
    text = f"The axis of the {end} that the hose leaves along. It then turns and twists with it"
    return Choice(end.title(), text, _FITTINGS, **_used(f"{end}_axis", "Fittings"))


_END: dict[str, Any] = {"bones": True, "positions": True, "optional": True}
_TUBE: dict[str, Any] = {"section": "Look", "shown": where("style", "TUBE")}
_LINKS: dict[str, Any] = {"section": "Look", "shown": where("style", "LINKS")}


@dataclass(frozen=True)
class HoseSettings(RangedSettings):
    positional = ("anchor", "target")

    anchor: Any = setting(None, Input("Anchor", "Where it starts", **_END))
    target: Any = setting(None, Input("Target", "Where it ends", **_END))
    mode: str = setting("CHAIN", Choice("Mode", "How it moves", _MODES))
    segments: int = setting(
        16, Number("Segments", "The number of bones", 2, MAX_SEGMENTS, (2, 128), whole=True)
    )
    length_from: str = setting("LENGTH", Choice("Length From", "What sets the length", _LENGTHS))
    length: float = setting(
        1.0,
        Number(
            *("Length", "The whole length", 1e-3, FARTHEST, (0.1, 100), "DISTANCE"),
            shown=where("length_from", "LENGTH"),
        ),
    )
    slack: float = setting(
        0.2,
        Number(
            *("Slack", "The length to spare, as a share of the widest span", 0, 1000, (0, 1)),
            shown=where("length_from", "SLACK"),
        ),
    )
    radius: float = setting(
        0.025,
        Number("Radius", "Half the thickness", 1e-6, FARTHEST, (1e-3, 2), "DISTANCE"),
    )
    roll: float = setting(
        0.0,
        Number(
            "Arch Angle",
            "Turns the slack about the line between the ends: 0 arches up, 180 degrees sags",
            *(-2 * math.pi, 2 * math.pi, (-math.pi, math.pi), "ANGLE"),
            **_used("roll"),
        ),
    )
    bend_limit: float = setting(
        3.1415927,
        Number(
            *("Bend Limit", "How far each joint may bend", 0, math.pi, None, "ANGLE"),
            **_used("bend_limit"),
        ),
    )
    stiffness: float = setting(
        0.0,
        Number(
            "Stiffness",
            "About the share of its length that it can hold out against its weight. 0 is limp",
            *(0, 10, (0, 1), "FACTOR"),
            **_used("stiffness"),
        ),
    )
    damping: float = setting(
        1.5,
        Number(
            *("Damping", "How fast the air slows it down, per second", 0, 1000, (0, 10)),
            **_used("damping"),
        ),
    )
    slither: float = setting(
        0.0,
        Number(
            "Slither",
            "How far the body winds to each side of the trail",
            *(0, FARTHEST, (0, 1), "DISTANCE"),
            **_used("slither"),
        ),
    )
    wavelength: float = setting(
        0.5,
        Number(
            "Wavelength",
            "The length of one wave of the slither, as a share of the body's",
            *(0.01, 10, (0.1, 1), "FACTOR"),
            **_used("wavelength"),
        ),
    )
    loop: bool = setting(
        False, Toggle("Loop", "Make the last frame repeat the first, and go on repeating")
    )

    style: str = setting("TUBE", Choice("Style", "How it looks", _STYLES, section="Look"))
    taper: float = setting(
        0.0,
        Number(
            "Taper",
            "How much thinner it gets toward the target, or toward the anchor if negative",
            *(-1, 1, None, "FACTOR"),
            section="Look",
        ),
    )
    caps: str = setting("FLAT", Choice("Caps", "How the tube ends", _CAPS, **_TUBE))
    link: Any = setting(None, Input("Link", "The mesh to repeat", optional=True, **_LINKS))
    link_axis: str = setting(
        "AUTO",
        Choice("Along", "The side of the link that runs along the hose", _LINK_AXES, **_LINKS),
    )
    link_scale: float = setting(
        1.0,
        Number(
            *("Scale", "A link's length in segments. Above 1, links overlap", 1e-3, 100, (0.5, 2)),
            **_LINKS,
        ),
    )
    link_twist: float = setting(
        0.0,
        Number(
            "Twist",
            "How far each link is turned from the one before. A chain has 90 degrees",
            *(-math.pi, math.pi, None, "ANGLE"),
            **_LINKS,
        ),
    )

    anchor_axis: str = setting("NONE", _fitting("anchor"))
    target_axis: str = setting("NONE", _fitting("target"))

    shape: Any = setting(
        None, Input("Shape", "A curve that it starts along", optional=True, section="Route")
    )
    clips: tuple[Any, ...] = setting(
        (),
        Input(
            *("Clips", "What holds it between its ends, in order"),
            **{"max_count": 100, **_END, **_used("clips", "Route")},
        ),
    )

    gravity: float = setting(
        1.0,
        Number(
            *("Gravity", "Times the scene's gravity", -100, 100, (0, 2)),
            **_used("gravity", "Forces"),
        ),
    )
    wind: float = setting(
        1.0,
        Number("Wind", "Times the scene's wind fields", 0, 1e4, (0, 20), **_used("wind", "Forces")),
    )

    colliders: tuple[Any, ...] = setting(
        (),
        Input(
            *("Colliders", "Meshes to collide with"),
            **{"max_count": 100, "optional": True, **_used("colliders", "Collisions")},
        ),
    )
    use_floor: bool = setting(
        False, Toggle("Floor", "Collide with a level floor", **_used("use_floor", "Collisions"))
    )
    floor_height: float = setting(
        0.0,
        Number(
            *("Height", "The floor's Z", -FARTHEST, FARTHEST, (-10, 10), "DISTANCE"),
            section="Collisions",
            shown=_has_floor,
        ),
    )
    friction: float = setting(
        0.5,
        Number(
            *("Friction", "0 slides freely", 0, 10, (0, 1), "FACTOR"),
            **_used("friction", "Collisions"),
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
        return values

    def in_use(self) -> Self:
        """Without what the mode ignores. That stays stored, for when the mode is switched back."""
        unused = [name for name, modes in _MODES_BY_SETTING.items() if self.mode not in modes]
        values = {name: getattr(type(self), name) for name in unused}
        if self.mode != "ROPE":
            values |= {"gravity": 0.0, "wind": 0.0}
        if self.target is None:
            values["target_axis"] = "NONE"
        if self.style != "LINKS":
            values["link"] = None
        return replace(self, **values)

    @property
    def fittings(self) -> tuple[bool, bool]:
        return self.anchor_axis != "NONE", self.target_axis != "NONE"

    @property
    def collides(self) -> bool:
        return bool(self.use_floor or self.colliders)

    @property
    def is_plain_arc(self) -> bool:
        """Whether one formula gives the pose, with nothing to solve step by step."""
        guided = any(self.fittings) or self.collides or self.shape or self.loop
        return self.mode == "CHAIN" and not guided and self.bend_limit >= math.pi - 1e-3

    def check_ends(self) -> None:
        for name, needless_in in (("anchor", "TRAIL"), ("target", "ROPE")):
            if self[name] is None and self.mode != needless_in:
                raise MotionError(f"A hose needs {name}, unless its mode is {needless_in}.")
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
        if self.loop and self.frame_end - self.frame_start < 2:
            raise MotionError("A loop needs at least two frames. Lengthen the range.")
