from fixtures import scene  # noqa: F401
