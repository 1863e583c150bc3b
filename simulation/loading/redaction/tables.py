"""A CSV trace less the credentials in the columns that a run does not read, such as a command."""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import islice, zip_longest

from simulation.loading.formats.csv_text import COLUMNS, CsvTable


def with_unread_cells_rewritten(table: CsvTable, rewrite: Callable[[str, str], str]) -> str:
    """`rewrite` takes a column and a cell. Only the rows that it changes are written anew."""
    text = table.text.data.decode()
    if set(COLUMNS).issuperset(table.columns):
        return text
    lines = io.StringIO(text, newline="")
    kept = io.StringIO(newline="")
    kept.writelines(islice(lines, table.header_line))
    row_lines: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            row_lines.append(line)
            yield line

    for cells in csv.reader(noted(), delimiter=table.delimiter, skipinitialspace=True):
        written = "".join(row_lines)
        row_lines.clear()
        new = [
            cell if column in COLUMNS or not cell else rewrite(column, cell)
            for column, cell in zip_longest(table.columns[: len(cells)], cells, fillvalue="")
        ]
        if new == cells:
            kept.write(written)
        else:
            ending = written[len(written.rstrip("\r\n")) :]
            csv.writer(kept, delimiter=table.delimiter, lineterminator=ending).writerow(new)
    return kept.getvalue()
