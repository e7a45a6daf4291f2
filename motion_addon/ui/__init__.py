"""The interface that all effects share: operator bases, panels, menus and Auto Update.

It names no effect, and leaves the work to the API.
"""
