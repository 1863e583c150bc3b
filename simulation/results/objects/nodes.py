"""A node as the API server would show it."""

from simulation.journal import RowKind
from simulation.model.objects import Json
from simulation.results.index import Index
from simulation.results.index.amounts import in_index_units, quantities
from simulation.results.objects.common import condition, metadata, omit_empty, uid

_UNKNOWN = ("Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")
_READY = {
    RowKind.NODE_BOOTING: ("False", "KubeletNotReady", "the node is booting"),
    RowKind.NODE_READY: ("True", "KubeletReady", "kubelet is posting ready status"),
    RowKind.NODE_NOT_READY: ("False", "KubeletNotReady", "kubelet is not ready"),
    RowKind.NODE_UNREACHABLE: _UNKNOWN,
}
_MEMORY = {
    False: ("False", "KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
    True: ("True", "KubeletHasInsufficientMemory", "kubelet has insufficient memory available"),
}
_DISK = ("False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure")
_PIDS = ("False", "KubeletHasSufficientPID", "kubelet has sufficient PID available")


class NodeLife:
    """One node's rows, played through up to `stop`."""

    def __init__(self, index: Index, node: int, stop: int) -> None:
        journal = index.journal
        rows = index.nodes.own_rows.of(node)
        rows = rows[rows < stop]
        self.added_ms = self.health_ms = self.pressure_ms = int(journal.at[rows[0]])
        self.health = RowKind.NODE_READY
        self.pressure = self.removed = False
        self.pulled: dict[str, int] = {}
        columns = (journal.kind, journal.at, journal.a, journal.b)
        for kind, at_ms, a, b in zip(*(column[rows].tolist() for column in columns), strict=True):
            if kind == RowKind.NODE_PUT:
                self.value: Json = journal.values[a]
            elif kind == RowKind.NODE_IMAGE:
                self.pulled[journal.values[a]] = b
            elif kind == RowKind.NODE_MEMORY_PRESSURE:
                self.pressure, self.pressure_ms = a == 1, at_ms
            elif kind == RowKind.NODE_REMOVED:
                self.removed = True
            elif kind in _READY and kind != self.health:
                self.health, self.health_ms = kind, at_ms

    @property
    def ready(self) -> str:
        return _READY[self.health][0]

    @property
    def images(self) -> dict[str, int]:
        recorded = (self.value["manifest"].get("status") or {}).get("images") or ()
        sizes = {
            name: each.get("sizeBytes") or 0
            for each in recorded
            for name in each.get("names") or ()
        }
        return sizes | self.pulled


def node_object(index: Index, node: int, stop: int) -> Json:
    life, stamp = NodeLife(index, node, stop), index.journal.timestamp
    manifest = life.value["manifest"]
    recorded = manifest.get("status") or {}
    allocatable = quantities(in_index_units(life.value["allocatable"]))
    conditions = [
        ("MemoryPressure", life.pressure_ms, _MEMORY[life.pressure]),
        ("DiskPressure", life.added_ms, _DISK),
        ("PIDPressure", life.added_ms, _PIDS),
        ("Ready", life.health_ms, _READY[life.health]),
    ]
    if life.health == RowKind.NODE_UNREACHABLE:
        conditions = [(name, life.health_ms, _UNKNOWN) for name, _, _ in conditions]
    phase = "Pending" if life.health == RowKind.NODE_BOOTING else "Running"
    images = [{"names": [name], "sizeBytes": size} for name, size in life.pulled.items()]
    key = f"node/{index.nodes.names[node]}"
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": metadata(manifest["metadata"], uid(key), stamp(life.added_ms)),
        "spec": omit_empty(**(manifest.get("spec") or {})),
        "status": {
            **recorded,
            "capacity": recorded.get("capacity") or allocatable,
            "allocatable": recorded.get("allocatable") or allocatable,
            "phase": "Terminated" if life.removed else phase,
            "conditions": [
                condition(name, status, stamp(at_ms), reason, message)
                for name, at_ms, (status, reason, message) in conditions
            ],
            **omit_empty(images=[*(recorded.get("images") or ()), *images]),
        },
    }
