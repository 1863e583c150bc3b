"""The engine's version, which every result carries."""

ENGINE_VERSION = "0.1.0"
