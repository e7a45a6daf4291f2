"""The first-person walk."""
