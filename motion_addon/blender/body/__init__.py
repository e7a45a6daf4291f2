"""Colliders on the bones of a character."""
