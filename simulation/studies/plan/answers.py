"""What a search found, as a table and in sentences."""

from collections.abc import Mapping

from simulation.studies.plan.search import Found, Search
from simulation.studies.plan.trials import PlanReading
from simulation.studies.study import Trial
from simulation.studies.views import PlanCandidate, PlanTrial, Survive
from simulation.studies.wording import counted, listed


class Answers:
    def __init__(
        self, survive: Survive | None, readings: Mapping[str, PlanReading], runs: Mapping[str, int]
    ) -> None:
        self._survive = survive
        self._readings = readings
        self._runs = runs

    def candidate(self, search: Search, found: Found | None) -> PlanCandidate:
        """`found` is `None` while the search goes on."""
        name = search.pool.meta.name
        trials = sorted(search.consulted.values(), key=lambda trial: trial.changes["count"])
        candidate: PlanCandidate = {
            "pool": name,
            "sentence": "",
            "count": None,
            "cost_per_hour": None,
            "lower_bound": search.lower_bound,
            "minimum": None,
            "limit": None,
            "one_fewer": None,
            "trials": list(map(self._row, trials)),
        }
        if found is None:
            return candidate
        if found.count is None:
            assert found.witness is not None
            candidate["limit"] = self._readings[found.witness.name]["limit"]
            candidate["sentence"] = self._no_count(name, found.witness)
            return candidate

        count = candidate["count"] = found.count
        hourly = candidate["cost_per_hour"] = search.plain(count)["cost_per_hour"]
        candidate["minimum"] = "proven" if found.proven else "local"
        price = "" if hourly is None else f", at ${hourly:,.2f} an hour for the cluster"
        surviving = f" and survive{'s' * (count == 1)} the loss of any {self._survive}"
        sentences = [
            f"{counted(count, 'node')} of {name} meet{'s' * (count == 1)} the goal"
            f"{surviving if self._survive else ''}{price}."
        ]
        if count and (fewer := search.failure(count - 1, strict=True)):
            reading = self._readings[fewer.name]
            candidate["one_fewer"] = self._row(fewer)
            candidate["limit"] = reading["limit"] or (reading["too_few"] or reading["too_many"])[0]
            if reading["limit"]:
                sentences.append(f"The limit is {reading['limit']}.")
            sentences.append(self.failure(fewer))
        if not found.proven:
            sentences.append(
                f"This is a local minimum: not every count from {search.lower_bound:,} to "
                f"{count - 1:,} was tried."
            )
        candidate["sentence"] = " ".join(sentences)
        return candidate

    def failure(self, trial: Trial) -> str:
        reading, case = self._readings[trial.name], self._case(trial)
        setting = f"With {trial.changes['count']:,}" + (f", once {case} is lost" if case else "")
        why = f" {reading['why']}." if reading["why"] else ""
        return f"{setting}, {listed(reading['too_few'] + reading['too_many'])}.{why}"

    def _no_count(self, pool: str, witness: Trial) -> str:
        reading, count = self._readings[witness.name], witness.changes["count"]
        if not reading["too_few"]:
            return (
                f"No count of {pool} meets the whole goal. It takes {counted(count, 'node')} to "
                f"meet the rest, and then {listed(reading['too_many'])}."
            )
        if reading["hopeless"] is None:
            return f"No count of {pool} that was tried meets the goal. {self.failure(witness)}"
        more = f"More nodes would not help: {reading['hopeless']}."
        return f"No count of {pool} meets the goal. {self.failure(witness)} {more}"

    def _case(self, trial: Trial) -> str | None:
        return f"{self._survive} {trial.changes['place']}" if "place" in trial.changes else None

    def _row(self, trial: Trial) -> PlanTrial:
        reading = self._readings.get(trial.name)
        failures = reading["too_few"] + reading["too_many"] if reading else []
        return {
            "count": trial.changes["count"],
            "case": self._case(trial),
            "run": self._runs.get(trial.name),
            "passed": not failures if reading else None,
            "failures": failures,
            "cost": reading["cost"] if reading else None,
            "wait_p95_seconds": reading["wait_p95_seconds"] if reading else None,
            "pending": reading["pending"] if reading else None,
            "lost": reading["lost"] if reading else None,
        }


def ranked(candidates: list[PlanCandidate], priced: list[str]) -> list[PlanCandidate]:
    """The cheapest first, then pools that have no price, then those of which no count works."""
    return sorted(
        candidates,
        key=lambda each: (
            each["count"] is None,
            each["pool"] not in priced,
            each["cost_per_hour"] or 0,
            each["count"] or 0,
        ),
    )


def verdict(candidates: list[PlanCandidate], priced: list[str]) -> str:
    """Of candidates that are `ranked`."""
    best, *others = candidates
    if best["count"] is None:
        return " ".join(each["sentence"] for each in candidates)
    if not others:
        return best["sentence"]
    merit = "is the cheapest" if best["pool"] in priced else "takes the fewest nodes"
    if all(each["count"] is None for each in others):
        merit = "is the only one that works"
    return f"Of {len(candidates)} pools, {best['pool']} {merit}. {best['sentence']}"
