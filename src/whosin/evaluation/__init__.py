"""The field's measures: arrays in, plain results out. An undefined measure is None, never 0."""

from whosin.evaluation import (
    attributes,
    detection,
    grouping,
    identification,
    tracking,
    verification,
)

__all__ = ["attributes", "detection", "grouping", "identification", "tracking", "verification"]
