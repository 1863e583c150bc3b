"""A run at the one time that a kubeconfig shows."""

from dataclasses import dataclass, field

from kubesimweb.common.status import Refusal
from kubesimweb.runs.models import Run
from kubesimweb.runs.results import result_of
from simulation import Result
from simulation.model.times import format_duration, parse_duration

# In an address, in place of a time: as far as the run has come.
END = "end"


@dataclass(frozen=True)
class RunAt:
    """kubectl prints the `warnings` above its answer."""

    result: Result
    at_ms: int
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, run: Run, at: str) -> "RunAt":
        try:
            wanted_ms = None if at == END else parse_duration(at)
        except ValueError as error:
            raise Refusal(400, str(error)) from None
        result = result_of(run.pk)
        if wanted_ms is not None and wanted_ms <= result.end_ms and result.chunk_count:
            return cls(result, wanted_ms)
        reached = format_duration(result.end_ms)
        if not result.ended:
            return cls(result, result.end_ms, [f"the run is {run.status}, and only at {reached}"])
        return cls(result, result.end_ms, [] if at == END else [f"the run ended at {reached}"])

    @property
    def at(self) -> str:
        return f"{self.at_ms}ms"

    @property
    def now(self) -> str:
        return self.result.timestamp(self.at)
