"""A character's actions as clips: which fit a rig, which are cycles, and playing one alone."""
