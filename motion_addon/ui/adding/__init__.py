"""The Add Effect panel, and what its buttons choose for the user."""
