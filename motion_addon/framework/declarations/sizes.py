"""Settings for something that is larger or smaller."""

from __future__ import annotations

from typing import Any

from .settings import Settings
from .specs import Number, as_stored


def scaled_sizes(settings: Settings, factor: float) -> dict[str, Any]:
    """The distances times the factor. One that may be negative is a place, and stays."""
    return {
        name: as_stored(min(max(settings[name] * factor, spec.low), spec.high))
        for name, spec in settings.specs().items()
        if isinstance(spec, Number) and spec.subtype == "DISTANCE" and spec.low >= 0
    }
