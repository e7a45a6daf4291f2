"""A burst's settings."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import Any

from bpy.types import Material, Object

from ...core.burst.particles import Emission, ParticleParams
from ...core.errors import MotionError
from ...framework.declarations.eases import bounce_spec, ease_spec, stagger_ease_spec
from ...framework.declarations.settings import Settings, setting
from ...framework.declarations.specs import (
    MAX_DISTANCE,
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
MAX_PARTICLE_VERTICES = 1_000_000
MAX_SLOTS = 10_000
MAX_KEYED_PARTICLES = 50_000
MAX_AUTOMATIC_SLOTS = 500
MAX_AUTOMATIC_PARTICLES = 5000

_LOOKS = {
    "SPARK": ("Spark", "Glowing needles that point the way they fly"),
    "CONFETTI": ("Confetti", "Coloured slips of paper that tumble"),
    "RING": ("Ring", "A ring that lies on the surface"),
    "OBJECT": ("Object", "Copies of your own object, which tumble"),
}
_EVENT_NAMES = {
    "ALL": ("All", "Every event"),
    "LANDING": ("Landings", "Where a move ends, or a walker comes down"),
    "FOOTFALL": ("Footfalls", "Each step of a walker"),
}
_OUTPUTS = {
    "AUTO": ("Automatic", "Objects for a few particles, and a single object for many"),
    "OBJECTS": ("Objects", "A pool of keyed objects, which any engine can import"),
    "SINGLE": ("Single Object", "Instances that Geometry Nodes move, for many particles"),
}


@dataclass(frozen=True)
class _LookDefaults:
    count: int
    lifetime: float
    speed: float
    gravity: float
    drag: float
    spin: float
    size: float
    randomness: float
    birth_size: float = 1.0
    death_size: float = 0.2
    ease: str = "IN"


_DEFAULTS_BY_LOOK = {
    "SPARK": _LookDefaults(
        count=30, lifetime=0.7, speed=6.0, gravity=5.0, drag=2.5, spin=8.0, size=0.3, randomness=0.6
    ),
    "CONFETTI": _LookDefaults(
        count=60,
        lifetime=2.0,
        speed=9.0,
        gravity=4.0,
        drag=3.5,
        spin=12.0,
        size=0.12,
        randomness=0.5,
    ),
    "RING": _LookDefaults(
        count=1,
        lifetime=0.6,
        speed=0.0,
        gravity=0.0,
        drag=0.0,
        spin=0.0,
        size=2.0,
        randomness=0.0,
        birth_size=0.1,
        death_size=1.0,
        ease="OUT",
    ),
    "OBJECT": _LookDefaults(
        count=20,
        lifetime=1.2,
        speed=5.0,
        gravity=7.0,
        drag=0.3,
        spin=6.0,
        size=0.25,
        randomness=0.4,
    ),
}


def defaults_for_look(look: str, scale: float) -> dict[str, Any]:
    """The settings that suit a look, in a scene whose objects are about `scale` across."""
    values = asdict(_DEFAULTS_BY_LOOK[look])
    for name in ("speed", "gravity", "size"):
        values[name] *= scale
    return values


def _size_at(moment: str) -> Number:
    return Number(
        f"At {moment.title()}",
        f"The size of a particle at its {moment}, as a multiple of Size",
        low=0,
        high=100,
        soft=(0, 2),
        section="Size over Life",
    )


@dataclass(frozen=True)
class BurstSettings(Settings):
    positional = ("events",)

    events: tuple[EventRow, ...] = setting(
        (),
        EventList(
            "Events", "The frame, position and direction of each burst", max_count=MAX_EVENTS
        ),
    )
    look: str = setting("SPARK", Choice("Look", "What the particles look like", _LOOKS))
    particle: Object | None = setting(
        None,
        Input(
            "Particle",
            "The object that each particle is a copy of",
            optional=True,
            shown=where("look", "OBJECT"),
        ),
    )
    count: int = setting(
        30,
        Number(
            "Count",
            "The number of particles in each burst",
            low=1,
            high=MAX_PARTICLES,
            soft=(1, 500),
            whole=True,
        ),
    )
    lifetime: float = setting(
        0.7, seconds("Lifetime", "How long a particle lives", minimum=0.01, soft=(0.1, 5))
    )
    size: float = setting(
        0.3,
        Number(
            "Size",
            "The length of a particle's longest side",
            low=1e-6,
            high=MAX_DISTANCE,
            soft=(0.001, 5),
            subtype="DISTANCE",
        ),
    )
    speed: float = setting(
        6.0,
        Number(
            "Speed",
            "The speed of a particle at birth",
            low=0,
            high=MAX_DISTANCE,
            soft=(0, 20),
            unit="VELOCITY",
        ),
    )
    spread: float = setting(
        as_stored(math.radians(60)),
        Number(
            "Spread",
            "The largest angle between a particle's direction and the event's normal",
            low=0,
            high=math.pi,
            subtype="ANGLE",
        ),
    )
    output: str = setting(
        "AUTO",
        Choice(
            "Output",
            "Whether the particles are separate objects, or instances on one object",
            _OUTPUTS,
        ),
    )

    source: Object | None = setting(
        None,
        Input(
            "Effect",
            "An effect, such as a deal or a walk, whose events set off bursts",
            optional=True,
            effects=True,
            section="More Events",
        ),
    )
    only: tuple[Object, ...] = setting(
        (),
        Input(
            "Only",
            "Use only the events of that effect that happen to these objects",
            pulls=False,
            max_count=MAX_EVENTS,
            optional=True,
            section="More Events",
        ),
    )
    only_named: str = setting(
        "ALL",
        Choice(
            "Which",
            "The type of that effect's events that sets off bursts",
            _EVENT_NAMES,
            section="More Events",
        ),
    )
    emitter: Object | None = setting(
        None,
        Input(
            "Emitter",
            "An object that emits a burst along its Z axis at each timeline marker",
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
            "Gravity",
            "The downward acceleration of the particles",
            low=-MAX_DISTANCE,
            high=MAX_DISTANCE,
            soft=(-20, 20),
            unit="ACCELERATION",
            section="Flight",
        ),
    )
    drag: float = setting(
        2.5,
        Number(
            "Drag",
            "How quickly the air slows a particle down, per second",
            low=0,
            high=100,
            soft=(0, 10),
            section="Flight",
        ),
    )
    spin: float = setting(
        8.0,
        Number(
            "Spin",
            "The angle that a particle turns in one second",
            low=0,
            high=200,
            soft=(0, 30),
            subtype="ANGLE",
            section="Flight",
            shown=where("look", "CONFETTI", "RING", "OBJECT"),
        ),
    )
    stagger: float = setting(
        0.0,
        seconds(
            "Stagger",
            "The delay between one particle's birth and the next, which makes a fountain",
            minimum=0,
            soft=(0, 0.2),
            section="Flight",
        ),
    )
    stagger_ease: str = setting(
        "LINEAR", stagger_ease_spec(section="Flight", shown=lambda settings: settings.stagger > 0)
    )
    randomness: float = setting(
        0.6,
        fraction(
            "Randomness",
            "How much a particle's speed, size and spin may be reduced at random",
            section="Flight",
        ),
    )
    lifetime_randomness: float = setting(
        0.0,
        Number(
            "Random Lifetime",
            "How much a particle's lifetime may be shortened at random",
            low=0,
            high=0.9,
            subtype="FACTOR",
            section="Flight",
        ),
    )
    seed: int = setting(0, seed_spec(section="Flight"))

    birth_size: float = setting(1.0, _size_at("birth"))
    death_size: float = setting(0.2, _size_at("death"))
    ease: str = setting(
        "IN",
        ease_spec("How a particle's size changes from birth to death", section="Size over Life"),
    )
    bounce: float = setting(0.5, bounce_spec(section="Size over Life"))
    material: Material | None = setting(
        None,
        Input(
            "Material",
            "A material to use instead of the look's own",
            among="materials",
            optional=True,
        ),
    )

    @property
    def emission(self) -> Emission:
        lies_flat = self.look == "RING"
        return Emission(
            self.count,
            self.lifetime,
            self.lifetime_randomness,
            self.stagger,
            self.stagger_ease,
            self.speed,
            self.spread,
            self.spin,
            self.randomness,
            self.seed,
            lies_flat,
        )

    @property
    def particle_params(self) -> ParticleParams:
        points_ahead = self.look == "SPARK"
        return ParticleParams(
            self.gravity,
            self.drag,
            self.birth_size,
            self.death_size,
            self.ease,
            self.bounce,
            points_ahead,
        )

    def check(self) -> None:
        if self.look == "OBJECT" and self.particle is None:
            raise MotionError("The look OBJECT needs a particle. Choose an object to copy.")
        if not (self.birth_size or self.death_size):
            raise MotionError("The particles would have no size at birth or at death. Raise one.")
