"""Live pods and nodes, and everything that acts on them."""
