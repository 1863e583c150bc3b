from simulation import load, run
from simulation.loading import documents
from tests.support.documents import scenario
from tests.support.inputs import problem, read, text

PFNET = """
    tick: 5
    startClock: 2019-01-01T00:00:00+09:00
    metricsLogger: [{dest: metrics.log, formatter: JSON}]
    cluster:
    - metadata: {name: node-0}
      spec: {unschedulable: false, taints: }
      status: {allocatable: {cpu: 4, memory: 8Gi, pods: 2}}
"""

CLUSTER_OF_2014 = """
    kind: MinionList
    apiVersion: v1beta1
    items:
    - {id: m1, resources: {capacity: {cpu: 1000, memory: 1073741824}}}
    - {id: m2, resources: {capacity: {cpu: 1000, memory: 1073741824}}}
    ---
    kind: ReplicationController
    apiVersion: v1beta1
    id: webController
    desiredState:
      replicas: 3
      replicaSelector: {name: web}
      podTemplate:
        labels: {name: web, uses: "db,cache"}
        desiredState:
          manifest:
            containers: [{name: web, image: web, ports: [{containerPort: 80, hostPort: 80}]}]
    ---
    {kind: Service, apiVersion: v1beta1, id: web, port: 80, selector: {name: web}}
    ---
    {kind: Endpoints, apiVersion: v1beta1, id: db, endpoints: ["10.0.0.1:5432"]}
    ---
    apiVersion: v1beta1
    items: [{id: bound, spec: {containers: [{name: c, image: c}]}}]
    host: m2
    kind: BoundPods
    ---
    {version: v1beta1, id: loose, containers: [{name: c, image: c}]}
    ---
    {kind: Binding, apiVersion: v1beta1, podID: loose, host: m1}
"""

POD_OF_2014 = """
    kind: Pod
    apiVersion: v1beta1
    id: db
    desiredState:
      manifest:
        restartPolicy: {onFailure: {}}
        volumes:
        - {name: a, source: {hostDir: {path: /a}}}
        - {name: b, source: {gitRepo: {repository: r}}}
        - {name: c, source: {persistentDisk: {pdName: disk}}}
        containers:
        - name: db
          image: db
          cpu: 100
          memory: 50000000
          imagePullPolicy: PullNever
          livenessProbe: {type: tcp, tcpSocket: {port: 1}, initialDelaySeconds: 30}
"""


def test_a_pfnet_config_gives_nodes_and_clock_and_opens_no_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    loaded = load(text(PFNET), [scenario(seed=7)])
    run(loaded)

    assert loaded.objects[0].allocatable == {"cpu": 4000, "memory": 8 * 2**30, "pods": 2}
    assert loaded.settings.start.isoformat() == "2019-01-01T00:00:00+09:00"
    assert (loaded.settings.metrics_tick_ms, loaded.settings.seed) == (5000, 7)
    tick, logs = loaded.warnings
    assert "tick has no meaning" in tick
    assert "--export pfnet=FILE" in logs
    assert list(tmp_path.iterdir()) == []


def test_a_cluster_of_2014_runs():
    result = run(load(text(CLUSTER_OF_2014)))

    hosts = {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in result.get("pods")}
    assert (hosts.pop("bound"), hosts.pop("loose")) == ("m2", "m1")
    assert set(hosts.values()) == {"m1", "m2", None}
    subsets = {each["metadata"]["name"]: each["subsets"] for each in result.get("endpoints")}
    assert len(subsets["web"][0]["addresses"]) == 2
    assert subsets["db"][0]["addresses"] == [{"ip": "10.0.0.1"}]


def test_a_pod_of_2014_in_todays_words():
    spec = read(text(POD_OF_2014)).manifest["spec"]

    (container,) = spec["containers"]
    assert container["resources"]["requests"] == {"cpu": "100m", "memory": "50M"}
    assert (container["imagePullPolicy"], spec["restartPolicy"]) == ("Never", "OnFailure")
    assert container["livenessProbe"] == {"tcpSocket": {"port": 1}, "initialDelaySeconds": 30}
    assert [list(each)[1] for each in spec["volumes"]] == [
        "hostPath",
        "gitRepo",
        "gcePersistentDisk",
    ]
    assert documents(documents(text(POD_OF_2014))) == documents(text(POD_OF_2014))


def test_a_problem_of_2014_names_the_field_as_written():
    found = problem(text(POD_OF_2014.replace("cpu: 100", "cpu: -1")))

    assert (found.field, found.line) == ("desiredState.manifest.containers[0].cpu", 15)
