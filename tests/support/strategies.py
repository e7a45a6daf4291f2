import numpy as np
from hypothesis import strategies as st


def numbers(low, high):
    """On a fine grid, so that coincidences such as equal points do come up."""
    return st.integers(round(low * 1000), round(high * 1000)).map(lambda value: value / 1000)


def vectors(size=10):
    return st.tuples(*[numbers(-size, size)] * 3).map(np.array)


def points(count):
    return st.lists(vectors(), min_size=count, max_size=count).map(np.array)


directions = (
    vectors(1).filter(lambda v: np.linalg.norm(v) > 0.1).map(lambda v: v / np.linalg.norm(v))
)
