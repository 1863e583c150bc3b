"""Inputs with GPUs, and fragmentation worked out the long way."""

from tests.support.documents import document

GPU = "nvidia.com/gpu"
POLICIES = ["best-fit", "fgd", "gpu-pack"]


def gpu_pool(count=1, *, name="gpu", gpus=4, cpu=32, memory="128Gi", **spec):
    spec = {"count": count, "allocatable": {"cpu": cpu, "memory": memory, GPU: gpus}, **spec}
    return document("kubesim/v1", "NodePool", name, spec=spec)


def gpu_template(gpus, *, cpu=1, memory="1Gi", **spec):
    """`gpus` under 1 is a share of one."""
    resources = {"requests": {"cpu": cpu, "memory": memory}}
    annotations = {"kubesim/gpu-milli": str(round(gpus * 1000))} if 0 < gpus < 1 else {}
    if gpus >= 1:
        resources["limits"] = {GPU: gpus}
    containers = [{"name": "main", "image": "job:1", "resources": resources}]
    return {"metadata": {"annotations": annotations}, "spec": {"containers": containers, **spec}}


def gpu_pod(name, gpus, *, at=0, runtime=None, **options):
    template = gpu_template(gpus, **options)
    made = document("v1", "Pod", name, at=at, spec=template["spec"])
    made["metadata"]["annotations"] |= template["metadata"]["annotations"]
    if runtime is not None:
        made["metadata"]["annotations"]["kubesim/runtime"] = str(runtime)
    return made


def gpu_stream(name, gpus, count, *, timing=None, **options):
    spec = {"count": count, "template": gpu_template(gpus, **options), **(timing or {})}
    return document("kubesim/v1", "PodStream", name, spec=spec)


def unusable_milli(devices, free_cpu_milli, cpu_milli, gpu_milli):
    """The published definition, for one node and one class of pod."""
    each, wanted = min(gpu_milli, 1000), max(gpu_milli // 1000, 1)
    runs = cpu_milli <= free_cpu_milli and sum(left >= each for left in devices) >= wanted
    return sum(left for left in devices if not gpu_milli or not runs or left < each)
