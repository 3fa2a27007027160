"""One self-contained HTML page about an evaluation."""

import base64
import io
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from whosin.errors import ImageError
from whosin.experiments import tables
from whosin.experiments.curves import Curve
from whosin.experiments.evaluate import Evaluation
from whosin.experiments.trial import Glimpse, Mistake
from whosin.media.output import new_file
from whosin.media.photo import Photo
from whosin.paths import File
from whosin.render.boxes import close_up

_MOST_POINTS = 600
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")


def write_report(evaluations: Sequence[Evaluation], file: File) -> None:
    """Write the measures, the systems' curves laid over each other, and their worst mistakes."""
    import jinja2

    plots: dict[str, list[tuple[str, Curve]]] = defaultdict(list)
    for one in evaluations:
        for curve in one.trial.curves():
            plots[curve.title].append((one.system.name, curve))
    template = jinja2.Template(
        Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True
    )
    page = template.render(
        evaluations=evaluations,
        tables=tables.tables(evaluations),
        plots={title: _plot(curves) for title, curves in plots.items()},
        warnings=tables.warnings,
        mistakes=lambda evaluation: _by_kind(evaluation.trial.mistakes()),
        pictures=lambda mistake: filter(None, map(_picture, mistake.glimpses)),
    )
    with new_file(file, (".html", ".htm"), [], overwrite=True) as draft:
        draft.write_text(page, "utf-8", errors="backslashreplace")


def _by_kind(mistakes: list[Mistake]) -> dict[str, list[Mistake]]:
    return {m.kind: [other for other in mistakes if other.kind == m.kind] for m in mistakes}


def _plot(curves: list[tuple[str, Curve]]) -> str:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.6, 3.5), layout="constrained")
    axes, first = figure.subplots(), curves[0][1]
    for index, (_, curve) in enumerate(curves):
        shown = np.flatnonzero(np.isfinite(curve.x) & ((curve.x > 0) | (not curve.log_x)))
        if len(shown) > _MOST_POINTS:
            spacings = [
                space(1, len(shown), _MOST_POINTS // 2) for space in (np.linspace, np.geomspace)
            ]
            shown = shown[np.unique(np.concatenate(spacings).astype(int) - 1)]
        marker = "o" if len(shown) == 1 else ""
        axes.plot(
            curve.x[shown], curve.y[shown], color=_COLOURS[index % len(_COLOURS)], marker=marker
        )
    axes.set(title=first.title, xlabel=first.x_label, ylabel=first.y_label)
    if first.log_x and any((curve.x > 0).any() for _, curve in curves):
        axes.set_xscale("log")
    axes.grid(color="#e4e4e7")
    axes.spines[["top", "right"]].set_visible(False)
    for text in axes.legend(axes.lines, [name for name, _ in curves], frameon=False).get_texts():
        text.set_parse_math(False)
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return _data_url("image/svg+xml", image.getvalue())


def _picture(glimpse: Glimpse) -> str | None:
    try:
        picture = close_up(Photo(glimpse.path).pixels(), glimpse.box)
    except ImageError:
        return None
    image = io.BytesIO()
    picture.save(image, "JPEG", quality=82)
    return _data_url("image/jpeg", image.getvalue())


def _data_url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
