"""What `pulse` returns."""

from dataclasses import dataclass, field

import numpy as np

from whosin.types import Box


@dataclass(frozen=True, eq=False)
class Pulse:
    """One person's heart rate, over the longest stretch in which their face is seen."""

    bpm: float | None = None
    """Beats a minute; None where there is a `reason` against it."""
    quality: float = 0.0
    """From 0 to 1: how plainly a pulse stands out. A rate needs 0.5."""
    reason: str | None = None
    person: int | None = None
    """As `track` numbers them."""
    box: Box | None = None
    """The face in the middle of the stretch."""
    times: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False)
    waveform: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False)
    """At `times`, as a share of the skin's colour. It dips as blood arrives."""
    rates: np.ndarray = field(default_factory=lambda: np.empty((0, 2)), repr=False)
    """(N, 2): a time and the beats a minute around it, about once a second."""
    others: tuple["Pulse", ...] = ()
    """Everyone but the main person, who is seen longest, largest and nearest the middle."""
    fault: str | None = None
    """Where the video breaks off or is damaged, if it does."""
