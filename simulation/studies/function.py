"""A study as a function of `simulation`, such as `simulation.plan`."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from simulation.model.errors import InvalidInput, Problem
from simulation.model.scenario import Scenario
from simulation.model.times import Duration
from simulation.studies import study_named
from simulation.studies.inputs import StudyInput, with_overrides
from simulation.studies.study import Runs


def study_function(name: str) -> Callable[..., Any]:
    """It makes its runs one after another, in this process."""
    study_class = study_named(name)

    def answer(
        scenario: Scenario,
        *,
        scheduler: str | None = None,
        seed: int | None = None,
        until: Duration | None = None,
        **keywords: Any,
    ) -> Any:
        try:
            arguments = study_class.arguments_type(**keywords)
        except ValidationError as error:
            raise InvalidInput(
                Problem(each["msg"].removeprefix("Value error, "), field=str(each["loc"][0]))
                for each in error.errors()
            ) from None
        arguments.estimate_loads(1)
        scenario = with_overrides(scenario, scheduler=scheduler, seed=seed, until=until)
        prepared = arguments.prepare([StudyInput(scenario)])
        study = study_class(prepared.question, prepared.inputs)
        measurements: dict[str, Any] = {}
        while (step := study.advance(Runs(measurements))).wanted:
            measurements |= {trial.name: study.run_trial(trial) for trial in step.wanted}
        return step.answer

    answer.__name__, answer.__doc__ = name, study_class.__doc__
    return answer
