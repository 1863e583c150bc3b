import pytest

from simulation import load, run
from simulation.loading import documents, read_pod_spec
from tests.support.inputs import problem, text, warnings

PLAIN = """\
name,arrival,runtime,cpu,memory,gpu,priority
a,0,90.5,0.5,1.5Gi,0.25,
b,100,5m,2,512Mi,2,1000
c,1h,,0.5,1.5Gi,0.25,0
"""
NODES = "sn,cpu_milli,memory_mib,gpu,model\nsmall,8000,8192,1,T4\nlarge,8000,8192,2,V100\n"
ALIBABA = """\
name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time
half,1000,1024,1,500,T4|P100,LS,Running,10,100,40
pair,1000,1024,2,1000,,BE,Failed,20,50,
"""


def trace(content):
    return text(content, "trace.csv")


def times(content, **options):
    pods = load(trace(content), **options).objects
    return {pod.meta.name: (pod.at_ms, pod.runtime_ms) for pod in pods}


def test_our_own_form():
    a, b, c = load(trace(PLAIN)).objects

    assert times(PLAIN) == {"a": (0, 90_500), "b": (100_000, 300_000), "c": (3_600_000, None)}
    assert a.template is c.template
    small, large = (read_pod_spec(pod.template.manifest).shape for pod in (a, b))
    assert (small.requests, small.gpu_milli) == ({"cpu": 500, "memory": 3 * 2**29}, 250)
    assert (large.requests["nvidia.com/gpu"], large.priority) == (2, 1000)


def test_alibabas_form_runs_with_models_and_without_the_traced_wait():
    result = run(load(trace(NODES), trace(ALIBABA)))

    assert times(ALIBABA) == {"half": (10_000, 60_000), "pair": (20_000, 30_000)}
    assert [pod["spec"]["nodeName"] for pod in result.get("pods", at=30)] == ["small", "large"]
    assert result.summary().to_dict()["pods"]["succeeded"] == 2


def test_without_time_columns_all_arrive_at_once_and_stay():
    assert times("name,cpu_milli,memory_mib,num_gpu,gpu_milli\na,1,1,0,0\n") == {"a": (0, None)}


def test_arrivals_are_windowed_then_compressed():
    assert times(PLAIN, window=("60s", "1h"), compress_arrivals=4) == {"b": (10_000, 300_000)}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2024-03-01 23:59:00", "2024-03-02T00:01:00Z"),
        ("1700000000", "1700000120"),
        ("0:00:00", "0:02:00"),
    ],
    ids=["dates", "Unix times", "a spreadsheet's durations"],
)
def test_other_ways_to_give_arrivals(first, second):
    found = times(f"name,arrival,cpu\na,{first},1\nb,{second},1\n")

    assert found == {"a": (0, None), "b": (120_000, None)}


HEADER, *ROWS = PLAIN.splitlines(keepends=True)


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(PLAIN.replace(",", ";").replace(".", ","), id="semicolons and decimal commas"),
        pytest.param(PLAIN.replace(",", "\t"), id="tabs"),
        pytest.param(PLAIN.replace(",", " , "), id="spaces around cells"),
        pytest.param(HEADER.upper() + "".join(ROWS), id="a header in capitals"),
        pytest.param("Jobs: March, all teams\n\n" + PLAIN, id="a title"),
        pytest.param(PLAIN + "Total,,,3,,2.5,\n", id="a row of totals"),
        pytest.param(PLAIN.replace("1h", '"3,600.0"'), id="grouped thousands"),
        pytest.param(PLAIN.replace(",", ";").replace("1h", "3.600,0"), id="grouped with points"),
        pytest.param(PLAIN.replace("a,0", "\xe4,0"), id="an accent in a name"),
        pytest.param("sep=,\n" + PLAIN, id="Excel's hint"),
        pytest.param(PLAIN.replace("\n", "\n,,,,,,\n\n"), id="empty rows"),
        pytest.param(PLAIN.replace("\n", ",,\n"), id="empty columns"),
        pytest.param(HEADER + ROWS[0] + HEADER + "".join(ROWS[1:]), id="two files joined"),
        pytest.param(PLAIN.replace(",0.5,", ',"0,5",'), id="quoted commas"),
    ],
)
def test_as_people_save_it(saved):
    assert documents(trace(saved)) == documents(trace(PLAIN))


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        pytest.param(
            "name;cpu;runtime\na;1;1.500\n",
            2,
            "could be 1500 or 1.5",
            id="a point among semicolons",
        ),
        pytest.param('name,cpu\na,"1,500"\n', 2, "could be 1500 or 1.5", id="a comma among commas"),
        pytest.param("name,memory\na,512\n", 2, "512Mi or 512Gi", id="memory with no unit"),
        pytest.param("name,cpu\na,0,5\n", 2, "has 3 cells", id="a decimal comma among commas"),
        pytest.param("name,gpu\na,1.5\n", 2, "whole GPUs", id="a GPU and a half"),
        pytest.param("name,cpu\na,1\n\na,2\n", 4, "on line 2 too", id="a name twice"),
        pytest.param("name,arrival,cpu\na,,1\n", 2, "arrival: is required", id="no arrival"),
        pytest.param("name,arrival\na,1\n", 1, "needs one of the columns", id="no requests"),
        pytest.param("job,cores\na,1\n", 1, "name, arrival, runtime", id="other columns"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(content, line, words):
    found = problem(trace(content))

    assert found.line == line
    assert words in str(found)


def test_an_unknown_column_is_named():
    assert "'runtme' is not used. Did you mean runtime?" in warnings(
        trace("name,cpu,runtme\na,1,2")
    )


def test_a_missing_figure_is_named():
    assert "'NaN' in the column cpu" in warnings(trace("name,cpu,gpu\na,NaN,1"))
