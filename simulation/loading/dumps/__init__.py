"""What a dump of a live cluster needs before it can be simulated."""
