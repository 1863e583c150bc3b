"""What can go wrong, in a form that the command line and the API both show."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing wrong with the input. `reason` is a Kubernetes cause type."""

    message: str
    reason: str = "FieldValueInvalid"
    field: str = ""
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return ": ".join(part for part in (place, self.field, self.message) if part)


class InvalidInput(ValueError):
    """The input cannot be simulated. `problems` holds everything that is wrong with it."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def invalid_field(field: str, message: str, reason: str = "FieldValueInvalid") -> InvalidInput:
    return InvalidInput([Problem(message, reason, field)])


class NotFound(LookupError):
    """A result was asked about an object that it does not hold."""


class SimulationError(RuntimeError):
    """A run cannot go on: it would never end, or a user's plugin raised."""
