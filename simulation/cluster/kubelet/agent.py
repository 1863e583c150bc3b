"""What the kubelet keeps for each node."""

from collections.abc import Callable
from dataclasses import dataclass, field

from simulation.cluster.clock import Timer


@dataclass(slots=True, eq=False)
class NodeAgent:
    """Images go by their canonical names. `relief` is set while memory is under pressure."""

    images: set[str]
    pulls_end_ms: dict[str, int] = field(default_factory=dict)
    # What to call when an image arrives, for the containers that may not pull it themselves.
    image_waiters: dict[str, list[Callable[[], None]]] = field(default_factory=dict)

    memory_bytes: int = 0
    memory_check: Timer | None = None
    relief: Timer | None = None

    # What fell due while the node was down.
    overdue: list[Callable[[], None]] = field(default_factory=list)
