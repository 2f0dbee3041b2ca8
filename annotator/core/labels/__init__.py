"""Chooses one label for each item from many people's votes."""

from annotator.core.labels.aggregation import METHODS, NO_LABEL, AggregatedLabels, aggregate_labels

__all__ = ["METHODS", "NO_LABEL", "AggregatedLabels", "aggregate_labels"]
