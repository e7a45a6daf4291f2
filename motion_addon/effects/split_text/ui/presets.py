"""The presets of Split Text."""

from ....ui.presets.declaration import Preset, Presets, over_defaults
from ..settings import SplitTextSettings

PRESETS = Presets(
    over_defaults(
        SplitTextSettings,
        LETTERS=Preset("Each letter turns about its centre", {}),
        STANDING_LETTERS=Preset("Each letter grows and tips from its foot", {"pivot": "BOTTOM"}),
        WORDS=Preset("Each word turns about its centre", {"by": "WORD"}),
        LINES=Preset("Each line opens from its left edge", {"by": "LINE", "pivot": "LEFT"}),
    ),
    saved=("by", "pivot"),
)
