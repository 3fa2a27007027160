"""Heart rate. The items are the videos."""

from pathlib import Path

import numpy as np

from whosin.datasets.pulse import Recording, read_recordings
from whosin.errors import DataError, VideoError
from whosin.evaluation import pulse
from whosin.evaluation.measures import Measures
from whosin.experiments.curves import Curve, error_curve
from whosin.experiments.systems import System
from whosin.experiments.trial import Mistake, Settings, Trial, worst
from whosin.formats.table import PATH, read_table
from whosin.heartbeat.spectrum import peak_rate
from whosin.types import Failure

_VIDEO, _BPM = (*PATH, "video", "subject"), ("bpm", "hr", "heart_rate", "rate")
_LEAST_SECONDS, _SAMPLING = 3, 30


class PulseTrial(Trial):
    def __init__(self, truth: Path, system: System, settings: Settings) -> None:
        recordings = read_recordings(truth)
        self._videos = [recording.video for recording in recordings]
        names = [video.relative_to(truth).as_posix() for video in self._videos]
        super().__init__(names, np.arange(len(names)))
        self._true = np.array([_contact_rate(recording) for recording in recordings])
        self._given = self._run(system, settings) if system.pack else self._read(system)

    def _run(self, system: System, settings: Settings) -> np.ndarray:
        # This loads FFmpeg, which the other evaluations do without.
        from whosin.api.vitals import read_pulse

        assert system.pack is not None
        rates = np.full(len(self._videos), np.nan)
        for row, video in enumerate(self._videos):
            try:
                result = read_pulse(system.pack, video)
                rates[row], reason = result.bpm or np.nan, result.reason
            except VideoError as error:
                reason = error.reason
            if reason:
                system.failures.append(Failure(video, reason))
            if settings.progress:
                settings.progress(row + 1, len(rates))
        return rates

    def _read(self, system: System) -> np.ndarray:
        table = read_table(system.file, _VIDEO, _BPM)
        # Every video has the same name, so its folder alone will do.
        listed = [
            name if name.lower().endswith(".avi") else f"{name}/{self._videos[0].name}"
            for name in table.text(_VIDEO).tolist()
        ]
        places = system.locate(self.photos, listed)
        rates = np.append(table.numbers(_BPM, optional=True), np.nan)[places]
        for row in np.flatnonzero(np.isnan(rates)):
            system.failures.append(Failure(self._videos[row], "no answer was given"))
        return rates

    def measure(self, chosen: np.ndarray) -> Measures:
        return pulse.rates(self._true[chosen], self._given[chosen]) | {"videos": int(chosen.sum())}

    def curves(self) -> list[Curve]:
        errors = abs(self._given - self._true)
        return [error_curve("Errors", "Beats a minute", "Share of videos within", errors)]

    def mistakes(self) -> list[Mistake]:
        true, given = self._true, self._given
        return [
            Mistake("Wrong rates", f"{given[row]:.0f} for {true[row]:.0f}: {self.photos[row]}")
            for row in worst(abs(given - true), abs(given - true) > 2)
        ]


def _contact_rate(recording: Recording) -> float:
    times = np.arange(recording.times[0], recording.times[-1], 1 / _SAMPLING)
    if len(times) < _LEAST_SECONDS * _SAMPLING or not np.ptp(recording.contact):
        folder = recording.video.parent
        raise DataError(f"The contact signal in {folder} is flat or under {_LEAST_SECONDS} s long.")
    return peak_rate(np.interp(times, recording.times, recording.contact), _SAMPLING)
