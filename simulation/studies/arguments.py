"""What a user asks a study. Its flags, its request body and its keywords all come from this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, PlainValidator, WithJsonSchema

from simulation.model.scenario import Scenario
from simulation.model.times import parse_duration
from simulation.studies.differences import InputDifference
from simulation.studies.inputs import StudyInput


@dataclass(frozen=True)
class Flag:
    """How the command line takes a field, where `--field-name` is not enough.

    A `name` without dashes makes it a positional argument. `parse` is given the text of every
    repetition, and may raise ValueError. A `command_only` field is not part of the API.
    """

    name: str | None = None
    metavar: str | None = None
    parse: Callable[[Sequence[str]], Any] | None = None
    command_only: bool = False


# Given as a duration, such as `90s`. Name the field `x_ms`, and give it the alias `x`.
Milliseconds = Annotated[
    int,
    PlainValidator(parse_duration),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "number"}]}),
]


class Prepared(NamedTuple):
    """A checked question, the inputs that its trials refer to, and how those inputs differ."""

    question: Any
    inputs: list[Scenario]
    differences: Sequence[InputDifference] = ()


class Arguments(BaseModel):
    """A server stores these by their field names, so a released field is never renamed."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    @classmethod
    def flag(cls, field: str) -> Flag:
        flags = (each for each in cls.model_fields[field].metadata if isinstance(each, Flag))
        return next(flags, Flag())

    def estimate_loads(self, inputs: int) -> int:
        """How many times each input will be loaded. A server leaves much loading to a worker.

        It is called before any input is read, so it can also refuse a request that is too large.
        """
        return 1

    def prepare(self, inputs: Sequence[StudyInput]) -> Prepared:
        """Checks the arguments against the inputs. Raises InvalidInput."""
        return Prepared(dict(self), [each.scenario for each in inputs])

    def exit_status(self, answer: Any) -> int:
        return 0
