"""Carries out a study in this process."""

import orjson

import simulation
from simulation.loading import freeze
from simulation.studies.compare import Base, CompareStudy, prepare_comparison
from simulation.studies.headroom import HeadroomStudy, prepare_headroom
from simulation.studies.plan import PlanStudy, prepare_plan


def _stored(value):
    return orjson.loads(orjson.dumps(value))


def conclude(kind, prepared):
    """As a server does: all that is kept is JSON, and runs finish in any order."""
    study = kind(_stored(prepared.question), list(map(freeze, prepared.inputs)))
    readings = {}
    while (step := study.step(readings, {})).wanted:
        trial = step.wanted[-1]
        assert trial.name not in readings
        readings[trial.name] = _stored(study.perform(trial))
    return step.answer


def plan(*documents, pools=(), **options):
    return conclude(PlanStudy, prepare_plan(simulation.load(list(documents)), pools, **options))


def headroom(*documents, target="deployment/web", **options):
    scenario = simulation.load(list(documents))
    return conclude(HeadroomStudy, prepare_headroom(scenario, target, **options))


def compare(*documents, **options):
    bases = [Base({}, simulation.load(list(documents)))]
    return conclude(CompareStudy, prepare_comparison(bases, **options))
