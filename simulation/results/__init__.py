"""Everything that is read from a journal.

`index` turns rows into columns. `figures`, `objects`, `events` and `exports` are worked out from
those, in the shapes of `views`, and `RunView` is the one door to them all.
"""

from simulation.results.figures.summary import Summary
from simulation.results.view import RunView

__all__ = ["RunView", "Summary"]
