"""A scene's motion as one clip: recorded, rebuilt from plain keys, and written to a file."""
