"""What a run with `headroomOf` found, as its journal stores it."""

from typing_extensions import TypedDict

ROOM_MARK = "headroom"


class Room(TypedDict):
    """Of the `replicas` that it wants, `placed` had a node, and `waiting` pods could get none.

    `more` fit beside them. The next was `refused` by the API server, or stopped as the scheduler's
    or kubelet's `message` says, or both. `obstacles` has each set of reasons that nodes had against
    it, and how many nodes. `replicas` is `None` if there is no such workload then.
    """

    replicas: int | None
    placed: int
    waiting: int
    more: int
    refused: str | None
    message: str | None
    preempts: bool
    obstacles: list[tuple[list[str], int]]
