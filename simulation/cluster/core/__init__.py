"""The clock, the objects, pods and nodes, and the journal of what happens to them.

Nothing here imports the kubelet or a controller. Those subscribe to it.
"""
