"""Why a pod is on its node, or is pending: the scheduler is asked again, and shows its reasons."""

from simulation.explaining.explanation import Explanation
from simulation.explaining.loaded import explain
from simulation.explaining.recorded import explain_recorded
from simulation.explaining.views import ExplanationView

__all__ = ["Explanation", "ExplanationView", "explain", "explain_recorded"]
