"""How often spot nodes were interrupted."""

import numpy as np

from simulation.journal import RowKind
from simulation.model.spot import INTERRUPTED, TAKEN_WITH_PODS
from simulation.model.summary import SpotFigures
from simulation.results.index.journal import Journal


def spot_figures(journal: Journal) -> SpotFigures:
    rows = journal.rows(RowKind.EVENT)
    of_node = journal.each_value(journal.subject[rows], lambda k: k.startswith("node/"), np.bool_)
    events = journal.a[rows[of_node]]

    def count(reason: str) -> int:
        return int(journal.each_value(events, lambda e: e["reason"] == reason, np.bool_).sum())

    return {"interruptions": count(INTERRUPTED), "drains_cut_short": count(TAKEN_WITH_PODS)}
