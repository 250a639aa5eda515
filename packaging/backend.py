"""The build backend that pip calls (PEP 517). It needs nothing installed, since scripts/env brings all the tools."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The user set these for installing Limno, and they must not steer the set-up of its tools.
NOT_PASSED_ON = {"PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON", "PIP_CONSTRAINT", "PIP_NO_DEPS", "LIMNO_BUILD"}
NOT_PASSED_ON |= {"PIP_NO_BINARY", "PIP_REQUIRE_HASHES", "PIP_BUILD_TRACKER"}


def _in_environment(*command: str) -> str:
    if sys.platform != "linux":
        sys.exit("error: Limno runs only on Linux")
    variables = {name: value for name, value in os.environ.items() if name not in NOT_PASSED_ON}
    # With no conda client, the set-up needs a python3, and this may be the only one.
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    done = subprocess.run([ROOT / "scripts" / "env", *command], cwd=ROOT, env=variables, stdout=subprocess.PIPE)
    if done.returncode != 0:
        sys.exit(f"{os.fsdecode(done.stdout)}error: `{' '.join(command)}` failed")
    return os.fsdecode(done.stdout)


def _make(folder: str, *arguments: str) -> str:
    return Path(_in_environment("python", "packaging/dist.py", str(Path(folder).resolve()), *arguments).strip()).name


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    if sys.version_info < (3, 10) or sys.implementation.name != "cpython":
        sys.exit("error: Limno needs CPython 3.10 or later")
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        sys.exit("error: Limno does not run in a free-threaded Python")
    # The same folder and flags as for `make`, so that the compiler's cache serves both.
    _in_environment("cmake", "--preset", "release", "--log-level=WARNING")
    return _make(wheel_directory, "wheel", "--python", f"3.{sys.version_info.minor}")


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    return _make(sdist_directory, "sdist")
