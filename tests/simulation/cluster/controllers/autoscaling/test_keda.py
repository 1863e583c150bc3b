import pytest
import yaml

import simulation
from simulation import InvalidInput, load, run
from simulation.loading import documents, export, freeze, thaw
from simulation.loading.redaction.saved_text import redact_credentials
from simulation.model.objects import merge_patch
from tests.support.autoscaling import NODES, autoscaler, loaded, metric, replicas
from tests.support.documents import deployment, document, names, pool, scenario, simulate
from tests.support.workloads import as_dumped

CPU = {"type": "cpu", "metricType": "Utilization", "metadata": {"value": "50"}}
QUEUE = {"type": "rabbitmq", "metadata": {"queueName": "jobs", "word": "hunter2"}}


def scaled_object(*triggers, annotations=None, **spec):
    spec = {"scaleTargetRef": {"name": "web"}, "triggers": [*triggers] or [CPU], **spec}
    made = document("keda.sh/v1alpha1", "ScaledObject", "web", spec=spec)
    marks = {f"autoscaling.keda.sh/{key}": text for key, text in (annotations or {}).items()}
    return merge_patch(made, {"metadata": {"annotations": marks}})


def with_behavior(**behavior):
    return scaled_object(advanced={"horizontalPodAutoscalerConfig": {"behavior": behavior}})


@pytest.mark.parametrize(
    ("scaler", "first", "settled"),
    [
        pytest.param(scaled_object(), 2, 8, id="a CPU trigger"),
        pytest.param(scaled_object(minReplicaCount=40), 2, 40, id="its minimum"),
        pytest.param(scaled_object(maxReplicaCount=5), 2, 5, id="its maximum"),
        pytest.param(scaled_object(), 0, 8, id="a CPU trigger is always active"),
        pytest.param(
            scaled_object({"type": "memory", "metadata": {"type": "AverageValue", "value": "1Gi"}}),
            2,
            6,
            id="a memory trigger, in the older form",
        ),
        pytest.param(
            scaled_object(merge_patch(CPU, {"metadata": {"containerName": "main"}})),
            2,
            8,
            id="of one container",
        ),
        pytest.param(with_behavior(scaleUp={"selectPolicy": "Disabled"}), 2, 2, id="its behavior"),
        pytest.param(scaled_object(annotations={"paused": "true"}), 2, 2, id="paused"),
        pytest.param(scaled_object(annotations={"paused": "false"}), 2, 8, id="not paused"),
        pytest.param(scaled_object(annotations={"paused-replicas": "0"}), 2, 0, id="paused at 0"),
        pytest.param(
            scaled_object(annotations={"paused-scale-in": "true"}), 20, 20, id="no scale-in"
        ),
        pytest.param(
            scaled_object(annotations={"paused-scale-out": "true"}), 20, 8, id="no scale-out"
        ),
        pytest.param(scaled_object(QUEUE), 20, 20, id="another trigger keeps the replicas"),
        pytest.param(scaled_object(QUEUE, CPU), 20, 20, id="although the CPU is low"),
        pytest.param(scaled_object(QUEUE, CPU), 2, 8, id="but not if it is high"),
        pytest.param(scaled_object(QUEUE, CPU), 0, 0, id="an idle target stays idle"),
        pytest.param(scaled_object(QUEUE, minReplicaCount=3), 0, 3, id="unless it has a minimum"),
        pytest.param(
            scaled_object(QUEUE, minReplicaCount=3, idleReplicaCount=0),
            0,
            0,
            id="or may go below it",
        ),
    ],
)
def test_the_replicas_that_it_settles_on(scaler, first, settled):
    curve = loaded((0, {"cpu": 4, "memory": "6Gi"}))

    result = simulate(NODES, scaler, deployment("web", first, cpu=1), curve)

    assert replicas(result, None) == [settled]
    assert result.summary().to_dict()["complete"] == (QUEUE not in scaler["spec"]["triggers"])


def dumped_pair():
    reference = {"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "name": "web"}
    own = {"name": "keda-hpa-web", "ownerReferences": [reference | {"controller": True}]}
    now = {"name": "cpu", "current": {"averageValue": "1", "averageUtilization": 100}}
    status = {"currentReplicas": 4, "currentMetrics": [{"type": "Resource", "resource": now}]}
    made = merge_patch(autoscaler(metric(), maxReplicas=4), {"metadata": own})
    return as_dumped(made, **status), as_dumped(scaled_object(maxReplicaCount=4))


def test_it_takes_over_the_dumped_autoscaler_and_passes_changes_on_to_it():
    raised = {"at": "10m", "patch": "scaledobject/web", "with": {"spec": {"maxReplicaCount": 20}}}

    result = simulate(NODES, deployment("web", 4, cpu=1), *dumped_pair(), scenario(raised))

    assert names(result.get("hpa")) == ["keda-hpa-web"]
    assert replicas(result, "9m", None) == [4, 8]
    assert result.summary().to_dict()["warnings"] == []


def test_a_manifest_over_the_dumped_one_reaches_its_autoscaler():
    raised = scaled_object(maxReplicaCount=20)

    result = simulate(NODES, deployment("web", 4, cpu=1), *dumped_pair(), raised)

    assert (names(result.get("hpa")), replicas(result, None)) == (["keda-hpa-web"], [8])


def test_deleting_it_deletes_its_autoscaler_and_may_restore_the_replicas():
    scaler = scaled_object(minReplicaCount=6, advanced={"restoreToOriginalReplicaCount": True})
    events = {"at": "1m", "delete": "hpa/keda-hpa-web"}, {"at": "5m", "delete": "so/web"}

    result = simulate(NODES, deployment("web", 2), scaler, scenario(*events))

    assert [len(result.get("hpa", at=at)) for at in ("2m", "5m")] == [1, 0]
    assert replicas(result, "2m", None) == [6, 2]


def test_headroom_is_not_held_to_its_maximum():
    given = load([pool(cpu=10), deployment("web", 4, cpu=1), *dumped_pair()])

    assert simulation.headroom(given, target="deployment/web")["more"] == 6


def test_the_settings_of_other_triggers_are_not_kept():
    patch = {"at": "1m", "patch": "so/web", "with": {"spec": {"triggers": [CPU, QUEUE]}}}
    scaler = scaled_object(QUEUE, CPU, minReplicaCount=3)
    given = load([NODES, deployment("web"), scaler, scenario(patch)])

    assert "hunter2" not in export(given)
    assert replicas(run(thaw(freeze(given))), None) == [3]


def test_a_saved_text_loses_a_triggers_credentials():
    settings = {"host": "amqp://web:hunter2x@queue", "password": "hunter2x", "queueName": "jobs"}
    scaler = scaled_object(CPU, {"type": "rabbitmq", "metadata": settings})

    kept, _ = redact_credentials(yaml.safe_dump(scaler))

    assert ("hunter2" in kept, "jobs" in kept) == (False, True)
    assert documents([yaml.safe_load(kept)]) == documents([scaler])


@pytest.mark.parametrize(
    ("scaler", "field"),
    [
        (scaled_object(minReplicaCount=101), "spec.minReplicaCount"),
        (scaled_object(triggers=[]), "spec.triggers"),
        (scaled_object(scaleTargetRef={}), "spec.scaleTargetRef.name"),
        (scaled_object(CPU | {"metadata": {"value": "50%"}}), "spec.triggers[0].metadata.value"),
        (scaled_object(CPU | {"metricType": None}), "spec.triggers[0].metricType"),
        (with_behavior(scaleUp={"selectPolicy": "Most"}), "scaleUp.selectPolicy"),
        (scaled_object(annotations={"paused-replicas": "few"}), "paused-replicas]"),
    ],
)
def test_what_keda_would_refuse_is_refused(scaler, field):
    with pytest.raises(InvalidInput) as caught:
        load([NODES, deployment("web"), scaler])

    assert [each.field.endswith(field) for each in caught.value.problems] == [True]
