"""A curve's presets. They leave its points alone, so they suit any number of them."""

from ....ui.presets.declaration import Preset, Presets, over_defaults
from ..settings import CurveSettings

PRESETS = Presets(
    over_defaults(
        CurveSettings,
        OPEN_PATH=Preset("A smooth path from the first point to the last", {"kind": "SMOOTH"}),
        CLOSED_LOOP=Preset("A smooth circuit through all the points", {"cyclic": True}),
        STEERED=Preset("A path with a tangent to set at each point", {"kind": "HERMITE"}),
    ),
    saved=("kind", "cyclic"),
)
