"""The websocket of a run: one tailer per run and web process, one cursor per viewer."""
