"""A flip's presets."""

from ....ui.presets.declaration import Preset, Presets, over_defaults
from ..settings import FlipSettings

PRESETS = Presets(
    over_defaults(
        FlipSettings,
        SNAP=Preset(
            "Quick, one right after another", {"duration": 0.25, "stagger": 0.04, "ease": "OUT"}
        ),
        REVEAL=Preset("Slow, and one at a time", {"duration": 1.0, "stagger": 0.6}),
        RIPPLE=Preset("A wave that runs through the objects", {"duration": 0.8, "stagger": 0.03}),
        WOBBLE=Preset(
            "Swings past, and settles", {"duration": 1.0, "ease": "SPRING", "bounce": 0.55}
        ),
    ),
    saved=("duration", "stagger", "ease", "bounce", "sway", "sway_period"),
    kept=("timing",),
)
