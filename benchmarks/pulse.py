"""Heart rates of clips with a known pulse, of filmed photographs, and of UBFC-rPPG's traces.

    python -m benchmarks.pulse [--photos FOLDER] [--clips N] [--seed S] [--traces FOLDER]

Each clip is made from one of the portraits in `--photos`. `--traces` holds tables at 30 rows a
second with `green_forehead_mean`, one pixel as `px_c0` to `px_c2`, and `contact_ppg`.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import whosin
from tests.pulse_clips import at_random, film
from whosin.evaluation.pulse import rates
from whosin.heartbeat import spectrum
from whosin.heartbeat.measuring import measure
from whosin.heartbeat.methods import band_pass, detrended
from whosin.heartbeat.skin import Trace

TRACE_RATE = 30


def made_clips(folder: Path, count: int, seed: int) -> None:
    rng, photos = np.random.default_rng(seed), sorted(folder.glob("*.jpg"))
    portraits = (photos[i] for i in rng.permutation(len(photos)) if whosin.detect(photos[i]))
    true, given = np.zeros((2, count + count // 2))
    with tempfile.TemporaryDirectory() as scratch:
        for row, photo in zip(range(len(true)), portraits, strict=False):
            scene = at_random(rng, has_pulse=row < count)
            pulse = whosin.pulse(film(Path(scratch, "clip.mp4"), photo, scene))
            true[row], given[row] = scene.bpm or np.nan, pulse.bpm or np.nan
    print(f"{count} clips with a pulse:", whosin.to_json(rates(true[:count], given[:count])))
    print(f"{count // 2} photographs: {np.isfinite(given[count:]).sum()} were given a rate")


def traces(folder: Path) -> None:
    rows = []
    for file in sorted(folder.glob("*.csv")):
        table = np.loadtxt(file, delimiter=",", skiprows=1)
        green, pixel, contact = np.log(table[:, 0]), table[:, 1:4], table[:, 4]
        # A green mean has no hue, so it can only try the last steps: the spectra and their ridge.
        wave = band_pass(detrended(green, TRACE_RATE), TRACE_RATE, 1)
        _, amplitudes = spectrum.spectrogram(wave, TRACE_RATE)
        strengths = spectrum.power(amplitudes) / spectrum.noise(amplitudes)
        by_green = np.median(spectrum.BPM[spectrum.ridge(spectrum.with_harmonic(strengths))])
        times, nothing = np.arange(len(table)) / TRACE_RATE, np.zeros_like(pixel)
        trace = Trace(times, np.log(pixel / pixel[0]), nothing, nothing[:, :2], pixel.mean(axis=0))
        rows.append(
            [spectrum.peak_rate(contact, TRACE_RATE), by_green, measure(trace).bpm or np.nan]
        )
    true, by_green, by_pixel = np.transpose(rows)
    print(f"{len(rows)} green means:", whosin.to_json(rates(true, by_green)))
    print(f"{len(rows)} single pixels:", whosin.to_json(rates(true, by_pixel)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--photos", "--traces"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--clips", type=int, default=80)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.traces:
        traces(options.traces)
    if options.photos:
        made_clips(options.photos, options.clips, options.seed)


if __name__ == "__main__":
    main()
