"""In a large cluster the search stops once enough nodes have passed, and resumes from there."""

import numpy as np

from simulation.scheduler.arrays import Mask, Rows

_FEWEST_NODES = 100
_LEAST_PERCENTAGE = 5


def nodes_to_find(node_count: int, percentage: int) -> int:
    """A `percentage` of 0 falls from 50 to 5 as the cluster grows."""
    share = percentage or max(50 - node_count // 125, _LEAST_PERCENTAGE)
    return min(node_count, max(node_count * share // 100, _FEWEST_NODES))


def sample(blocked: Mask, offset: int, limit: int) -> tuple[Rows, int]:
    """The first `limit` nodes that pass from `offset` on, and how many nodes were processed.

    kube-scheduler stops only on finding one more node that passes, so the nodes that fail before
    that one count as processed too.
    """
    passing = (~blocked).nonzero()[0]
    start = int(passing.searchsorted(offset))
    rows = passing[start : start + limit + 1]
    if start and len(rows) <= limit:
        rows = np.concatenate((rows, passing[: min(start, limit + 1 - len(rows))]))
    if len(rows) <= limit:
        return rows, len(blocked)
    return rows[:limit], (int(rows[limit]) - offset) % len(blocked)
