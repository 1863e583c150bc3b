"""Comparisons, plans and headroom, made of ordinary runs."""
