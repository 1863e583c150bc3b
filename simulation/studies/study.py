"""A study is a pure function from the runs finished so far to the runs wanted next.

It keeps no state of its own, so whoever holds its question, its inputs and the readings of its
runs can carry on with it: a pool of processes, or any worker of a server that was restarted.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from simulation.engine import Simulation
from simulation.loading import thaw
from simulation.model.errors import InvalidInput, Problem
from simulation.model.scenario import Scenario
from simulation.model.summary import SummaryView
from simulation.results import RunView

Question = TypeVar("Question")
Reading = TypeVar("Reading")
Answer = TypeVar("Answer")
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Trial:
    """One run of a study: an input, the study's own `changes` to it, and options over that.

    `name` is for people, and no other trial of the study has it.
    """

    name: str
    input: int = 0
    changes: Mapping[str, Any] = field(default_factory=dict)
    scheduler: str | None = None
    seed: int | None = None
    until_ms: int | None = None


@dataclass(frozen=True)
class Step(Generic[Answer]):
    """The answer is final once no trial is `wanted`. `progress` is an estimate."""

    wanted: Sequence[Trial]
    answer: Answer
    progress: float


class Prepared(NamedTuple):
    """A question that was checked, as plain JSON, and the inputs that it refers to."""

    question: Any
    inputs: list[Scenario]


class Unfinished(Exception):
    """Lets a search be written as if every run were there: it stops at the first that is not."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        self.trials = list(trials)


def together(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Like `map`, but the runs that all of them lack are wanted at once."""
    outcomes, wanted = [], []
    for item in items:
        try:
            outcomes.append(function(item))
        except Unfinished as unfinished:
            wanted += unfinished.trials
    if wanted:
        raise Unfinished(wanted)
    return outcomes


def refuse(field: str, message: str, reason: str = "FieldValueInvalid") -> InvalidInput:
    return InvalidInput([Problem(message, reason, field)])


class Study(ABC, Generic[Question, Reading, Answer]):
    """`inputs` are frozen, and each is thawed only if it is needed."""

    kind: ClassVar[str]
    # Otherwise `read` needs only the summary, and may be given an empty result.
    reads_journals: ClassVar[bool] = True

    def __init__(self, question: Question, inputs: Sequence[bytes]) -> None:
        self.question = question
        self._frozen = inputs
        self._thawed: tuple[int, Scenario] | None = None

    def input(self, number: int = 0) -> Scenario:
        if self._thawed is None or self._thawed[0] != number:
            self._thawed = number, thaw(self._frozen[number])
        return self._thawed[1]

    def scenario(self, trial: Trial) -> Scenario:
        """The trial's input with its `changes`."""
        return self.input(trial.input)

    @abstractmethod
    def read(self, trial: Trial, summary: SummaryView, result: RunView) -> Reading:
        """The little that the study needs to know of a finished run, as plain JSON."""

    @abstractmethod
    def step(self, readings: Mapping[str, Reading], runs: Mapping[str, int]) -> Step[Answer]:
        """Both are by the trial's name. `runs` are the ids that the answer links to."""

    def perform(self, trial: Trial) -> Reading:
        """Simulate a trial in this process."""
        scenario = self.scenario(trial)
        if trial.until_ms is not None:
            scenario = replace(
                scenario, settings=replace(scenario.settings, until_ms=trial.until_ms)
            )
        result = RunView(Simulation(scenario, scheduler=trial.scheduler, seed=trial.seed))
        return self.read(trial, result.summary().to_dict(), result)
