"""Bounds on what one input may ask for."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Limits:
    input_bytes: int = 512 * 1024 * 1024
    nesting_depth: int = 100
    alias_nodes: int = 1_000_000
    nodes: int = 100_000
    pods: int = 10_000_000
