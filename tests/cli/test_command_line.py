"""What every subcommand shares, and `lockstep devices`."""

import json
from pathlib import Path

import pytest


def test_devices_lists_each_kind_and_why_it_cannot_be_used(cpu, devices):
    assert {device["name"].split(":")[0] for device in devices} == {"cpu", "cuda", "vulkan"}
    assert all(device["usable"] != bool(device["reason"]) for device in devices)
    lines = cpu("devices").stdout.decode().splitlines()
    assert [line.split()[0] for line in lines] == [device["name"] for device in devices]


def test_devices_explains_a_missing_vulkan_driver(cpu):
    env = {**cpu.env, "VK_ICD_FILENAMES": "/missing.json", "LOCKSTEP_DEVICE": "vulkan"}
    env["VK_DRIVER_FILES"] = env["VK_ICD_FILENAMES"]
    vulkan = json.loads(cpu("devices", "--json", env=env).stdout)[-1]
    assert (vulkan["name"], vulkan["usable"]) == ("vulkan", False)
    assert "driver" in vulkan["reason"]


def test_a_portability_driver_is_listed(cpu, devices, tmp_path):
    """The loader hides a driver marked as MoltenVK is, unless a program asks for such drivers."""
    manifests = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if not manifests or not any(device["software"] for device in devices):
        pytest.skip("lavapipe is missing or hidden")
    manifest = json.loads(manifests[-1].read_text())
    manifest["file_format_version"] = "1.0.1"
    manifest["ICD"]["is_portability_driver"] = True
    (tmp_path / "icd.json").write_text(json.dumps(manifest))
    env = {**cpu.env, "VK_DRIVER_FILES": str(tmp_path / "icd.json")}
    vulkan = json.loads(cpu("devices", "--json", env=env).stdout)[-1]
    assert (vulkan["name"], vulkan["usable"]) == ("vulkan:0", True)
    assert "driver llvmpipe Mesa" in vulkan["description"]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], "a subcommand is needed"),
        (["fnd", "x"], "no subcommand 'fnd'"),
        (["devices", "--jsno"], "lockstep devices --help"),
        (["devices", "--threads", "-1"], "whole number"),
        (["devices", "--threads", "5000"], "limit of 1024"),
    ],
)
def test_a_mistake_gets_one_line(cpu, args, words):
    assert words in cpu.error(*args)


def test_help_and_version_go_to_standard_output(cpu):
    assert b"devices" in cpu("--help").stdout
    assert b"[OPTIONS] PATTERN...\n" in cpu("find", "--help").stdout
    assert b"--json" in cpu("devices", "--help").stdout
    assert cpu("--version").stdout.startswith(b"lockstep ")
