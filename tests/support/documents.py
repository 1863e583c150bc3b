"""Short ways to write the documents of a scenario, and to read the answers."""

import simulation


def document(api_version, kind, name, *, at=None, namespace=None, labels=None, **body):
    metadata = {"name": name}
    if at is not None:
        metadata["annotations"] = {"kubesim/at": str(at)}
    if namespace:
        metadata["namespace"] = namespace
    if labels:
        metadata["labels"] = labels
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def pool(count=1, *, name="general", cpu=4, memory="16Gi", at=None, **spec):
    spec = {"count": count, "allocatable": {"cpu": cpu, "memory": memory}, **spec}
    return document("kubesim/v1", "NodePool", name, at=at, spec=spec)


def template(app, *, cpu="100m", container=None, **spec):
    main = {"name": "main", "image": f"{app}:1", "resources": {"requests": {"cpu": cpu}}}
    containers = [main | (container or {})]
    return {"metadata": {"labels": {"app": app}}, "spec": {"containers": containers, **spec}}


def pod(name, *, at=None, runtime=None, namespace=None, **options):
    spec = template(name, **options)["spec"]
    made = document("v1", "Pod", name, at=at, namespace=namespace, labels={"app": name}, spec=spec)
    if runtime is not None:
        made["metadata"].setdefault("annotations", {})["kubesim/runtime"] = str(runtime)
    return made


def deployment(name, replicas=1, *, at=None, namespace=None, **options):
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template(name, **options)}
    if replicas is not None:
        spec["replicas"] = replicas
    return document("apps/v1", "Deployment", name, at=at, namespace=namespace, spec=spec)


def stream(name, *, cpu="100m", at=None, pod_spec=None, **spec):
    spec["template"] = template(name, cpu=cpu, **(pod_spec or {}))
    return document("kubesim/v1", "PodStream", name, at=at, spec=spec)


def budget(app, *, at=None, **spec):
    spec["selector"] = {"matchLabels": {"app": app}}
    return document("policy/v1", "PodDisruptionBudget", app, at=at, spec=spec)


def scenario(*events, **spec):
    return document("kubesim/v1", "Scenario", "test", spec={"events": list(events), **spec})


def simulate(*documents, **options):
    return simulation.run(simulation.load(list(documents)), **options)


def summary(*documents, **options):
    return simulate(*documents, **options).summary().to_dict()


def names(objects):
    return [each["metadata"]["name"] for each in objects]


def terminating(pods):
    return [each for each in pods if "deletionTimestamp" in each["metadata"]]


def condition(obj, kind):
    return next(each for each in obj["status"]["conditions"] if each["type"] == kind)
