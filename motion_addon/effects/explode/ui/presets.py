"""An explosion's presets. They keep its pieces, and hold gravity as a multiple of Distance."""

import math

from ....ui.presets.declaration import Preset, Presets, over_defaults
from ..settings import ExplodeSettings

PRESETS = Presets(
    over_defaults(
        ExplodeSettings,
        BLAST=Preset(
            "Bursts from the centre, and slows down",
            {"direction": "RADIAL", "spin": 2 * math.tau, "randomness": 0.7, "ease": "OUT"},
        ),
        DEBRIS=Preset(
            "Is thrown outward, and falls",
            {"direction": "RADIAL", "randomness": 0.8, "gravity": 1.5},
        ),
        DISSOLVE=Preset(
            "Drifts up and vanishes, from one side to the other",
            {"direction": "AXIS", "shrink": 1.0, "ease": "IN", "sweep": "AXIS"},
        ),
        DIAGRAM=Preset(
            "Spreads out evenly, without turning",
            {"direction": "SPREAD", "spin": 0.0, "randomness": 0.0, "ease": "IN_OUT"},
        ),
    ),
    saved=(
        "direction",
        "axis",
        "spin",
        "randomness",
        "shrink",
        "ease",
        "bounce",
        "gravity",
        "sweep",
        "sweep_axis",
        "sweep_width",
    ),
    relative=("gravity",),
    unit=lambda settings, scene: abs(settings.distance) or 1.0,
)
