"""A deal's presets. They keep its layout."""

import math

from ....ui.presets.declaration import Preset, Presets, over_defaults
from ..settings import DealSettings

PRESETS = Presets(
    over_defaults(
        DealSettings,
        CASINO=Preset(
            "Quick, low and neat",
            {"duration": 0.35, "stagger": 0.08, "ease": "OUT", "height": 0.15},
        ),
        SLIDE=Preset(
            "Along the table, slowing to a stop",
            {"duration": 0.7, "ease": "OUT", "height": 0.0, "untidiness": 0.1},
        ),
        TOSS=Preset(
            "Thrown with a spin, and landing untidily",
            {"stagger": 0.15, "ease": "OUT", "height": 0.5, "spin": 1.0, "untidiness": 0.4},
        ),
        FLOURISH=Preset(
            "A stream of high, leaning arcs",
            {
                "duration": 1.0,
                "stagger": 0.03,
                "height": 1.4,
                "side": math.radians(30),
                "spin": 2.0,
            },
        ),
    ),
    saved=("duration", "stagger", "ease", "bounce", "height", "side", "spin", "untidiness"),
    kept=("timing",),
)
