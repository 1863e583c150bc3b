"""The schedulers that a run can name."""

from simulation.model.errors import InvalidInput, Problem
from simulation.scheduler.classic import RandomFit, RandomNode, ResourceFit, RoundRobin
from simulation.scheduler.framework.kube import BinPacking, KubeScheduler
from simulation.scheduler.gpu import BestFit, Fgd, GpuPack
from simulation.scheduler.interfaces import Scheduler
from simulation.scheduler.registry import extension_names, find_extension

_IN_ORDER: tuple[type[Scheduler], ...] = (
    KubeScheduler,
    BinPacking,
    RandomNode,
    RoundRobin,
    RandomFit,
    ResourceFit,
    BestFit,
    Fgd,
    GpuPack,
)
BUILT_IN_SCHEDULERS: dict[str, type[Scheduler]] = {
    "default": KubeScheduler,
    **{extension.name: extension for extension in _IN_ORDER},
}


def scheduler_names() -> list[str]:
    return [*BUILT_IN_SCHEDULERS, *extension_names()]


def scheduler_named(name: str) -> type[Scheduler]:
    """A plugin's name stands for the default scheduler with that plugin added."""
    if name in BUILT_IN_SCHEDULERS:
        return BUILT_IN_SCHEDULERS[name]
    extension = find_extension(name)
    if extension is None:
        message = f"there is no scheduler {name!r}: use one of {', '.join(scheduler_names())}"
        raise InvalidInput([Problem(message, "FieldValueNotSupported", "scheduler")])
    if issubclass(extension, Scheduler):
        return extension
    return type(name, (KubeScheduler,), {"name": name, "extra_plugins": (extension,)})
