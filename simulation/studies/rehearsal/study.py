"""A study whose trials are rehearsals. A server keeps what they measure, and no runs."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from simulation.change import Change
from simulation.model.caveats import caveats_of
from simulation.model.objects import Json
from simulation.model.python_gc import free_finished_runs
from simulation.studies.rehearsal.base import Base
from simulation.studies.study import Answer, Args, Measurement, Question, Study, Trial


class Watch(NamedTuple):
    """Two ordinary runs of the study's first input, which show something in its answer.

    `after` is made on top of `before`. The times of both count from 0, as `postponed` gives them.
    """

    name: str
    after: Change
    until_ms: int
    before: Change = Change()


class RehearsingStudy(Study[Args, Question, Measurement, Answer]):
    """Its `prepare` passes the input through `cut_at_until`, so that a Watch runs the same one."""

    @cached_property
    def base(self) -> Base:
        """Each process settles the first input once, for all of its trials."""
        return Base(self.input())

    @abstractmethod
    def rehearse(self, trial: Trial) -> tuple[Measurement, list[Mapping[str, Any]]]:
        """What is kept of the trial, and the outcomes whose caveats the answer takes over."""

    @abstractmethod
    def watch(self, answer: Answer, number: int) -> Watch:
        """What shows that finding or fix of the answer. Raises IndexError."""

    def is_rehearsal(self, trial: Trial) -> bool:
        return True

    def run_trial(self, trial: Trial) -> Json:
        free_finished_runs()
        measurement, outcomes = self.rehearse(trial)
        return {"measurement": measurement, "caveats": caveats_of(outcomes)}
