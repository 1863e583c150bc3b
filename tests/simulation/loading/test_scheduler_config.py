import pytest

from simulation import InvalidInput
from simulation.loading.scheduler_config import read_scheduler_config
from tests.support.scheduling import scheduler_config


def with_args(plugin, **args):
    return scheduler_config({"pluginConfig": [{"name": plugin, "args": args}]})


def test_what_concerns_only_the_real_process_is_passed_over():
    written = scheduler_config(
        clientConnection={"qps": 9}, parallelism=4, percentageOfNodesToScore=30
    )

    config = read_scheduler_config(written)

    assert config.percentage_to_score == 30
    assert [profile.scheduler_name for profile in config.profiles] == ["default-scheduler"]


@pytest.mark.parametrize(
    ("manifest", "problem"),
    [
        (scheduler_config(profile=[]), "profile: is not a field here. Did you mean profiles?"),
        (
            scheduler_config(percentageOfNodesToScore=101),
            "percentageOfNodesToScore: must be from 0",
        ),
        (scheduler_config(podInitialBackoffSeconds=20), "podMaxBackoffSeconds: must be at least"),
        (scheduler_config({"schedulerName": "a"}, {}), "profiles[1].schedulerName: is required"),
        (
            scheduler_config(*[{"schedulerName": "a"}] * 2),
            "profiles[1].schedulerName: a is listed twice",
        ),
        (scheduler_config({"plugins": {"scores": {}}}), "plugins.scores: is not a field here"),
        (scheduler_config({"plugins": {"score": {"enabled": ["A"]}}}), "enabled[0]: must be a map"),
        (with_args("NodeResourcesFit", scoringStrategy={"type": "Most"}), "type: must be one of"),
        (
            with_args("NodeResourcesFit", scoringStrategy={"type": "RequestedToCapacityRatio"}),
            "args.scoringStrategy.requestedToCapacityRatio.shape: is required",
        ),
        (with_args("PodTopologySpread", defaultConstraints=[{}]), "defaultingType: must be List"),
    ],
)
def test_a_fault_is_named_by_its_field(manifest, problem):
    with pytest.raises(InvalidInput) as raised:
        read_scheduler_config(manifest)

    assert problem in str(raised.value)
