"""Where each document came from, and all that a load has to say about them."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

from simulation.loading.fields import INVALID, Path, Remarks, format_path
from simulation.loading.formats.positions import Text, line_of
from simulation.model.errors import InvalidInput, Problem
from simulation.model.objects import Json

MAX_PROBLEMS = 500
_SUBJECTS_NAMED = 3
# Finding a line parses its document again.
_MOST_PLACES = 50


@dataclass(slots=True)
class Origin:
    """Where a document begins. With its `text`, the line of any field can be found."""

    file: str | None = None
    line: int | None = None
    column: int = 0
    text: Text | None = None

    def line_of(self, path: Path) -> int | None:
        if self.text and self.line and path:
            return line_of(self.text, self.line, self.column, path)
        return self.line

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part)


@dataclass(slots=True)
class Document:
    """`repeated_keys` has the line of each key that the text gave more than once."""

    body: Json
    origin: Origin
    repeated_keys: tuple[tuple[str, int], ...] = ()


class Findings:
    """Problems, and warnings, of which each is given once with the objects that it concerns."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.skipped: Counter[str] = Counter()
        self._subjects: dict[str, dict[str, None]] = {}
        self._not_simulated: set[str] = set()
        self._places: dict[str, tuple[Origin, Path]] = {}

    def fail(self, origin: Origin, path: Path, message: str, reason: str = INVALID) -> None:
        self.add(Problem(message, reason, format_path(path), origin.file, origin.line_of(path)))

    def add(self, problem: Problem) -> None:
        self.problems.append(problem)
        if len(self.problems) == MAX_PROBLEMS:
            enough = Problem(f"Stopped after {MAX_PROBLEMS} problems; there may be more")
            raise InvalidInput([*self.problems, enough])

    def warn(
        self, message: str, subject: str = "", origin: Origin | None = None, path: Path = ()
    ) -> None:
        subjects = self._subjects.setdefault(message, {})
        if subject:
            subjects[subject] = None
        if origin and message not in self._places and len(self._places) < _MOST_PLACES:
            self._places[message] = origin, path

    def not_simulated(
        self, message: str, subject: str = "", origin: Origin | None = None, path: Path = ()
    ) -> None:
        self._not_simulated.add(message)
        self.warn(message, subject, origin, path)

    def absorb(self, remarks: Remarks, origin: Origin, subject: str) -> None:
        for fault in remarks.faults:
            self.fail(origin, *fault)
        for path, message in remarks.warnings:
            self.warn(message, subject, origin, path)
        for path, message in remarks.not_simulated:
            self.not_simulated(message, subject, origin, path)

    def raise_problems(self) -> None:
        if self.problems:
            raise InvalidInput(self.problems)

    def warnings(self) -> tuple[str, ...]:
        return tuple(map(self._worded, self._subjects))

    def not_simulated_warnings(self) -> tuple[str, ...]:
        return tuple(self._worded(each) for each in self._subjects if each in self._not_simulated)

    def placed_warnings(self) -> tuple[Problem, ...]:
        """Each at the first place that it concerns, for those that concern one."""
        return tuple(
            Problem(self._worded(message), INVALID, format_path(path), at.file, at.line_of(path))
            for message, (at, path) in self._places.items()
        )

    def _worded(self, message: str) -> str:
        subjects = self._subjects[message]
        if not subjects:
            return message
        named = ", ".join(islice(subjects, _SUBJECTS_NAMED))
        others = len(subjects) - _SUBJECTS_NAMED
        return f"{message} ({named} and {others:,} more)" if others > 0 else f"{message} ({named})"


def refuse(message: str, file: str | None = None, line: int | None = None) -> InvalidInput:
    """The error for a fault after which the rest of a file cannot be read."""
    return InvalidInput([Problem(message, file=file, line=line)])
