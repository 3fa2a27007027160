"""`train` and `fit`."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from whosin.cli import options, output
from whosin.errors import UsageError

commands = typer.Typer()

Data = Annotated[Path, Option(metavar="DIR", help="The root of the public training sets.")]


class Kind(StrEnum):
    DETECTOR = "detector"
    EMBEDDER = "embedder"


@commands.command()
def train(
    network: Kind,
    data: Data,
    teachers: Annotated[Path, Option(metavar="DIR", help="Holds the teachers' ONNX files.")],
    labels: Annotated[
        Path | None, Option(metavar="DIR", help="Holds wider/ and fddb/ labels. [default: --data]")
    ] = None,
    minutes: Annotated[float, Option(min=0, help="The time budget, over all runs.")] = 60,
    run: Annotated[
        Path, Option(metavar="DIR", help="For prepared data, checkpoints and the new pack.")
    ] = Path("runs"),
    start: Annotated[
        str | None,
        Option(
            "--from", metavar="NAME|FOLDER", help="A pack to go on from. [default: random weights]"
        ),
    ] = None,
    device: Annotated[str, Option(help="A PyTorch device, such as cpu or cuda.")] = "cpu",
    threads: Annotated[int, Option(min=1, help="Processor cores to use.")] = 1,
) -> None:
    """Train a built-in network, and export it to a pack. Run it again to resume."""
    try:
        from whosin.training import run as training
    except ModuleNotFoundError as error:
        raise UsageError(
            f'Training needs {error.name}; in whosin\'s folder, run: pip install ".[train]"'
        ) from error
    logging.basicConfig(format="%(message)s")
    logging.getLogger("whosin").setLevel(logging.INFO)
    data, labels, teachers = options.existing(data, labels or data, teachers)
    plan = training.Plan(data, labels, teachers, run, minutes, start, device, threads)
    folder = (
        training.train_detector(plan) if network is Kind.DETECTOR else training.train_embedder(plan)
    )
    output.say(
        f"Wrote the pack {folder}. Fit its thresholds with `whosin fit {folder} --data {data}`."
    )


@commands.command()
def fit(
    pack: Annotated[Path, typer.Argument(help="The pack's folder; its pack.toml is rewritten.")],
    data: Data,
    as_json: options.AsJson = False,
) -> None:
    """Fit a pack's thresholds on people whom its networks never trained on."""
    from whosin.experiments.thresholds import fit_thresholds

    pack, data = options.existing(pack, data)
    with output.progress("Embedding") as progress:
        figures = fit_thresholds(pack, data, progress)
    if as_json:
        output.print_json([figures])
    else:
        output.print_table(["figure", "value"], [[k, f"{v:.4g}"] for k, v in figures.items()])
