"""Everything that is read from a journal.

`index` turns rows into columns. `figures`, `timeline`, `objects`, `events` and `exports` are
computed from those, in the shapes that `views` declares. Callers reach them all through `RunView`.
"""

from simulation.results.exports import EXPORTS
from simulation.results.feed import LiveFeed
from simulation.results.figures.summary import Summary
from simulation.results.view import RunView

__all__ = ["EXPORTS", "LiveFeed", "RunView", "Summary"]
