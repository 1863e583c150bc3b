import pytest

from simulation import InvalidInput, Source, load
from tests.support.documents import pod, pool

HEADER = "NAMESPACE NAME CPU(cores) MEMORY(bytes)\n"
ROW = "shop web 120m 3Mi\n"
BY_CONTAINER = "POD NAME CPU(cores) MEMORY(bytes)\nweb main 100m 1Mi\nweb proxy 20m 2Mi\n"


def usages(text, *pods):
    web = pod("web", namespace="shop")
    web["spec"]["containers"].append({"name": "proxy", "image": "proxy"})
    given = load([pool(), web, *pods], Source("usage.txt", text.encode()))
    return [each.usage for each in given.objects[1:]], given.warnings


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(HEADER + ROW + "   ________  ________\n   120m  3Mi\n", id="--sum"),
        pytest.param(ROW, id="--no-headers"),
        pytest.param("web 120m 3Mi\r\n", id="--no-headers in one namespace"),
        pytest.param("shop web main 100m 1Mi\nshop web proxy 20m 2Mi", id="and --containers"),
        pytest.param("web main 100m 1Mi\nweb proxy 20m 2Mi", id="and both"),
        pytest.param(HEADER[:-1] + " SWAP(bytes)\nshop web 120m 3Mi 0Mi\n", id="--show-swap"),
        pytest.param(BY_CONTAINER + "web POD 0m 0Mi\n", id="the pause container"),
        pytest.param(BY_CONTAINER + "NAME CPU(cores) MEMORY(bytes)\nweb 120m 3Mi", id="two forms"),
        pytest.param(
            "W0102 10:00:00.0 1 top_pod.go:140] Using json\n" + HEADER + ROW + "error: late\n",
            id="with standard error",
        ),
    ],
)
def test_each_form_of_kubectl_top(text):
    assert usages(text) == ([{"cpu": 120, "memory": 3 * 2**20}], ())


def test_rows_without_a_namespace_are_of_the_one_that_has_most_of_their_names():
    twins = pod("db-0", namespace="shop"), pod("db-0", namespace="staging")

    found, warnings = usages("NAME CPU(cores) MEMORY(bytes)\nweb 1m 1Mi\ndb-0 2m 1Mi\n", *twins)

    assert ([each and each["cpu"] for each in found], warnings) == ([1, 2, None], ())


def test_a_row_that_is_cut_short_is_refused():
    with pytest.raises(InvalidInput, match="has 3 columns, and the header 4"):
        usages(HEADER + "shop web 120m\n")
