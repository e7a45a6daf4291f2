"""A burst's settings."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from bpy.types import Material, Object

from ...core.burst.particles import Emission, ParticleParams
from ...core.errors import MotionError
from ...framework.eases import bounce_spec, ease_spec
from ...framework.settings import Settings, setting
from ...framework.specs import (
    FARTHEST,
    Choice,
    Input,
    Number,
    Text,
    as_stored,
    fraction,
    seconds,
    seed_spec,
    where,
)
from .event_list import EventList, EventRow

MAX_EVENTS = 10_000
MAX_PARTICLES = 1_000_000
MAX_SLOTS, MAX_KEYED_PARTICLES = 10_000, 50_000
MAX_AUTOMATIC_SLOTS, MAX_AUTOMATIC_PARTICLES = 500, 5000

_LOOKS = {
    "SPARK": ("Spark", "Glowing needles that point the way they fly"),
    "CONFETTI": ("Confetti", "Coloured slips that tumble"),
    "RING": ("Ring", "A ring that lies on the surface"),
    "OBJECT": ("Object", "Copies of your own object, which tumble"),
}
_HAPPENINGS = {
    "ALL": ("All", "Every event"),
    "LANDING": ("Landings", "Where a move ends, or a walker comes down"),
    "FOOTFALL": ("Footfalls", "Each step of a walker"),
}
_OUTPUTS = {
    "AUTO": ("Automatic", "Objects for a few particles, and a single object for many"),
    "OBJECTS": ("Objects", "A pool of keyed objects, which any engine can import"),
    "SINGLE": ("Single Object", "Instances that Geometry Nodes move, for many particles"),
}


def motion_of_look(look: str, scale: float) -> dict[str, Any]:
    """What suits a look, in a scene whose things are about `scale` across."""
    names = "count", "lifetime", "speed", "gravity", "drag", "spin", "size", "randomness"
    values = {
        "SPARK": (30, 0.7, 6.0, 5.0, 2.5, 8.0, 0.3, 0.6),
        "CONFETTI": (60, 2.0, 9.0, 4.0, 3.5, 12.0, 0.12, 0.5),
        "RING": (1, 0.6, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0),
        "OBJECT": (20, 1.2, 5.0, 7.0, 0.3, 6.0, 0.25, 0.4),
    }[look]
    motion: dict[str, Any] = dict(zip(names, values, strict=True))
    motion |= {name: motion[name] * scale for name in ("speed", "gravity", "size")}
    sizes = (0.1, 1.0, "OUT") if look == "RING" else (1.0, 0.2, "IN")
    return motion | dict(zip(("birth_size", "death_size", "ease"), sizes, strict=True))


def _size_at(moment: str) -> Number:
    texts = f"At {moment.title()}", f"Its size at its {moment}, as a multiple of Size"
    return Number(*texts, 0, 100, (0, 2), section="Size over Life")


@dataclass(frozen=True)
class BurstSettings(Settings):
    positional = ("events",)

    events: tuple[EventRow, ...] = setting((), EventList("Events", "When and where", MAX_EVENTS))
    look: str = setting("SPARK", Choice("Look", "What a particle is", _LOOKS))
    particle: Object | None = setting(
        None, Input("Particle", "The object to copy", optional=True, shown=where("look", "OBJECT"))
    )
    count: int = setting(
        30, Number("Count", "Particles for each event", 1, MAX_PARTICLES, (1, 500), whole=True)
    )
    lifetime: float = setting(0.7, seconds("Lifetime", "How long a particle lives", 0.01, (0.1, 5)))
    size: float = setting(
        0.3, Number("Size", "A particle's longest side", 1e-6, FARTHEST, (0.001, 5), "DISTANCE")
    )
    speed: float = setting(
        6.0, Number("Speed", "At birth, in units a second", 0, FARTHEST, (0, 20), unit="VELOCITY")
    )
    spread: float = setting(
        as_stored(math.radians(60)),
        Number("Spread", "The largest angle from the normal", 0, math.pi, None, "ANGLE"),
    )
    output: str = setting("AUTO", Choice("Output", "What is made", _OUTPUTS))

    source: Object | None = setting(
        None,
        Input(
            *("Effect", "The owner of an effect whose events set bursts off, such as a deal"),
            optional=True,
            effects=True,
            section="More Events",
        ),
    )
    only: tuple[Object, ...] = setting(
        (),
        Input(
            *("Only", "Take only that effect's events that happen to these objects"),
            max_count=MAX_EVENTS,
            optional=True,
            section="More Events",
        ),
    )
    only_named: str = setting(
        "ALL", Choice("Which", "Which of that effect's events", _HAPPENINGS, section="More Events")
    )
    emitter: Object | None = setting(
        None,
        Input(
            *("Emitter", "Burst from this object, along its Z, at each timeline marker"),
            optional=True,
            bones=True,
            section="More Events",
        ),
    )
    markers: str = setting(
        "",
        Text("Markers", "Use only the markers whose names start with this", section="More Events"),
    )

    gravity: float = setting(
        5.0,
        Number(
            *("Gravity", "Downward, in units a second squared", -FARTHEST, FARTHEST, (-20, 20)),
            unit="ACCELERATION",
            section="Flight",
        ),
    )
    drag: float = setting(
        2.5,
        Number("Drag", "How fast the air slows it, per second", 0, 100, (0, 10), section="Flight"),
    )
    spin: float = setting(
        8.0,
        Number(
            *("Spin", "The angle that it turns in a second", 0, 200, (0, 30), "ANGLE"),
            section="Flight",
            shown=where("look", "CONFETTI", "RING", "OBJECT"),
        ),
    )
    stagger: float = setting(
        0.0,
        seconds(
            "Stagger", "From one birth to the next, for a fountain", 0, (0, 0.2), section="Flight"
        ),
    )
    randomness: float = setting(
        0.6,
        fraction("Randomness", "How much speed, size and spin may fall short", section="Flight"),
    )
    lifetime_randomness: float = setting(
        0.0,
        Number(
            *("Random Lifetime", "How much a life may fall short", 0, 0.9, None, "FACTOR"),
            section="Flight",
        ),
    )
    seed: int = setting(0, seed_spec(section="Flight"))

    birth_size: float = setting(1.0, _size_at("birth"))
    death_size: float = setting(0.2, _size_at("death"))
    ease: str = setting("IN", ease_spec("How the size changes", section="Size over Life"))
    bounce: float = setting(0.5, bounce_spec(section="Size over Life"))
    material: Material | None = setting(
        None, Input("Material", "Instead of the look's own", among="materials", optional=True)
    )

    @property
    def emission(self) -> Emission:
        life = self.count, self.lifetime, self.lifetime_randomness, self.stagger
        flight = self.speed, self.spread, self.spin, self.randomness
        return Emission(*life, *flight, self.seed, self.look == "RING")

    @property
    def air(self) -> ParticleParams:
        sizes = self.birth_size, self.death_size, self.ease, self.bounce
        return ParticleParams(self.gravity, self.drag, *sizes, self.look == "SPARK")

    def check(self) -> None:
        if self.look == "OBJECT" and self.particle is None:
            raise MotionError("The look OBJECT needs a particle. Choose an object to copy.")
        if not (self.birth_size or self.death_size):
            raise MotionError("The particles would have no size at birth or at death. Raise one.")
