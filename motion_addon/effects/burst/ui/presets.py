"""A burst's presets. They keep its look, size and speed, and hold gravity relative to the speed."""

import math

from ....ui.presets.declaration import Preset, Presets, over_defaults
from ..settings import BurstSettings

PRESETS = Presets(
    over_defaults(
        BurstSettings,
        FIREWORK=Preset(
            "A ball that opens, hangs and fades",
            {
                "count": 120,
                "lifetime": 1.4,
                "spread": math.pi,
                "gravity": 0.25,
                "randomness": 0.2,
                "lifetime_randomness": 0.4,
                "death_size": 0.0,
            },
        ),
        FOUNTAIN=Preset(
            "A narrow jet that keeps flowing",
            {
                "count": 100,
                "lifetime": 1.3,
                "spread": math.radians(12),
                "gravity": 1.5,
                "drag": 0.2,
                "stagger": 0.02,
                "randomness": 0.25,
            },
        ),
        PUFF=Preset(
            "A short, weightless cloud",
            {
                "count": 25,
                "lifetime": 0.45,
                "spread": math.pi / 2,
                "gravity": 0.0,
                "drag": 7.0,
                "death_size": 0.0,
            },
        ),
        SHOWER=Preset(
            "Is thrown up, and flutters down slowly",
            {
                "count": 90,
                "lifetime": 3.0,
                "spread": math.radians(45),
                "gravity": 0.45,
                "drag": 3.5,
                "lifetime_randomness": 0.3,
            },
        ),
    ),
    saved=(
        "count",
        "lifetime",
        "spread",
        "gravity",
        "drag",
        "spin",
        "stagger",
        "randomness",
        "lifetime_randomness",
        "birth_size",
        "death_size",
        "ease",
        "bounce",
    ),
    relative=("gravity",),
    unit=lambda settings, scene: settings.speed or settings.size,
)
