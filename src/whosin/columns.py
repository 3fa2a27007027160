"""Tables that are held as parallel arrays."""

from collections.abc import Sequence
from typing import Self

import numpy as np


class Columns:
    """For a class whose attributes are all arrays of one length, and its constructor's keywords."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = vars(parts[0])
        return cls(**{name: np.concatenate([vars(p)[name] for p in parts]) for name in names})

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})
