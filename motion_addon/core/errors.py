"""The one error type."""


class MotionError(Exception):
    """Bad input or an impossible request. The message says what to do about it."""
