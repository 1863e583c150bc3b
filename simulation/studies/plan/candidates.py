"""Turns each pool's search into its part of the answer, and ranks the pools."""

from collections.abc import Iterator, Mapping, Sequence

from simulation.model.times import format_duration
from simulation.studies.plan import sentences as words
from simulation.studies.plan.answer import PlanCandidate, PlanTrial, SetAside, name_of
from simulation.studies.plan.goal import RECOVERY_MS
from simulation.studies.plan.search import Search, SearchResult
from simulation.studies.plan.set_aside import Loss
from simulation.studies.study import Trial
from simulation.studies.wording import count_of, join_with_and


def candidate_of(
    search: Search, found: SearchResult | None, groups: Sequence[str]
) -> PlanCandidate:
    """`found` is `None` while the search goes on. The pool could replace one of `groups`."""
    trials = sorted(search.trials.values(), key=lambda trial: trial.changes["count"])
    candidate: PlanCandidate = {
        "pool": search.pool.meta.name,
        "sentence": "",
        "count": None,
        "cost_per_hour": None,
        "lower_bound": search.lower_bound,
        "minimum": None,
        "limit": None,
        "one_fewer": None,
        "trials": [_row(search, trial) for trial in trials],
        "set_aside": [],
        "unpriced_nodes": {},
        "instance_type": search.instance_type,
    }
    if found and found.evidence:
        candidate["limit"] = search.measurement(found.evidence)["limit"]
        candidate["sentence"] = describe_no_count(search, found.evidence)
    if found is None or found.count is None:
        return candidate

    count = candidate["count"] = found.count
    run = search.normal_run(count)
    hourly = candidate["cost_per_hour"] = run["cost_per_hour"]
    candidate["minimum"] = "proven" if found.proven else "local"
    aside = candidate["set_aside"] = set_aside_at(search, count, linked=True)
    candidate["unpriced_nodes"] = run["unpriced"]
    claim = words.describe_claim(count, search.name, search.survive, aside)
    sentences = [f"{claim}{words.describe_price(hourly, run['unpriced'], run['nodes'])}."]
    sentences += words.describe_other_nodes(count, run["nodes"] - count, groups)
    sentences += words.describe_set_aside(aside)
    if run["recovery_ms"] > RECOVERY_MS:
        allowed = format_duration(run["recovery_ms"])
        sentences.append(f"Recovery may take {allowed}, as dead nodes are emptied one by one.")
    if count and (fewer := search.failure(count - 1, strict=True)):
        row = candidate["one_fewer"] = _row(search, fewer)
        if limit := search.measurement(fewer)["limit"]:
            sentences.append(f"The limit is {limit}.")
        candidate["limit"] = limit or row["failures"][0]
        sentences.append(describe_failure(search, fewer))
    sentences += words.describe_replicas(run["replicas"], at_max=search.at_max)
    if not found.proven:
        untried = f"from {search.lower_bound:,} to {count - 1:,}"
        sentences.append(f"This is a local minimum: not every count {untried} was tried.")
    candidate["sentence"] = " ".join(sentences)
    return candidate


def set_aside_at(search: Search, count: int, *, linked: bool = False) -> list[SetAside]:
    """Each workload once, where it does worst. Those that no budget excuses come first."""

    def harm(found: tuple[Trial, Loss]) -> tuple[bool, bool, int]:
        trial, loss = found
        return loss["budget"] != "met", "place" not in trial.changes, loss["pods"]

    def entry(trial: Trial, loss: Loss) -> SetAside:
        case = _case(search, trial)
        return {
            "object": loss["object"],
            "pods": loss["pods"],
            "case": case,
            "run": search.runs.link(trial) if linked else None,
            "budget": loss["budget"],
            "text": words.describe_loss(loss["state"], loss["cause"], case),
        }

    worst: dict[str, tuple[Trial, Loss]] = {}
    for found in search.losses(count):
        key = found[1]["object"]
        worst[key] = max(worst.get(key, found), found, key=harm)
    return [entry(*each) for each in sorted(worst.values(), key=harm, reverse=True)]


def describe_failure(search: Search, trial: Trial) -> str:
    case, why = _case(search, trial), search.measurement(trial)["why"]
    outage = f", once {case} is lost" if case else ""
    failures = join_with_and(_failures(search, trial))
    sentence = f"With {trial.changes['count']:,}{outage}, {failures}."
    return f"{sentence} {why}." if why else sentence


def describe_no_count(search: Search, evidence: Trial) -> str:
    run, start = search.measurement(evidence), f"No count of {search.name}"
    if not run["too_few"]:
        nodes, rest = count_of(evidence.changes["count"], "node"), join_with_and(run["too_many"])
        return f"{start} meets the whole goal. It takes {nodes} to meet the rest, and then {rest}."
    failure = describe_failure(search, evidence)
    if run["hopeless"] is None:
        return f"{start} that was tried meets the goal. {failure}"
    return f"{start} meets the goal. {failure} More nodes would not help: {run['hopeless']}."


def _case(search: Search, trial: Trial) -> str | None:
    return f"{search.survive} {trial.changes['place']}" if "place" in trial.changes else None


def _failures(search: Search, trial: Trial) -> list[str]:
    return search.too_few(trial) + search.measurement(trial)["too_many"]


def _row(search: Search, trial: Trial) -> PlanTrial:
    run = search.runs.get(trial)
    failures = _failures(search, trial) if run else []
    return {
        "count": trial.changes["count"],
        "case": _case(search, trial),
        "run": search.runs.link(trial) if failures or "place" not in trial.changes else None,
        "passed": not failures if run else None,
        "failures": failures,
        "cost": run["cost"] if run else None,
        "wait_p95_seconds": run["wait_p95_seconds"] if run else None,
        "pending": run["pending"] if run else None,
        "lost": run["lost"] if run else None,
    }


def _stuck(candidate: PlanCandidate) -> set[str]:
    return {each["object"] for each in candidate["set_aside"] if each["case"] is None}


def _harm(candidate: PlanCandidate) -> tuple[int, int]:
    broken = sum(each["budget"] == "broken" for each in candidate["set_aside"])
    return len(_stuck(candidate)), broken


def _without_unfit(candidates: list[PlanCandidate]) -> Iterator[PlanCandidate]:
    """A pool does not work if it would set aside what another pool can run."""
    working = [each for each in candidates if each["count"] is not None]
    for each in candidates:
        if (better := next((o for o in working if _stuck(o) < _stuck(each)), None)) is None:
            yield each
            continue
        first = next(a for a in each["set_aside"] if a["object"] in _stuck(each) - _stuck(better))
        yield {
            **each,
            "sentence": f"No count of {name_of(each)} meets the goal: {first['text']}.",
            "count": None,
            "cost_per_hour": None,
            "minimum": None,
            "limit": None,
            "one_fewer": None,
            "set_aside": [],
        }


def ranked(candidates: list[PlanCandidate], searches: Mapping[str, Search]) -> list[PlanCandidate]:
    """The cheapest first, then pools that have no price, then those of which no count works.

    A pool that leaves more workloads stuck, or more budgets broken, never wins by its price.
    """

    def rank(each: PlanCandidate) -> tuple[bool, tuple[int, int], bool, float, int, float]:
        pool, count = searches[name_of(each)].pool, each["count"] or 0
        # Types differ only in the pool's own price, which is not rounded.
        cost = pool.hourly_price(count) if each.get("instance_type") else each["cost_per_hour"]
        price = pool.price_per_hour
        return each["count"] is None, _harm(each), price is None, cost or 0, count, price or 0

    return sorted(_without_unfit(candidates), key=rank)


def describe_best(candidates: list[PlanCandidate], ruled_out: int, *, is_priced: bool) -> str:
    """The candidates must be `ranked`. So many more instance types were `ruled_out`."""
    best, *others = candidates
    total = len(candidates) + ruled_out
    if best["count"] is None:
        rest = " No other type meets it either." * bool(ruled_out)
        return " ".join(each["sentence"] for each in candidates) + rest
    if total == 1:
        return best["sentence"]
    among = f"Of {total:,} {'instance types' if best.get('instance_type') else 'pools'}"
    if not any(each["count"] != 0 for each in candidates):
        return f"{among}, none is needed. {best['sentence']}"
    working = [each for each in others if each["count"] is not None]
    merit = "is the cheapest" if is_priced else "takes the fewest nodes"
    if not (working or ruled_out):
        merit = "is the only one that works"
    elif any(_harm(each) > _harm(best) for each in working):
        merit += " of those that leave the least harm"
    return f"{among}, {name_of(best)} {merit}. {best['sentence']}"
