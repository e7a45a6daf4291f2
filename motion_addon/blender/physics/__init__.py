"""Colliders, levels and wind, for the core's solvers."""
