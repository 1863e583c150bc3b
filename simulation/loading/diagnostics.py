"""Where each document came from, and the problems and warnings of a whole input."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from simulation.loading.fields import INVALID, Path, Validation, format_path
from simulation.loading.formats.positions import Text, line_of
from simulation.model.errors import InvalidInput, Problem
from simulation.model.not_simulated import NotSimulated, with_names
from simulation.model.objects import Json

AnyWarning = str | NotSimulated

MAX_PROBLEMS = 500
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


class Diagnostics:
    """Collects problems and warnings. A warning is given once, naming all its objects."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.skipped: Counter[str] = Counter()
        # For each warning, the objects that it is about, and the field in each.
        self._subjects: defaultdict[AnyWarning, dict[str, str]] = defaultdict(dict)
        self._places: dict[AnyWarning, tuple[Origin, Path]] = {}

    def fail(self, origin: Origin, path: Path, message: str, reason: str = INVALID) -> None:
        self.add(Problem(message, reason, format_path(path), origin.file, origin.line_of(path)))

    def add(self, problem: Problem) -> None:
        self.problems.append(problem)
        if len(self.problems) == MAX_PROBLEMS:
            enough = Problem(f"Stopped after {MAX_PROBLEMS} problems; there may be more")
            raise InvalidInput([*self.problems, enough])

    def warn(
        self, warning: AnyWarning, subject: str = "", origin: Origin | None = None, path: Path = ()
    ) -> None:
        subjects = self._subjects[warning]
        if subject and subject not in subjects:
            subjects[subject] = format_path(path)
        if origin and len(self._places) < _MOST_PLACES:
            self._places.setdefault(warning, (origin, path))

    def collect(self, validation: Validation, origin: Origin, subject: str) -> None:
        for error in validation.errors:
            self.fail(origin, *error)
        for path, warning in validation.warnings:
            self.warn(warning, subject, origin, path)

    def raise_problems(self) -> None:
        if self.problems:
            raise InvalidInput(self.problems)

    def warnings(self) -> tuple[str, ...]:
        return tuple(str(self._named(each)) for each in self._subjects)

    def not_simulated(self) -> tuple[NotSimulated, ...]:
        warnings = map(self._named, self._subjects)
        return tuple(each for each in warnings if isinstance(each, NotSimulated))

    def placed_warnings(self) -> tuple[Problem, ...]:
        """Each at the first place that it concerns, for those that concern one."""
        return tuple(
            Problem(str(self._named(each)), INVALID, format_path(path), at.file, at.line_of(path))
            for each, (at, path) in self._places.items()
        )

    def _named(self, warning: AnyWarning) -> AnyWarning:
        """The warning with the objects that it is about."""
        if isinstance(warning, str):
            return with_names(warning, self._subjects[warning])
        return replace(warning, uses=tuple(self._subjects[warning].items()))


def refuse(message: str, file: str | None = None, line: int | None = None) -> InvalidInput:
    """The error for a mistake after which the rest of a file cannot be read."""
    return InvalidInput([Problem(message, file=file, line=line)])
