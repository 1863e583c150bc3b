"""Puts the dashboard and the examples into a wheel."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))

import dashboard_build


class DashboardHook(BuildHookInterface[Any]):
    def dependencies(self) -> list[str]:
        return [] if dashboard_build.has_node() else [dashboard_build.NODE_WHEEL]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        dashboard_build.build()
        if version != "editable":
            build_data["force_include"]["examples"] = "kubesimweb/bundled_examples"
