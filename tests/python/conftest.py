"""Runs the Python package's tests on each kind of device."""

import os

import pytest
from hypothesis import HealthCheck, settings
from quality_helpers import missing

import lockstep

settings.register_profile(
    "lockstep",
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("lockstep")


@pytest.fixture(scope="session", params=["cpu", "vulkan", "cuda"])
def device(request):
    if not any(d.name.startswith(request.param) and not d.problem for d in lockstep.devices()):
        if request.param == "vulkan":
            missing("no Vulkan device; install mesa-vulkan-drivers")
        pytest.skip(f"no usable {request.param} device")
    return lockstep.Device(request.param)


@pytest.fixture(scope="session", params=["host", "resident"])
def put(request, device):
    """Leaves an array in host memory, or puts it on the device."""
    if request.param == "host":
        return lambda array: array
    return lambda array: lockstep.asarray(array, device=device)


@pytest.fixture(autouse=True, scope="session")
def without_the_users_settings():
    for name in ("LOCKSTEP_DEVICE", "LOCKSTEP_MODEL_PATH"):
        os.environ.pop(name, None)
    os.environ["XDG_DATA_HOME"] = os.environ["XDG_CACHE_HOME"] = "/nonexistent"
