"""Runs: launching, executing, storing, reading and streaming them."""
