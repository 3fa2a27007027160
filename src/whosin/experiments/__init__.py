"""Runs whosin, or reads another system's output, on labelled data, and reports how it did."""

from whosin.experiments.evaluate import Evaluation, evaluate
from whosin.experiments.report import write_report

__all__ = ["Evaluation", "evaluate", "write_report"]
