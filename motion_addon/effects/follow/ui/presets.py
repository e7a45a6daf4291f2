"""Follow Path's presets. They keep its duration, which is fitted to the scene."""

from ....ui.presets.declaration import Preset, Presets, over_defaults
from ..settings import FollowSettings

PRESETS = Presets(
    over_defaults(
        FollowSettings,
        CAR=Preset("Pulls away, stays level, and brakes", {"ease": "IN_OUT", "smoothing": 0.03}),
        AIRCRAFT=Preset(
            "Keeps its speed, and banks into wide turns",
            {"ease": "LINEAR", "banking": 1.0, "smoothing": 0.08},
        ),
        CONVEYOR=Preset("Keeps its speed, and never turns", {"ease": "LINEAR", "align": False}),
    ),
    saved=("ease", "bounce", "align", "banking", "smoothing"),
)
