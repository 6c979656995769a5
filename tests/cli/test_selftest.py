"""`lockstep selftest`. tests/cli/selftest_test.cpp hands it each kind of faulty device."""

import os
import re
import subprocess

import pytest


def cells_of(report):
    """The titles of the table's columns, and all its cells."""
    table = re.search(r"^Check .*?\n\n", report, re.MULTILINE | re.DOTALL)[0].strip()
    titles, *rows = (re.split(r"  +", line)[1:] for line in table.splitlines())
    assert len(rows) > 20
    assert all(len(row) == len(titles) for row in rows)
    return titles, {cell for row in rows for cell in row}


def test_it_passes_on_every_device_and_leaves_nothing_behind(cpu, devices, tmp_path):
    private = tmp_path / "my secret=folder"
    private.mkdir()
    env = {**cpu.env, "LOCKSTEP_DEVICE": "", "TMPDIR": str(private), "HOME": str(private)}
    report = cpu("selftest", "--threads", "2", env=env, cwd=private).stdout.decode()

    gpus = [device["name"] for device in devices if device["usable"]][1:]
    assert cells_of(report) == (["cpu x2", "cpu x1", *gpus], {"ok"})
    assert report.startswith(f"Lockstep {cpu('--version').stdout.split()[1].decode()} self-test\n")
    assert re.search(r"^Build +\w+ [\d.]+, .*Highway \d.*oneTBB \d.*CUDA", report, re.MULTILINE)
    assert all(device["reason"] in report and device["description"] in report for device in devices)
    assert "Passed" in report.splitlines()[-1]
    assert "secret" not in report
    assert not list(private.iterdir())


@pytest.mark.parametrize("level", ["baseline", "sse4"])
def test_narrower_vectors_give_the_known_answers(cpu, level):
    env = {**cpu.env, "LOCKSTEP_SIMD": level, "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-AVX2,-FMA4"}
    report = cpu("selftest", "--threads", "1", env=env).stdout.decode()
    assert cells_of(report) == (["cpu x1", "cpu x3"], {"ok"})


def test_a_machine_that_rounds_wrongly_fails(cpu, tmp_path):
    source, library = tmp_path / "round_up.cpp", tmp_path / "round_up.so"
    source.write_text("#include <cfenv>\nstatic int failed = std::fesetround(FE_UPWARD);\n")
    subprocess.run(["c++", "-shared", "-fPIC", source, "-o", library], check=True)
    env = {**cpu.env, "LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    result = cpu("selftest", env=env, status=2)
    report = result.stdout.decode()
    assert re.search(r"^sort +ok +ok$", report, re.MULTILINE)
    assert re.search(r"^quality: SSIM, MS-SSIM +FAILED +FAILED$", report, re.MULTILINE)
    assert re.search(r"SSIM: its digest is 0x\w{16}, but the known one is 0x\w{16}", report)
    assert result.stderr.startswith(b"lockstep: the self-test failed;")


def test_a_missing_temporary_folder_is_explained_but_not_named(cpu):
    report = cpu("selftest", env={**cpu.env, "TMPDIR": "/nonexistent/secret"}, status=2).stdout
    assert b"set TMPDIR" in report
    assert b"secret" not in report


def test_a_named_device_that_cannot_open_is_an_error(cpu):
    env = {**cpu.env, "VK_ICD_FILENAMES": os.devnull, "VK_DRIVER_FILES": os.devnull}
    assert "cannot use vulkan" in cpu.error("selftest", "--device", "vulkan", env=env)
