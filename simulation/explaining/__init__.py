"""Why a pod is on its node, or is pending: the scheduler is asked again, and shows its reasons."""

from simulation.explaining.explanation import Explanation
from simulation.explaining.loaded import explain
from simulation.explaining.recorded import explain_recorded

__all__ = ["Explanation", "explain", "explain_recorded"]
