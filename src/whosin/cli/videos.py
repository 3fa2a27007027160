"""`track` and `blur`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import whosin
from whosin.cli import options, output
from whosin.cli.output import counted

commands = typer.Typer()


class Form(StrEnum):
    TABLE = "table"
    JSON = "json"
    MOT = "mot"


@commands.command()
def track(
    video: str,
    only: Annotated[str | None, Option(metavar="PHOTO", help="Follow this person alone.")] = None,
    form: Annotated[
        Form, Option("--format", help="MOT text has the person as its id.")
    ] = Form.TABLE,
    draw: Annotated[
        Path | None, Option(metavar="OUT", help="Write a copy with boxes and the library's names.")
    ] = None,
    overwrite: options.Overwrite = False,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    detector: options.Detector = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """Follow people through a video, across its cuts."""
    from whosin.api.library import default_file
    from whosin.formats.tracks import mot_lines

    if draw and not file and default_file().exists():
        file = default_file()
    path, *photo = options.existing(video, *[only] if only is not None else [])
    with output.progress("Seconds") as progress:
        tracks = whosin.track(
            path,
            only=photo[0] if photo else None,
            draw=draw,
            overwrite=overwrite,
            library=file,
            models=models,
            detector=detector,
            device=device,
            progress=progress,
        )
    if form is Form.MOT:
        for line in mot_lines(tracks):
            print(line)
    elif as_json or form is Form.JSON:
        output.print_json(tracks)
    else:
        _print_tracks(tracks)
    if draw:
        output.say(f"Wrote {draw}.")
    output.exit_for([whosin.Failure(path, tracks.fault)] if tracks.fault else [])


@commands.command()
def blur(
    source: Annotated[str, Argument(help="A photo or a video.")],
    target: Annotated[Path, Argument(help="The copy to write.")],
    only: Annotated[
        list[str] | None,
        Option(metavar="WHO", help="Cover this person: a photo, a name or an id. Repeatable."),
    ] = None,
    except_: Annotated[
        list[str] | None, Option("--except", metavar="WHO", help="Cover all others. Repeatable.")
    ] = None,
    overwrite: options.Overwrite = False,
    file: options.LibraryFile = None,
    models: options.LibraryModels = None,
    detector: options.Detector = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """Write a copy with faces covered, and list the stretches to check."""
    with output.progress("Seconds") as progress:
        report = whosin.blur(
            source,
            target,
            only=only or (),
            except_=except_ or (),
            overwrite=overwrite,
            library=file,
            models=models,
            detector=detector,
            device=device,
            progress=progress,
        )
    if as_json:
        output.print_json([report])
        return
    print(f"Covered {counted(report.covered, 'face')} and left {report.spared:,} bare.")
    rows = [[*map(output.time_text, (s.start, s.end)), s.reason] for s in report.check]
    output.print_table(["check from", "to", "because"], rows)
    output.say(f"Wrote {target}.")


def _print_tracks(tracks: "whosin.Tracks") -> None:
    firsts = {face.track: face for face in reversed(tracks)}
    lasts = {face.track: face.time for face in tracks}
    rows = [
        [face.person, face.name, number, *map(output.time_text, (face.time, lasts[number]))]
        for number, face in sorted(firsts.items(), key=lambda item: (item[1].person, item[0]))
    ]
    output.print_table(["person", "name", "track", "first frame", "last frame"], rows)
    people = counted(len({face.person for face in firsts.values()}), "person", "people")
    print(f"{people} in {counted(len(rows), 'track')} and {counted(len(tracks.cuts) + 1, 'shot')}.")
