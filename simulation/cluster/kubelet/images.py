"""The registry, as the Scenario describes it, and each node's cache of images."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

from simulation.cluster.core import Cluster, LiveNode, NodePhase, Stage
from simulation.journal import RowKind
from simulation.model.nodes import Node, NodePool, nodes_among
from simulation.model.scenario import Image
from simulation.scheduler.state.images import with_tag


@lru_cache(maxsize=4096)
def canonical_name(image: str) -> str:
    """One name for `nginx`, `nginx:latest` and `docker.io/library/nginx:latest`."""
    return with_tag(image).removeprefix("docker.io/").removeprefix("library/")


class ImagePuller:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._clock = cluster.clock
        self._listed = {canonical_name(image.name): image for image in cluster.settings.images}
        self._unused = dict(self._listed)
        self._sizes = {
            canonical_name(name): size_bytes
            for node in nodes_among(cluster.foresight.objects(Node, NodePool))
            for name, size_bytes in node.images.items()
        }
        self._places: dict[str, int] = {}
        # The bits of the images whose arrival on a node is recorded or may be awaited.
        self.noticed = sum(map(self._bit, self._listed | self._sizes))

    def bits(self, names: Iterable[str]) -> int:
        """A set of images as one integer, which takes a node far less memory than their names."""
        return sum({self._bit(canonical_name(name)) for name in names})

    def has(self, node: LiveNode, name: str) -> bool:
        return node.kubelet.images & self._bit(canonical_name(name)) != 0

    def wait_for(self, node: LiveNode, name: str, arrived: Callable[[], None]) -> None:
        key = canonical_name(name)
        self.noticed |= self._bit(key)
        node.kubelet.image_waiters.setdefault(key, []).append(arrived)

    def find(self, name: str) -> Image:
        """The image that a pod names. Its size is the Scenario's, or that in a Node's status."""
        key = canonical_name(name)
        self._unused.pop(key, None)
        image = self._listed.get(key) or Image(name)
        return replace(image, name=name, size_bytes=image.size_bytes or self._sizes.get(key, 0))

    def warn_of_unused(self) -> None:
        if self._cluster.settings.headroom_of:
            return  # The run was cut short, perhaps before the image's turn.
        for image in self._unused.values():
            self._cluster.reports.warn(f"images lists {image.name}, which no pod on a node had")

    def pull(self, node: LiveNode, image: Image) -> int:
        """Say when the node will have the image. A node pulls one image at a time."""
        state = node.kubelet
        key, now_ms = canonical_name(image.name), self._clock.now_ms
        if not image.pull_ms or self.has(node, image.name):
            return now_ms
        if key not in state.pulls_end_ms:
            end_ms = max((now_ms, *state.pulls_end_ms.values())) + image.pull_ms
            state.pulls_end_ms[key] = end_ms
            self._clock.call_at(end_ms, Stage.KUBELET, self._end_pull, (node, image))
        return state.pulls_end_ms[key]

    def store(self, node: LiveNode, images: Iterable[Image]) -> None:
        state = node.kubelet
        for image in images:
            key = canonical_name(image.name)
            if state.images & (bit := self._bit(key)):
                continue
            state.images |= bit
            if image.size_bytes or key in self._listed:
                name = with_tag(image.name)
                value = self._cluster.journal.value(name)
                self._cluster.nodes.record(node, RowKind.NODE_IMAGE, value, image.size_bytes)
                if image.size_bytes:
                    self._cluster.dispatcher.add_image(node.name, name, image.size_bytes)
            for waiter in state.image_waiters.pop(key, ()):
                waiter()

    def _bit(self, key: str) -> int:
        return 1 << self._places.setdefault(key, len(self._places))

    def _end_pull(self, pull: tuple[LiveNode, Image]) -> None:
        """The image arrives even if the pod that asked for it has gone."""
        node, image = pull
        del node.kubelet.pulls_end_ms[canonical_name(image.name)]
        if node.phase is NodePhase.RUNNING and not node.failed:
            self.store(node, (image,))
