"""The effects, and the life cycle that they share."""
