"""A showcase of every effect. It comes with the pip package, and is not part of the extension."""

from __future__ import annotations

from pathlib import Path

import bpy

from .console import hidden_log, run_with_progress
from .contact_sheet import contact_sheet_job


def write_demo(folder: Path) -> tuple[Path, Path]:
    """Replaces the open file with the showcase. Returns the saved .blend and its contact sheet."""
    # Imported late because it imports `card_advert`, which also runs as a command, and
    # `python -m` warns about a module that its package has already imported.
    from .showcase import showcase_job

    blend, sheet = folder / "showcase.blend", folder / "contact_sheet.png"
    with hidden_log():
        shots = run_with_progress("Building the showcase", showcase_job())
        # Saved first, so that the file does not get the contact sheet's draft settings.
        bpy.ops.wm.save_as_mainfile(filepath=str(blend), compress=True)
        run_with_progress("Rendering the contact sheet", contact_sheet_job(shots, sheet))
    return blend, sheet
