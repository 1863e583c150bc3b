"""The studies that can be stored and resumed, by kind."""

from typing import Any

from simulation.studies.compare import CompareStudy
from simulation.studies.headroom import HeadroomStudy
from simulation.studies.plan import PlanStudy
from simulation.studies.study import Study

AnyStudy = Study[Any, Any, Any]

_ALL: tuple[type[AnyStudy], ...] = (CompareStudy, PlanStudy, HeadroomStudy)
STUDIES = {study.kind: study for study in _ALL}
