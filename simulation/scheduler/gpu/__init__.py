"""Schedulers that pack shared GPUs. docs/gpu.md defines them."""

from simulation.scheduler.gpu.best_fit import BestFit
from simulation.scheduler.gpu.fgd import Fgd
from simulation.scheduler.gpu.gpu_pack import GpuPack

__all__ = ["BestFit", "Fgd", "GpuPack"]
