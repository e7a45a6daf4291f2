"""Split Text."""
