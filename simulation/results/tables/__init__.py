"""kubectl's usual and wide columns for each kind, from its objects."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from simulation.model.objects import Json
from simulation.results.kinds import resolve
from simulation.results.tables.cells import Cell, Column
from simulation.results.tables.cluster import CLUSTER_COLUMNS
from simulation.results.tables.pods import POD_COLUMNS
from simulation.results.tables.workloads import WORKLOAD_COLUMNS

COLUMNS = {"Pod": POD_COLUMNS, **WORKLOAD_COLUMNS, **CLUSTER_COLUMNS}


@dataclass(frozen=True, slots=True)
class Table:
    """Columns are named as the API server names them; kubectl prints them in capitals."""

    columns: list[Column]
    rows: list[list[Cell]]


def table(kind: str, objects: Iterable[Json], now: str, *, wide: bool = False) -> Table:
    """Ages are counted up to `now`, which is a timestamp."""
    columns = [column for column in COLUMNS[resolve(kind).kind] if wide or not column.wide]
    moment = datetime.fromisoformat(now)
    return Table(columns, [[column.cell(obj, moment) for column in columns] for obj in objects])
