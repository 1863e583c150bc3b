"""How often spot nodes were interrupted."""

import numpy as np

from simulation.journal import RowKind
from simulation.model.spot import INTERRUPTED, TAKEN_WITH_PODS
from simulation.model.summary import SpotFigures
from simulation.results.index import Index
from simulation.results.index.arrays import flags


def spot_figures(index: Index) -> SpotFigures:
    journal, objects = index.journal, index.objects
    rows = journal.rows(RowKind.EVENT)
    of_node = flags(key.startswith("node/") for key in objects.keys)[objects.of_rows(rows)]
    events = journal.a[rows[of_node]]

    def count(reason: str) -> int:
        return int(journal.each_value(events, lambda e: e["reason"] == reason, np.bool_).sum())

    return {"interruptions": count(INTERRUPTED), "drains_cut_short": count(TAKEN_WITH_PODS)}
