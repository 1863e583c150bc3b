"""Why a pod is where it is, or is pending: a decision asked again, with its working shown."""

from simulation.explaining.explanation import Explanation
from simulation.explaining.loaded import explain
from simulation.explaining.recorded import explain_recorded
from simulation.explaining.views import ExplanationView

__all__ = ["Explanation", "ExplanationView", "explain", "explain_recorded"]
