import pytest

from tests.support.documents import pod, pool, scenario, simulate
from tests.support.pod_status import assert_course, events, glance, pod_at, restart_count

PULLING, READY = "Pending ContainerCreating", "Running ready"


def using(name, image, policy=None, **options):
    container = {"image": image} | ({"imagePullPolicy": policy} if policy else {})
    return pod(name, container=container, **options)


def slow(*names, seconds=40):
    return scenario(images=[{"name": name, "pullTime": seconds} for name in names], until="1h")


@pytest.mark.parametrize(
    ("first", "second", "course"),
    [
        pytest.param(
            "x:1", using("p", "a:1", at=60), {60_000: PULLING, 100_000: READY}, id="a pull"
        ),
        pytest.param("a:1", using("p", "a:1", at=60), {60_000: READY}, id="a cached image"),
        pytest.param(
            "a:1",
            using("p", "docker.io/library/a:1", at=60),
            {60_000: READY},
            id="the same image by its full name",
        ),
        pytest.param(
            "a:1",
            using("p", "a:1", at=10),
            {10_000: PULLING, 40_000: READY},
            id="a pull that is under way is shared",
        ),
        pytest.param(
            "b:1",
            using("p", "a:1", at=10),
            {10_000: PULLING, 80_000: READY},
            id="a node pulls one image at a time",
        ),
        pytest.param("b:1", using("p", "x:1", at=10), {10_000: READY}, id="an unlisted image"),
        pytest.param(
            "a:1",
            using("p", "a:1", "Never", at=10),
            {10_000: "Pending ErrImageNeverPull", 40_000: READY},
            id="Never waits until another pod has pulled it",
        ),
        pytest.param("x:1", using("p", "x:1", "Never", at=1), {1000: READY}, id="Never, cached"),
    ],
)
def test_pulls(first, second, course):
    result = simulate(pool(), using("first", first), second, slow("a:1", "b:1"))

    assert_course(result, "p", course)


@pytest.mark.parametrize(
    ("image", "policy", "asks_the_registry"),
    [
        pytest.param("a:1", None, False, id="a tag implies IfNotPresent"),
        pytest.param("a:latest", None, True, id="latest implies Always"),
        pytest.param("a", None, True, id="and so does no tag"),
        pytest.param("a:1", "Always", True, id="Always, written"),
        pytest.param("a", "IfNotPresent", False, id="IfNotPresent, written"),
    ],
)
def test_always_asks_the_registry_even_for_a_cached_image(image, policy, asks_the_registry):
    dumped = using("first", image, nodeName="general-0") | {"status": {"phase": "Running"}}
    withdrawn = scenario(images=[{"name": image, "missing": True}], until=60)

    result = simulate(pool(), dumped, using("p", image, policy, at=1), withdrawn)

    assert glance(result, "p", 1000) == ("Pending ErrImagePull" if asks_the_registry else READY)


def test_a_missing_image_is_tried_again_with_back_off():
    missing = scenario(images=[{"name": "p:1", "missing": True}], until="1h")

    result = simulate(pool(), pod("p"), missing)

    course = {}
    for seconds in (0, 10, 30, 70, 150, 310, 610, 910, 1210, 1510, 1810):
        course[seconds * 1000] = "Pending ErrImagePull"
        course[seconds * 1000 + 1000] = "Pending ImagePullBackOff"
    assert_course(result, "p", course)
    assert ("BackOff", 'Back-off pulling image "p:1"') in events(result, "p")
    (stuck,) = result.summary().to_dict()["stuck"]
    assert (stuck["object"], stuck["reason"]) == ("default/pod/p", "ImagePullBackOff")


def test_a_pull_is_told_in_events():
    told = events(simulate(pool(), pod("p"), slow("p:1", seconds=90)), "p")

    assert told[1:3] == [
        ("Pulling", 'Pulling image "p:1"'),
        ("Pulled", 'Successfully pulled image "p:1" in 1m30s (1m30s including waiting)'),
    ]


def test_a_pulled_image_draws_later_pods_to_its_node():
    first = using("first", "big:1", nodeName="general-2", runtime=1)
    images = scenario(images=[{"name": "big:1", "pullTime": 5, "size": "900Mi"}])

    result = simulate(pool(4), first, using("p", "big:1", at=60), images)

    best = result.explain("default/p").to_dict()["best"]
    assert pod_at(result, "p")["spec"]["nodeName"] == "general-2"
    assert best == ["general-2"]


def test_a_new_image_restarts_the_container_in_place():
    change = {"at": 10, "setImage": "pod/p", "image": "p:2"}
    images = [{"name": "p:2", "pullTime": 7}]

    result = simulate(
        pool(), pod("p"), scenario(change, images=images, behaviors=[{"shutdown": 3}])
    )

    assert_course(result, "p", {0: READY, 13_000: "Running ContainerCreating", 20_000: READY})
    assert restart_count(pod_at(result, "p")) == 1


def test_a_new_image_ends_a_pull_back_off_at_once():
    change = {"at": "2h", "setImage": "pod/p", "image": "p:2"}

    result = simulate(pool(), pod("p"), scenario(change, images=[{"name": "p:1", "missing": True}]))

    assert_course(result, "p", {1000: "Pending ImagePullBackOff", 7_200_000: READY})
