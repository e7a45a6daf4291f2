"""A kinematic character controller, its inputs and its camera."""
