"""Plots people's pulses."""

from collections.abc import Sequence
from pathlib import Path

from whosin.vitals import Pulse

FORMATS = ".png", ".svg", ".pdf", ".jpg"
_MOST_PEOPLE = 8


def plot_pulses(pulses: Sequence[Pulse], file: Path) -> None:
    """Write a row for each of the first people: the waveform, and the rate over time."""
    from matplotlib.figure import Figure

    pulses = pulses[:_MOST_PEOPLE]
    figure = Figure((11, 2.6 * len(pulses)), layout="constrained")
    rows = figure.subplots(len(pulses), 2, squeeze=False, sharex="row", width_ratios=(2, 1))
    for pulse, (wave, rates) in zip(pulses, rows, strict=True):
        who = "" if pulse.person is None else f"Person {pulse.person}: "
        verdict = f"no rate; {pulse.reason}" if pulse.bpm is None else f"{pulse.bpm:.0f} bpm"
        wave.set_title(f"{who}{verdict} (quality {pulse.quality:.2f})", loc="left", size="medium")
        wave.plot(pulse.times, 100 * pulse.waveform, color="#d55e00", linewidth=1)
        wave.set(xlabel="Seconds", ylabel="Change of colour, %")
        if pulse.bpm is None:
            rates.set_axis_off()
            continue
        times, bpm = pulse.rates.T
        rates.plot(times, bpm, ".-", color="#0072b2")
        rates.set(xlabel="Seconds", ylabel="Beats a minute", ylim=(min(bpm) - 10, max(bpm) + 10))
    figure.savefig(file)
