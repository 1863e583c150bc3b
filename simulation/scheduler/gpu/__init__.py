"""Schedulers that pack shared GPUs. docs/gpu.md defines them."""
