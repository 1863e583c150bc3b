"""Prefers nodes that already have a pod's images. An image counts more if many nodes have it."""

import numpy as np

from simulation.model.pods import Pod
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints, Rows
from simulation.scheduler.interfaces import MAX_SCORE
from simulation.scheduler.state.images import ImageState, with_tag
from simulation.scheduler.state.topology import Topology
from simulation.scheduler.steps import FixedScore, FrameworkPlugin, ScoreStep

_LEAST_BYTES = 23 * 2**20
_MOST_BYTES_PER_CONTAINER = 1000 * 2**20


class ImageLocality(FrameworkPlugin):
    points = ("score",)

    def premises(self, shape: PodShape) -> object:
        return [with_tag(image) in self.cache.images.by_name for image in shape.images]

    def score_step(self, shape: PodShape) -> ScoreStep:
        known = self.cache.images.by_name
        present = [known[name] for name in map(with_tag, shape.images) if name in known]
        topology = self.cache.topology
        if present:
            return _ImageScore(topology, present, len(shape.images))
        return topology.remember("no images", lambda: FixedScore(np.zeros(topology.size, np.int64)))


class _ImageScore(ScoreStep):
    def __init__(self, topology: Topology, images: list[ImageState], containers: int) -> None:
        self._topology = topology
        self._images = images
        self._most_bytes = _MOST_BYTES_PER_CONTAINER * containers

    def scores(self, pod: Pod, rows: Rows) -> Ints:
        total = np.zeros(len(rows), np.int64)
        for image in self._images:
            scaled_bytes = int(image.size_bytes * (len(image.nodes) / self._topology.size))
            total += image.where(self._topology)[rows] * min(scaled_bytes, self._most_bytes)
        above = np.minimum(np.maximum(total, _LEAST_BYTES), self._most_bytes) - _LEAST_BYTES
        scores: Ints = MAX_SCORE * above // (self._most_bytes - _LEAST_BYTES)
        return scores
