"""kubectl's usual and wide columns for each kind, from its objects."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from simulation.kinds import KINDS, imported
from simulation.model.objects import Json
from simulation.results.tables.cells import Cell, Column


@dataclass(frozen=True, slots=True)
class Table:
    """Columns are named as the API server names them; kubectl prints them in capitals."""

    columns: list[Column]
    rows: list[list[Cell]]


def table(kind: str, objects: Iterable[Json], now: str, *, wide: bool = False) -> Table:
    """Ages are counted up to `now`, which is a timestamp."""
    columns = [each for each in imported(KINDS.to_list(kind).columns) if wide or not each.wide]
    moment = datetime.fromisoformat(now)
    return Table(columns, [[column.cell(obj, moment) for column in columns] for obj in objects])
