"""A study is a pure function from the runs finished so far to the runs wanted next.

It keeps no state of its own. Whoever holds its question, its inputs and the measurements of its
runs can carry on with it: a pool of processes, or any worker of a server that was restarted.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, TypeVar, cast, get_args

from typing_extensions import get_original_bases

from simulation.change import Change
from simulation.engine import Simulation
from simulation.loading import thaw
from simulation.model.caveats import caveats_of
from simulation.model.objects import Json
from simulation.model.python_gc import free_finished_runs
from simulation.model.scenario import Scenario
from simulation.model.summary import SummaryView
from simulation.results import RunView
from simulation.studies.arguments import Arguments
from simulation.studies.report import Report, as_markdown

Args = TypeVar("Args", bound=Arguments)
Question = TypeVar("Question")
Measurement = TypeVar("Measurement")
Answer = TypeVar("Answer", bound=Mapping[str, Any])
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Trial:
    """One run of a study: the number of an input, `changes` to it, and options over that.

    `name` is shown to people, and is unique in the study.
    """

    name: str
    input: int = 0
    changes: Mapping[str, Any] = field(default_factory=dict)
    scheduler: str | None = None
    seed: int | None = None
    until_ms: int | None = None


@dataclass(frozen=True)
class Step(Generic[Answer]):
    """The answer is final once no trial is `wanted`. `progress` is an estimate, from 0 to 1.

    A study that asks for trials which it may not need names those that the answer `rests_on`, so
    that its caveats do not depend on which others happened to finish.
    """

    wanted: Sequence[Trial]
    answer: Answer
    progress: float
    rests_on: Collection[str] | None = None


class TrialsNeeded(Exception):
    """Raised by a search that needs runs which have not finished. The next step starts it again."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        self.trials = list(trials)


@dataclass(frozen=True)
class Runs(Generic[Measurement]):
    """What is known so far, by each trial's name. Only a server's runs have `ids`."""

    measurements: Mapping[str, Measurement]
    ids: Mapping[str, int] = field(default_factory=dict)

    def get(self, trial: Trial) -> Measurement | None:
        return self.measurements.get(trial.name)

    def require(self, trial: Trial) -> Measurement:
        if trial.name not in self.measurements:
            raise TrialsNeeded([trial])
        return self.measurements[trial.name]

    def progress(self, runs_left: int) -> float:
        return len(self.measurements) / (len(self.measurements) + runs_left)


def map_in_parallel(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Like `map`, but one TrialsNeeded asks for the trials of all the items."""
    outcomes, wanted = [], []
    for item in items:
        try:
            outcomes.append(function(item))
        except TrialsNeeded as needed:
            wanted += needed.trials
    if wanted:
        raise TrialsNeeded(wanted)
    return outcomes


class Study(ABC, Generic[Args, Question, Measurement, Answer]):
    """The base of every study. A subclass's docstring is the help of its command and its route.

    Args         what the user asks
    Question     what `Args.prepare` makes of that, once it has been checked against the input
    Measurement  what `measure` keeps of one run
    Answer       a TypedDict that extends `Caveats`, with at least `sentence` and `warnings`

    The last three are plain JSON. A server stores them, so later releases must still read them.
    """

    arguments_type: ClassVar[type[Arguments]]
    answer_type: ClassVar[type]

    # If false, `measure` uses only the summary, and may be given an empty result.
    reads_journals: ClassVar[bool] = True
    # If false, assumed start-up and shutdown times do not bear on its answer.
    depends_on_timing: ClassVar[bool] = True
    # If false, it never wants two runs at once, and its command has no `--workers`.
    parallel: ClassVar[bool] = True
    # If true, the user may give several clusters and workloads, and each pair is an input.
    takes_alternatives: ClassVar[bool] = False
    # What a server calls it, before the name of its input. `{field}` stands for an argument.
    title: ClassVar[str] = ""
    # Ways to write the answer besides text, JSON and Markdown.
    extra_formats: ClassVar[Mapping[str, Callable[[Any], str]]] = {}

    def __init_subclass__(cls) -> None:
        cls.arguments_type, _, _, cls.answer_type = get_args(get_original_bases(cls)[0])

    def __init__(self, question: Question, inputs: Sequence[Scenario | bytes]) -> None:
        """An input that comes from another process or from the database is frozen."""
        self.question = question
        self._inputs = inputs
        self._thawed: tuple[int, Scenario] | None = None

    def input(self, number: int = 0) -> Scenario:
        """An input may be large, so only the last one that was thawed is kept in memory."""
        if isinstance(given := self._inputs[number], Scenario):
            return given
        if self._thawed is None or self._thawed[0] != number:
            self._thawed = number, thaw(given)
        return self._thawed[1]

    def change(self, trial: Trial) -> Change:
        """A study that keeps `changes` in a shorter form of its own overrides this."""
        return Change(**trial.changes)

    def scenario(self, trial: Trial) -> Scenario:
        scenario = self.input(trial.input)
        return self.change(trial).apply(scenario, check=False) if trial.changes else scenario

    def is_rehearsal(self, trial: Trial) -> bool:
        """If so, `run_trial` is the only way to make it, and a server stores no run of it."""
        return False

    def measure(self, trial: Trial, summary: SummaryView, result: RunView) -> Measurement:
        """The little that the study needs to know of a finished run, unless it rehearses."""
        raise NotImplementedError

    @abstractmethod
    def step(self, runs: Runs[Measurement]) -> Step[Answer]:
        """The answer so far, and the trials that it still needs."""

    def keep(self, trial: Trial, summary: SummaryView, result: RunView) -> Json:
        """All that is kept of a run: its measurement, and what it left out and assumed."""
        measurement = self.measure(trial, summary, result)
        return {"measurement": measurement, "caveats": caveats_of([summary])}

    def advance(self, kept: Runs[Json]) -> Step[Answer]:
        """`step`, with the caveats of all the runs in its answer, after its own assumptions."""
        # Release 0.1.0 stored the measurement alone.
        runs = {name: each.get("measurement", each) for name, each in kept.measurements.items()}
        step = self.step(Runs(runs, kept.ids))
        # By name, since the order in which runs finish varies.
        names = sorted(runs if step.rests_on is None else step.rests_on)
        caveats = caveats_of(kept.measurements[name].get("caveats", {}) for name in names)
        if caveats["assumptions"] and not self.depends_on_timing:
            caveats["assumptions"] = []
        if own := step.answer.get("assumptions"):
            both = (*own, *(caveats["assumptions"] or ()))
            caveats["assumptions"] = list({each["text"]: each for each in both}.values())
        return replace(step, answer=cast(Answer, {**step.answer, **caveats}))

    def run_trial(self, trial: Trial) -> Json:
        """Simulates it in this process."""
        free_finished_runs()
        scenario = self.scenario(trial)
        if trial.until_ms is not None:
            settings = replace(scenario.settings, until_ms=trial.until_ms)
            scenario = replace(scenario, settings=settings)
        result = RunView(Simulation(scenario, scheduler=trial.scheduler, seed=trial.seed))
        return self.keep(trial, result.summary().to_dict(), result)

    @staticmethod
    def report(answer: Answer, /) -> Report:
        return Report([answer["sentence"]])

    @classmethod
    def formats(cls) -> dict[str, Callable[[Any], str]]:
        """Each writes an answer as a file."""
        return {
            **cls.extra_formats,
            "markdown": lambda answer: as_markdown(cls.report(answer), answer),
        }


AnyStudy = Study[Any, Any, Any, Any]
