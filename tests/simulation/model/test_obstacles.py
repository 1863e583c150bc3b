import pytest

from simulation.model.obstacles import failure_message, obstacles_in, without_post_filters

PREEMPTION = "preemption: 0/6 nodes are available: 6 Preemption is not helpful for scheduling."


@pytest.mark.parametrize(
    "ending", ["", " no new claims to deallocate", f" {PREEMPTION}", " not found"]
)
def test_a_message_gives_back_its_obstacles_whatever_the_post_filters_add(ending):
    counts = [("Insufficient nvidia.com/gpu", 1), ("node(s) are old, slow. Or both", 5)]
    message = failure_message(6, [*counts, ("Too many pods", 0)])

    assert without_post_filters(message + ending) == message
    assert obstacles_in(message + ending) == counts


@pytest.mark.parametrize(
    ("text", "nodes", "rule", "resource"),
    [
        ("2 Insufficient nvidia.com/gpu", 2, "resources", "nvidia.com/gpu"),
        ("2 node(s) didn't match pod affinity rules", 2, "pod affinity", None),
        ("2 node(s) didn't match pod anti-affinity rules", 2, "pod anti-affinity", None),
        ("2 node(s) didn't match PersistentVolume's node affinity", 2, "volume binding", None),
        ("2 node(s) didn't satisfy plugin(s) [NodeAffinity]", 2, "node affinity", None),
        ("pod affinity terms conflict", 6, "node affinity", None),
        ('persistentvolumeclaim "data" not found', 6, "volume binding", None),
        ("2 node(s) are kept for pods with free ports", 2, None, None),
    ],
)
def test_an_obstacle_names_its_rule(text, nodes, rule, resource):
    (obstacle,) = obstacles_in(f"0/6 nodes are available: {text}. {PREEMPTION}")

    assert (obstacle.nodes, obstacle.rule, obstacle.resource) == (nodes, rule, resource)


def test_a_message_of_another_form_is_one_obstacle():
    assert obstacles_in("not today") == [("not today", 0)]
    assert obstacles_in(failure_message(0, []))[0].rule == "no nodes"
