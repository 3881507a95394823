"""Has make build the library and the command, and puts them in the Python package."""

import os
import subprocess
import sysconfig
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("asr cannot be installed as editable; leave out -e")
        self.stage = tempfile.TemporaryDirectory()
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        make = ["make", "-s", jobs, "stage-python", f"STAGE={self.stage.name}"]
        if subprocess.run(make, cwd=self.root, check=False).returncode:
            raise SystemExit("asr could not be built; the lines above say why")
        build_data["force_include"][self.stage.name] = "asr"
        build_data["pure_python"] = False
        # It goes through ctypes, so one wheel serves every version of Python.
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.stage.cleanup()
