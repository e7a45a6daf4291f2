"""The mesh that a hose shows, and the care of what the user has done to it."""
