"""A running cluster: the `core`, the `kubelet` above it, and the `controllers` above both."""
