"""Everything that is read from a journal.

`index` turns rows into columns. `figures`, `timeline`, `objects`, `events` and `exports` are worked
out from those, in the shapes of `views`, and `RunView` is the one door to them all.
"""

from simulation.results.exports import EXPORTS
from simulation.results.feed import LiveFeed
from simulation.results.figures.summary import Summary
from simulation.results.view import RunView

__all__ = ["EXPORTS", "LiveFeed", "RunView", "Summary"]
