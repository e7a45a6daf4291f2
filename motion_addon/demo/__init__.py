"""A showcase of every effect. It comes with the pip package, and is not part of the extension."""

from __future__ import annotations

from pathlib import Path

import bpy

from .contact_sheet import render_contact_sheet


def write_demo(folder: Path) -> tuple[Path, Path]:
    """Replaces the open file with the showcase."""
    # It imports the examples, and `python -m` warns about a module that is already imported.
    from .showcase import build_showcase

    blend, sheet = folder / "showcase.blend", folder / "contact_sheet.png"
    shots = build_showcase()
    bpy.ops.wm.save_as_mainfile(filepath=str(blend), compress=True)
    render_contact_sheet(shots, sheet)
    return blend, sheet
