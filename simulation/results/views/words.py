"""The names of states and outcomes that the views share."""

from typing import Literal

PodState = Literal["pending", "running", "terminating", "succeeded", "failed", "deleted"]
BarState = Literal["pending", "starting", "running", "unready", "crashing", "terminating", "lost"]
Outcome = Literal["succeeded", "failed", "oom_killed", "preempted", "evicted", "deleted"]
NodeState = Literal["booting", "ready", "cordoned", "failed", "not_ready", "unreachable", "removed"]
Figures = list[float | None]
