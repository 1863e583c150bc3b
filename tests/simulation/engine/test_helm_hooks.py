import pytest

from simulation.model.objects import merge_patch
from tests.support.documents import deployment, document, names, pod, pool, simulate, template


def hook(manifest, policy=None, **more):
    annotations = {"helm.sh/hook": "pre-install,pre-upgrade", "helm.sh/hook-delete-policy": policy}
    return merge_patch(manifest, {"metadata": {"annotations": annotations, **more}})


def job(image="migrate:1", at=None):
    pods = template("migrate", container={"image": image}, restartPolicy="Never")
    pods["metadata"]["annotations"] = {"kubesim/runtime": "5m"}
    return document("batch/v1", "Job", "migrate", at=at, spec={"template": pods})


@pytest.mark.parametrize("awaited", [job(), pod("migrate", runtime="5m", restartPolicy="Never")])
def test_hooks_are_deleted_once_all_have_succeeded(awaited):
    hooks = [hook(each, "hook-succeeded") for each in (deployment("prepull"), awaited)]

    result = simulate(pool(), *hooks, hook(deployment("kept")))

    assert names(result.get("deployments", at="4m")) == ["kept", "prepull"]
    assert (names(result.get("deployments", at="6m")), len(result.get("pods"))) == (["kept"], 1)


def test_a_hook_with_nothing_to_wait_for_goes_at_once():
    assert simulate(pool(), hook(deployment("prepull"), "hook-succeeded")).get("pods") == []


def test_the_next_release_runs_its_job_anew():
    result = simulate(pool(), hook(job()), hook(job("migrate:2", at="1h")))

    (running,) = result.get("pods", at="61m")
    assert running["spec"]["containers"][0]["image"] == "migrate:2"
    assert result.summary().to_dict()["warnings"] == []


def test_a_dumped_hook_stays():
    result = simulate(pool(), hook(deployment("prepull"), "hook-succeeded", uid="u"))

    assert len(result.get("pods")) == 1
