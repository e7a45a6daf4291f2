"""Motion over frames: tracks, key fitting, layers and timing."""
