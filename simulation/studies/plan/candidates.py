"""Turns each pool's search into its part of the answer, and ranks the pools."""

from collections.abc import Mapping

from simulation.studies.plan.answer import PlanCandidate, PlanTrial, Survive
from simulation.studies.plan.search import Search, SearchResult
from simulation.studies.plan.trials import PlanMeasurement
from simulation.studies.study import Trial
from simulation.studies.wording import count_of, join_with_and


class CandidateWriter:
    def __init__(
        self,
        survive: Survive | None,
        measurements: Mapping[str, PlanMeasurement],
        runs: Mapping[str, int],
    ) -> None:
        self._survive = survive
        self._measurements = measurements
        self._runs = runs

    def candidate(self, search: Search, found: SearchResult | None) -> PlanCandidate:
        """`found` is `None` while the search goes on."""
        name = search.pool.meta.name
        trials = sorted(search.trials.values(), key=lambda trial: trial.changes["count"])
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
            assert found.evidence is not None
            candidate["limit"] = self._measurements[found.evidence.name]["limit"]
            candidate["sentence"] = self._describe_no_count(name, found.evidence)
            return candidate

        count = candidate["count"] = found.count
        hourly = candidate["cost_per_hour"] = search.normal_run(count)["cost_per_hour"]
        candidate["minimum"] = "proven" if found.proven else "local"
        price = "" if hourly is None else f", at ${hourly:,.2f} an hour for the cluster"
        surviving = f" and survive{'s' * (count == 1)} the loss of any {self._survive}"
        sentences = [
            f"{count_of(count, 'node')} of {name} meet{'s' * (count == 1)} the goal"
            f"{surviving if self._survive else ''}{price}."
        ]
        if count and (fewer := search.failure(count - 1, strict=True)):
            measurement = self._measurements[fewer.name]
            candidate["one_fewer"] = self._row(fewer)
            candidate["limit"] = (
                measurement["limit"] or (measurement["too_few"] or measurement["too_many"])[0]
            )
            if measurement["limit"]:
                sentences.append(f"The limit is {measurement['limit']}.")
            sentences.append(self.describe_failure(fewer))
        if not found.proven:
            sentences.append(
                f"This is a local minimum: not every count from {search.lower_bound:,} to "
                f"{count - 1:,} was tried."
            )
        candidate["sentence"] = " ".join(sentences)
        return candidate

    def describe_failure(self, trial: Trial) -> str:
        measurement, case = self._measurements[trial.name], self._outage_name(trial)
        condition = f"With {trial.changes['count']:,}" + (f", once {case} is lost" if case else "")
        why = f" {measurement['why']}." if measurement["why"] else ""
        return (
            f"{condition}, {join_with_and(measurement['too_few'] + measurement['too_many'])}.{why}"
        )

    def _describe_no_count(self, pool: str, evidence: Trial) -> str:
        measurement, count = self._measurements[evidence.name], evidence.changes["count"]
        if not measurement["too_few"]:
            return (
                f"No count of {pool} meets the whole goal. It takes {count_of(count, 'node')} to "
                f"meet the rest, and then {join_with_and(measurement['too_many'])}."
            )
        failure = self.describe_failure(evidence)
        if measurement["hopeless"] is None:
            return f"No count of {pool} that was tried meets the goal. {failure}"
        more = f"More nodes would not help: {measurement['hopeless']}."
        return f"No count of {pool} meets the goal. {failure} {more}"

    def _outage_name(self, trial: Trial) -> str | None:
        return f"{self._survive} {trial.changes['place']}" if "place" in trial.changes else None

    def _row(self, trial: Trial) -> PlanTrial:
        measurement = self._measurements.get(trial.name)
        failures = measurement["too_few"] + measurement["too_many"] if measurement else []
        return {
            "count": trial.changes["count"],
            "case": self._outage_name(trial),
            "run": self._runs.get(trial.name),
            "passed": not failures if measurement else None,
            "failures": failures,
            "cost": measurement["cost"] if measurement else None,
            "wait_p95_seconds": measurement["wait_p95_seconds"] if measurement else None,
            "pending": measurement["pending"] if measurement else None,
            "lost": measurement["lost"] if measurement else None,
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


def describe_best(candidates: list[PlanCandidate], priced: list[str]) -> str:
    """The candidates must be `ranked`."""
    best, *others = candidates
    if best["count"] is None:
        return " ".join(each["sentence"] for each in candidates)
    if not others:
        return best["sentence"]
    merit = "is the cheapest" if best["pool"] in priced else "takes the fewest nodes"
    if all(each["count"] is None for each in others):
        merit = "is the only one that works"
    return f"Of {len(candidates)} pools, {best['pool']} {merit}. {best['sentence']}"
