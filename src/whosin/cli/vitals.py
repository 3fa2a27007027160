"""`pulse`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import whosin
from whosin.cli import options, output

commands = typer.Typer()


@commands.command()
def pulse(
    video: str,
    plot: Annotated[
        Path | None, Option(metavar="OUT", help="Write a picture of the waveform and the rate.")
    ] = None,
    overwrite: options.Overwrite = False,
    models: options.Models = "builtin",
    detector: options.Detector = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """Read each person's heart rate from the colour of their skin. Not a medical device."""
    (path,) = options.existing(video)
    with output.progress("Seconds") as progress:
        main = whosin.pulse(
            path,
            plot=plot,
            overwrite=overwrite,
            models=models,
            detector=detector,
            device=device,
            progress=progress,
        )
    everyone = [main, *main.others]
    if as_json:
        output.print_json({k: v for k, v in vars(one).items() if k != "others"} for one in everyone)
    else:
        rows = [
            [one.person, "none" if one.bpm is None else round(one.bpm), one.quality, one.reason]
            for one in everyone
        ]
        output.print_table(["person", "bpm", "quality", "note"], rows)
    if plot:
        output.say(f"Wrote {plot}.")
    output.exit_for([whosin.Failure(path, main.fault)] if main.fault else [])
