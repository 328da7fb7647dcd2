"""The views of a `Clustering`, as its methods."""


class Views:
    """Inherited by `Clustering`. It holds no state, and imports a view when it is asked for."""

    __slots__ = ()
