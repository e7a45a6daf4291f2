"""The settings that only a spring on bones uses."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ...core.spring.bone_params import BoneSpringParams, Cloth, Felt, Flesh, Hinge, Profile
from ...core.spring.oscillator import DampedSpring
from ...framework.declarations.settings import RangedSettings, setting
from ...framework.declarations.specs import (
    MAX_DISTANCE,
    Choice,
    Number,
    Toggle,
    as_stored,
    fraction,
)

_HINGES = {
    "NONE": ("None", "Bones bend in any direction"),
    **{axis: (axis, f"Each bone turns only about its own {axis} axis") for axis in "XYZ"},
}
_HINGE_SIDES = {
    "BOTH": ("Both", "The hinge opens to both sides of the animation"),
    "POSITIVE": ("Positive", "Only to positive angles"),
    "NEGATIVE": ("Negative", "Only to negative angles"),
}
_HEMS = {
    "AUTO": ("Automatic", "An unusually wide gap between two chains is an opening"),
    "CLOSED": ("Closed", "The chains form a ring, as in a skirt"),
    "OPEN": ("Open", "The chains form a row, as in a cape"),
}


def on_bones(settings: Any) -> bool:
    return bool(settings.bones)


def _has_hinge(settings: Any) -> bool:
    return bool(settings.bones and settings.hinge != "NONE")


def _has_links(settings: Any) -> bool:
    return bool(settings.bones and settings.use_links)


def _has_flesh(settings: Any) -> bool:
    return bool(settings.bones and settings.use_flesh)


def _factor(name: str, place: str, low: float) -> Any:
    return setting(
        1.0,
        Number(
            f"{place} {name}",
            f"The {name.lower()} at a chain's {place.lower()}, as a multiple of that at its root",
            low=low,
            high=100,
            soft=(low, 4),
            section="Along the Chain",
            shown=on_bones,
        ),
    )


@dataclass(frozen=True)
class ChainSettings(RangedSettings):
    falloff: float = setting(
        0.5,
        fraction(
            "Falloff",
            "How much softer a chain gets from its root to its tip",
            section="Chain",
            shown=on_bones,
        ),
    )
    drag: float = setting(
        0.0,
        fraction(
            "Drag",
            "How far a chain trails behind while it moves steadily",
            section="Chain",
            shown=on_bones,
        ),
    )
    stretch: float = setting(
        0.0,
        fraction(
            "Stretch",
            "How easily the bones stretch. At 1 they stretch as easily as they bend",
            section="Chain",
            shown=on_bones,
        ),
    )
    angle_limit: float = setting(
        as_stored(math.pi),
        Number(
            "Angle Limit",
            "How far each bone may bend away from its animation",
            low=0,
            high=math.pi,
            subtype="ANGLE",
            section="Chain",
            shown=on_bones,
        ),
    )
    hinge: str = setting(
        "NONE",
        Choice(
            "Hinge",
            "The only axis about which bones bend",
            _HINGES,
            section="Chain",
            shown=on_bones,
        ),
    )
    hinge_side: str = setting(
        "BOTH",
        Choice(
            "Side", "Which way the hinge opens", _HINGE_SIDES, section="Chain", shown=_has_hinge
        ),
    )

    middle_stiffness: float = _factor("Stiffness", "Middle", 0.01)
    tip_stiffness: float = _factor("Stiffness", "Tip", 0.01)
    middle_radius: float = _factor("Radius", "Middle", 0)
    tip_radius: float = _factor("Radius", "Tip", 0)
    middle_limit: float = _factor("Limit", "Middle", 0)
    tip_limit: float = _factor("Limit", "Tip", 0)

    self_collision: bool = setting(
        False,
        Toggle(
            "Self Collision",
            "Keep this spring's bones out of each other",
            section="Collisions",
            shown=on_bones,
        ),
    )

    use_links: bool = setting(
        False,
        Toggle(
            "Link Chains",
            "Join neighbouring chains by cloth, which holds them together and collides",
            section="Cloth",
            shown=on_bones,
        ),
    )
    hem: str = setting(
        "AUTO",
        Choice(
            "Hem",
            "Whether the last chain is linked to the first",
            _HEMS,
            section="Cloth",
            shown=_has_links,
        ),
    )
    link_stretch: float = setting(
        as_stored(0.2),
        Number(
            "Give",
            "How much wider than at rest the cloth between two chains may get",
            low=0,
            high=10,
            soft=(0, 1),
            subtype="FACTOR",
            section="Cloth",
            shown=_has_links,
        ),
    )

    use_flesh: bool = setting(
        False,
        Toggle(
            "Lag Heads",
            "Let the bones lag in location too, as a belly or a cheek does",
            section="Flesh",
            shown=on_bones,
        ),
    )
    max_offset: float = setting(
        as_stored(0.05),
        Number(
            "Max Offset",
            "How far a bone's head may be from its animation",
            low=0,
            high=MAX_DISTANCE,
            soft=(0, 0.5),
            subtype="DISTANCE",
            section="Flesh",
            shown=_has_flesh,
        ),
    )
    squash: float = setting(
        0.0,
        fraction(
            "Squash",
            "How much the flesh lengthens along its lag and thins across it. Its volume is kept",
            section="Flesh",
            shown=_has_flesh,
        ),
    )

    world_motion: float = setting(
        1.0,
        fraction(
            "World Motion",
            "How much of the whole character's travel and turning the bones feel",
            section="Travel",
            shown=on_bones,
        ),
    )
    max_speed: float = setting(
        0.0,
        Number(
            "Max Speed",
            "The most of the character's speed that the bones feel, as a distance a second. "
            "0 sets no limit",
            low=0,
            high=MAX_DISTANCE,
            soft=(0, 20),
            subtype="DISTANCE",
            section="Travel",
            shown=on_bones,
        ),
    )
    max_turn_speed: float = setting(
        0.0,
        Number(
            "Max Turn",
            "The most of the character's turning that the bones feel, as an angle a second. "
            "0 sets no limit",
            low=0,
            high=1e4,
            soft=(0, 4 * math.pi),
            subtype="ANGLE",
            section="Travel",
            shown=on_bones,
        ),
    )
    teleport_distance: float = setting(
        0.0,
        Number(
            "Teleport",
            "After a sudden jump of more than this distance, the bones start afresh. At 0 it is "
            "the distance through the rig from its root bone to the farthest tip",
            low=0,
            high=MAX_DISTANCE,
            soft=(0, 20),
            subtype="DISTANCE",
            section="Travel",
            shown=on_bones,
        ),
    )

    @property
    def felt(self) -> Felt:
        return Felt(self.world_motion, self.max_speed or math.inf, self.max_turn_speed or math.inf)

    def chain_params(
        self, spring: DampedSpring, radius: float, friction: float
    ) -> BoneSpringParams:
        hinge = Hinge(backward=self.hinge_side != "POSITIVE", forward=self.hinge_side != "NEGATIVE")
        cloth = Cloth(self.link_stretch, None if self.hem == "AUTO" else self.hem == "CLOSED")
        has_flesh = self.use_flesh and self.max_offset
        return BoneSpringParams(
            spring,
            falloff=self.falloff,
            drag=self.drag,
            stretch=self.stretch,
            angle_limit=self.angle_limit,
            radius_profile=Profile(self.middle_radius, self.tip_radius),
            stiffness_profile=Profile(self.middle_stiffness, self.tip_stiffness),
            limit_profile=Profile(self.middle_limit, self.tip_limit),
            hinge=None if self.hinge == "NONE" else hinge,
            cloth=cloth if self.use_links else None,
            self_collision=self.self_collision,
            flesh=Flesh(self.max_offset, self.squash) if has_flesh else None,
            radius=radius,
            friction=friction,
        )
