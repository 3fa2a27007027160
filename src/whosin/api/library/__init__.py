"""The library: one file that remembers photos, videos, people and the user's decisions."""

from whosin.api.library.base import default_file
from whosin.api.library.deciding import Deciding
from whosin.api.library.exchanging import Exchanging
from whosin.api.library.keeping import Keeping

__all__ = ["Library", "default_file"]


class Library(Keeping, Deciding, Exchanging):
    """A collection of photos and videos, and the people in them. Threads may share one.

    `file` defaults to `WHOSIN_LIBRARY`, or else to the platform's data folder. A missing file is
    made, unless `create` is false. `models` defaults to the pack that it was last opened with.
    """
