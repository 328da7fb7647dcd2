"""The registered domains that a comparison, or a watch, has not seen before."""

from typing import NamedTuple


class NewDomain(NamedTuple):
    """Its text is raw."""

    domain: str
    rows: int
    #: The known domain that it is like, and how; None if there is none.
    resembles: str | None
    reason: str | None

    def in_words(self) -> str:
        like = f" resembles {self.resembles}: {self.reason}"
        return self.domain + like * bool(self.resembles)
