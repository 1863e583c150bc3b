"""Turns each pool's search into its part of the answer, and ranks the pools."""

from simulation.studies.plan.answer import PlanCandidate, PlanTrial
from simulation.studies.plan.search import Search, SearchResult
from simulation.studies.study import Trial
from simulation.studies.wording import count_of, join_with_and


def candidate_of(search: Search, found: SearchResult | None) -> PlanCandidate:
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
        "trials": [_row(search, trial) for trial in trials],
    }
    if found and found.evidence:
        candidate["limit"] = search.measurement(found.evidence)["limit"]
        candidate["sentence"] = _describe_no_count(search, found.evidence)
    if found is None or found.count is None:
        return candidate

    count = candidate["count"] = found.count
    hourly = candidate["cost_per_hour"] = search.normal_run(count)["cost_per_hour"]
    candidate["minimum"] = "proven" if found.proven else "local"
    verb_ending = "s" * (count == 1)
    price = "" if hourly is None else f", at ${hourly:,.2f} an hour for the cluster"
    claim = f"{count_of(count, 'node')} of {name} meet{verb_ending} the goal"
    if search.survive:
        claim += f" and survive{verb_ending} the loss of any {search.survive}"
    sentences = [f"{claim}{price}."]
    if count and (fewer := search.failure(count - 1, strict=True)):
        row = candidate["one_fewer"] = _row(search, fewer)
        if limit := search.measurement(fewer)["limit"]:
            sentences.append(f"The limit is {limit}.")
        candidate["limit"] = limit or row["failures"][0]
        sentences.append(describe_failure(search, fewer))
    if not found.proven:
        untried = f"from {search.lower_bound:,} to {count - 1:,}"
        sentences.append(f"This is a local minimum: not every count {untried} was tried.")
    candidate["sentence"] = " ".join(sentences)
    return candidate


def describe_failure(search: Search, trial: Trial) -> str:
    row, why = _row(search, trial), search.measurement(trial)["why"]
    outage = f", once {row['case']} is lost" if row["case"] else ""
    sentence = f"With {row['count']:,}{outage}, {join_with_and(row['failures'])}."
    return f"{sentence} {why}." if why else sentence


def _describe_no_count(search: Search, evidence: Trial) -> str:
    run, start = search.measurement(evidence), f"No count of {search.pool.meta.name}"
    if not run["too_few"]:
        nodes, rest = count_of(evidence.changes["count"], "node"), join_with_and(run["too_many"])
        return f"{start} meets the whole goal. It takes {nodes} to meet the rest, and then {rest}."
    failure = describe_failure(search, evidence)
    if run["hopeless"] is None:
        return f"{start} that was tried meets the goal. {failure}"
    return f"{start} meets the goal. {failure} More nodes would not help: {run['hopeless']}."


def _row(search: Search, trial: Trial) -> PlanTrial:
    run, place = search.runs.get(trial), trial.changes.get("place")
    failures = run["too_few"] + run["too_many"] if run else []
    return {
        "count": trial.changes["count"],
        "case": None if place is None else f"{search.survive} {place}",
        "run": search.runs.ids.get(trial.name),
        "passed": not failures if run else None,
        "failures": failures,
        "cost": run["cost"] if run else None,
        "wait_p95_seconds": run["wait_p95_seconds"] if run else None,
        "pending": run["pending"] if run else None,
        "lost": run["lost"] if run else None,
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
