"""Nodes with the labels and names that each provider or installer gives them."""

from tests.support.inputs import node

ZONE = "topology.kubernetes.io/zone"
TYPE = "node.kubernetes.io/instance-type"
EBS_ZONE = "topology.ebs.csi.aws.com/zone"
ZONE_ID = "topology.k8s.aws/zone-id"


def _dumped(name, number, labels, zone=None, **spec):
    labels = {"kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux", **labels}
    if zone:
        labels["failure-domain.beta.kubernetes.io/zone"] = zone
    made = node(name, zone=zone, memory=f"{15_000_000 + 8 * (number % 3)}Ki", labels=labels, **spec)
    made["status"]["allocatable"]["ephemeral-storage"] = str(76_000_000_000 + number * 4096)
    made["status"]["images"] = [{"names": [f"cached:{number}"], "sizeBytes": 10**8}]
    return made


def eks(group, number, zone="a", **spec):
    labels = {
        "eks.amazonaws.com/nodegroup": group,
        "eks.amazonaws.com/nodegroup-image": f"ami-{number // 2}",
        "alpha.eksctl.io/instance-id": f"i-0{number}",
        TYPE: "m6i.xlarge",
        EBS_ZONE: f"eu-west-1{zone}",
        ZONE_ID: f"euw1-az{ord(zone) % 3}",
    }
    return _dumped(f"ip-10-0-{number}-7.ec2.internal", number, labels, f"eu-west-1{zone}", **spec)


def gke(group, number, zone="a", **spec):
    labels = {"cloud.google.com/gke-nodepool": group, "topology.gke.io/zone": f"us-east1-{zone}"}
    name = f"gke-shop-{group}-{zone * 8}-x{number}zq"
    return _dumped(name, number, labels, f"us-east1-{zone}", **spec)


def aks(group, number, zone="a", **spec):
    zone = f"westeurope-{'abc'.index(zone) + 1}"
    labels = {
        "agentpool": group,
        "kubernetes.azure.com/agentpool": group,
        "kubernetes.azure.com/node-image-version": f"AKSUbuntu-2025.0{number // 2}",
        "topology.disk.csi.azure.com/zone": zone,
    }
    return _dumped(f"aks-{group}-31415926-vmss00000{number}", number, labels, zone, **spec)


def k3s(role, number, zone=None, **spec):
    name = f"{role}-{number}"
    labels = {TYPE: "k3s", "k3s.io/hostname": name, "k3s.io/internal-ip": f"10.0.0.{number}"}
    return _dumped(name, number, labels | {f"node-role.kubernetes.io/{role}": "true"}, **spec)


def kubeadm(role, number, zone=None, **spec):
    name = f"host{number}"
    labels = {
        f"node-role.kubernetes.io/{role}": "",
        "openebs.io/nodename": name,
        "example.com/rack": f"r{number // 2}",
        "feature.node.kubernetes.io/kernel-version.minor": str(number // 2),
    }
    return _dumped(name, number, labels | ({"ingress": "yes"} if number == 1 else {}), **spec)
