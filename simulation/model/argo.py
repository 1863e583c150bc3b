"""Argo's Rollout."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from simulation.model.workloads import Deployment

ROLLOUT_HASH_LABEL = "rollouts-pod-template-hash"


@dataclass(frozen=True, slots=True)
class CanaryStep:
    """The canary's size, as it is during one step. Each repeats what the one before has set.

    `weight` is its share of the traffic, and `scale` that of the pods, unless `replicas` is set.
    A pause without `pause_ms` lasts until someone promotes the Rollout.
    """

    action: Literal["scale", "pause", "pass"]
    weight: int = 0
    scale: int = 0
    replicas: int | None = None
    pause_ms: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class RolloutStatus:
    """What a dump says of an update, and what a patch of the status asks for."""

    stable_hash: str = ""
    current_hash: str = ""
    step: int = 0
    abort: bool = False
    promote: bool = False
    promote_full: bool = False


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Rollout(Deployment):
    """Blue-green is given as steps too. It is `routed`, like a canary behind a traffic router:
    the stable pods then stay until the update has ended.

    With a `workload_ref`, the template is that Deployment's, and the loader has copied it in.
    """

    hash_label: ClassVar[str] = ROLLOUT_HASH_LABEL

    steps: tuple[CanaryStep, ...] = ()
    blue_green: bool = False
    routed: bool = False
    full_weight: int = 100
    shrinks_stable: bool = False
    min_pods: int = 0
    scale_down_delay_ms: int = 0
    aborts_at_deadline: bool = False
    stable_service: str = ""
    canary_service: str = ""
    workload_ref: str = ""
    scales_down_ref: Literal["never", "onsuccess", "progressively"] = "never"
    status: RolloutStatus = RolloutStatus()
    # What an update would meet that is not simulated, and what happens instead.
    left_out: tuple[tuple[str, str], ...] = ()

    @property
    def has_template(self) -> bool:
        return "template" in self.manifest["spec"]
