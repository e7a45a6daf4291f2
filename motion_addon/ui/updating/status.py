"""What the panel says about the state of one effect."""

from __future__ import annotations

from typing import NamedTuple

from .. import summaries
from ..summaries import Summary


class StatusLine(NamedTuple):
    """Every state has exactly one line, so that the sliders below stay in place during a drag."""

    text: str
    icon: str
    reason: str = ""
    """The whole of why Auto Update has not baked it. The panel puts that below the settings."""
    is_error: bool = False


def status_line(summary: Summary) -> StatusLine:
    if summary.missing:
        return StatusLine("Stale: an input is missing", "ERROR")
    if summary.problem:
        return StatusLine("Broken", "ERROR")
    if summary.is_stale and (reason := summaries.problems.get(summary.id)):
        if summary.id in summaries.waiting:
            return StatusLine(f"Waiting: {reason}", "PAUSE", reason)
        return StatusLine(f"Not baked: {reason}", "ERROR", reason, is_error=True)
    if summary.is_updating:
        fraction = summaries.progress.get(summary.id)
        return StatusLine("Updating…" if fraction is None else f"Updating… {fraction:.0%}", "TIME")
    if summary.is_stale:
        return StatusLine("Stale: inputs changed", "TIME")
    if summary.is_muted:
        return StatusLine("Muted", "HIDE_ON")
    return StatusLine("Up to date", "CHECKMARK")
