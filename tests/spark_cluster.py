"""One Spark session for all tests: a driver and two executor processes, on loopback."""

import pytest

from bench.spark_session import environment, running, settings

__all__ = ["environment", "settings", "spark"]

shared = []


def settings_for_child(folder):
    """The environment in which a program starts a Spark of its own, on whichever master it names."""
    (folder / "spark-defaults.conf").write_text(
        "".join(f"{name} {value}\n" for name, value in settings(folder).items())
    )
    return environment(folder) | {"SPARK_CONF_DIR": str(folder)}


@pytest.fixture(scope="session")
def spark(request, tmp_path_factory):
    """Each file that imports it has a fixture of its own, so the session is shared through the module."""
    if not shared:
        manager = running(tmp_path_factory.mktemp("spark"))
        shared.append(manager.__enter__())
        request.config.add_cleanup(lambda: manager.__exit__(None, None, None))
    return shared[0]
