"""Random trees of queues. Quotas are checked from the manifests, with none of the run's code."""

from collections import Counter
from random import Random

import pytest

from simulation.cluster.controllers.queueing import victims
from tests.support.documents import scenario
from tests.support.queues import PRIORITIES, cohort, configuration, group, job, queue, run

MINUTES = 24


def random_input(rng):
    def quota(has_parent):
        nominal = rng.randrange(0, 9)
        limits = (
            rng.choice((None, None, rng.randrange(5))),
            rng.choice((None, rng.randint(0, nominal))),
        )
        return (nominal, *limits) if has_parent else nominal

    objects = [cohort("root", cpu=rng.choice((None, 2)))]
    objects += [cohort(name, "root", rng.choice((None, quota(True)))) for name in ("east", "west")]
    names = [f"q{number}" for number in range(rng.randint(2, 5))]
    for name in names:
        parent = rng.choice((None, "root", "root", "east", "east", "west"))
        preemption = {
            "withinClusterQueue": rng.choice(
                ("Never", "LowerPriority", "LowerOrNewerEqualPriority")
            ),
            "reclaimWithinCohort": rng.choice(("Never", "LowerPriority", "Any")),
        }
        if preemption["reclaimWithinCohort"] != "Never" and rng.random() < 0.3:
            preemption["borrowWithinCohort"] = {"policy": "LowerPriority"}
        search = ("MayStopSearch", "TryNextFlavor")
        objects += queue(
            name,
            cohort=parent,
            resourceGroups=[group(**{each: quota(parent) for each in "ab"[: rng.randint(1, 2)]})],
            queueingStrategy=rng.choice(("BestEffortFIFO",) * 3 + ("StrictFIFO",)),
            preemption=preemption,
            flavorFungibility={
                "whenCanBorrow": rng.choice(search),
                "whenCanPreempt": rng.choice(search),
            },
            fairSharing={"weight": rng.choice((0, 1, 1, 2))},
        )
    objects += [configuration(fairSharing={})] * rng.randint(0, 1)
    for number in range(30):
        times = {"at": f"{rng.randrange(MINUTES - 4)}m", "runtime": f"{rng.randint(2, 12)}m"}
        size = {"cpu": rng.randint(1, 3), "pods": rng.randint(1, 3)}
        priority = rng.choice(list(PRIORITIES))
        objects.append(job(f"j{number}", rng.choice(names), priority=priority, **size, **times))
    return [*objects, scenario(until=f"{MINUTES}m")]


class Quotas:
    def __init__(self, objects):
        holders = (each for each in objects if each["kind"] in ("ClusterQueue", "Cohort"))
        self.specs = {each["metadata"]["name"]: each["spec"] for each in holders}
        self.parents = {
            n: s.get("cohortName") or s.get("parentName") for n, s in self.specs.items()
        }

    def of(self, name):
        groups = self.specs[name].get("resourceGroups", ())
        return {each["name"]: each["resources"][0] for g in groups for each in g["flavors"]}

    def allow(self, used):
        """Each holder passes up what it has to spare, as far as it lends, or else its debt."""

        def spare(name, flavor):
            quota = self.of(name).get(flavor, {})
            own = quota.get("nominalQuota", 0) - used[name, flavor]
            own += sum(spare(each, flavor) for each, up in self.parents.items() if up == name)
            may_owe = quota.get("borrowingLimit", 1000) if self.parents[name] else 0
            return min(own, quota.get("lendingLimit", own)) if own >= -may_owe else -(10**6)

        roots = [name for name, parent in self.parents.items() if not parent]
        return all(spare(root, flavor) >= 0 for root in roots for flavor in "ab")


def standing(result, at):
    """The cores in use by queue and flavor, counted from the pods, and the Jobs that wait."""
    jobs = {each["metadata"]["name"]: each for each in result.get("jobs", at)}
    queue_of = {
        n: each["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] for n, each in jobs.items()
    }
    used, pods = Counter(), Counter()
    for pod in result.get("pods", at):
        if pod["status"]["phase"] == "Running":
            name = pod["metadata"]["labels"]["job-name"]
            cores = int(pod["spec"]["containers"][0]["resources"]["requests"]["cpu"])
            used[queue_of[name], pod["spec"]["nodeSelector"]["flavor"]] += cores
            pods[name] += 1
    assert all(count == jobs[name]["spec"]["parallelism"] for name, count in pods.items())
    return used, [(queue_of[name], each) for name, each in jobs.items() if each["spec"]["suspend"]]


@pytest.mark.parametrize("seed", [*range(24), 53, 55, 93, 97])
def test_no_limit_is_passed_and_a_best_effort_queue_holds_no_job_that_fits(seed):
    objects = random_input(Random(seed))
    result, quotas = run(*objects, cores=128), Quotas(objects)

    for minute in range(MINUTES):
        at = f"{minute}m30s"
        used, waiting = standing(result, at)
        assert quotas.allow(used), at
        for name, held in waiting:
            spec, key = held["spec"], f"job/{held['metadata']['name']}"
            cores = spec["parallelism"] * int(
                spec["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"]
            )
            fits = any(
                quotas.allow(used + Counter({(name, each): cores})) for each in quotas.of(name)
            )
            if fits and quotas.specs[name]["queueingStrategy"] == "BestEffortFIFO":
                # Jobs that preempt each other for ever hold quota, and have no pods to show for it.
                in_a_circle = [
                    w["status"]["conditions"][0]["reason"] for w in result.get("workloads", at)
                ]
                assert "PreemptionLoop" in in_a_circle, (at, str(result.explain(key, at)))


@pytest.mark.parametrize("seed", [0, 2, 6, 14, 25, 53])
def test_victims_are_as_if_every_search_were_made(seed, monkeypatch):
    objects = random_input(Random(seed))
    quick = run(*objects, cores=128).summary().to_dict()
    monkeypatch.setattr(victims, "_can_stay_within_own_quota", lambda _: True)

    assert run(*objects, cores=128).summary().to_dict() == quick
