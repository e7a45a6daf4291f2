"""Particles that burst from a list of events."""
