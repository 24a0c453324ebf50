"""Make the root wheel depend on the sibling folders when it is built from a checkout.

pip does not read [tool.uv.sources], and would ask a registry for names that are not ours there.
An sdist has no siblings, so the wheel built from it keeps the plain version pins.
"""

import tomllib
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LocalSiblings(BuildHookInterface):
    def initialize(self, version, build_data):
        root = Path(self.root)
        projects = [*root.glob("core/pyproject.toml"), *root.glob("plugins/*/pyproject.toml")]
        if projects:
            # Replaced, not added to: one bare name is enough to send pip to the registry.
            self.metadata.core.dependencies.clear()
        for project in sorted(projects):
            name = tomllib.loads(project.read_text("utf-8"))["project"]["name"]
            build_data["dependencies"].append(f"{name} @ {project.parent.as_uri()}")
