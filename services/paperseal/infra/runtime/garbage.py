"""Python's collector of cycles, which by default takes a quarter of a digital page's time."""

import gc

_NEW_OBJECTS = 20_000


def collect_seldom() -> None:
    """Call it once the libraries are loaded. They are never looked through again, so a fork goes on sharing them."""
    gc.freeze()
    gc.set_threshold(_NEW_OBJECTS)
