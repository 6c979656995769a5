"""scripts/check-gpu with stand-ins for its programs, since the paths for CUDA need a GPU.

scripts/check-portability runs the real bundle on lavapipe.
"""

import shutil
import subprocess
import time
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check-gpu"
BASH = shutil.which("bash")

GPUS = "cuda:0    usable    Big GPU, 80.0 GiB\nvulkan:0  usable    Big GPU, 80.0 GiB"
SOFTWARE = (
    "cuda      unusable  no driver\nvulkan:0  usable    llvmpipe, 2.0 GiB; software, so never"
)
PROGRAMS = {
    "lockstep": '[[ $1 != devices ]] || echo "$DEVICES"',
    "device_tests": "echo '[  PASSED  ] 170 tests.'; echo '[  SKIPPED ] 2 tests.'",
    "cuda_view_test": "true",
    "gpu_systems_bench": 'echo "| Work | $1 |"; echo "| Copy, GB/s | ${#1}000 |"',
    "gpu_sort_bench": """echo '| u32 | 1048576 | 9.00 | 8.00 | 10.00 | 0.90x |'
                         echo '| u32 | 16777216 | 33.00 | 20.00 | 30.00 | 1.10x |'""",
}


@pytest.fixture
def check_gpu(tmp_path):
    def run(*options, devices=GPUS, **programs):
        folder = tmp_path / "a bundle"
        (folder / "bin").mkdir(parents=True)
        shutil.copy(SCRIPT, folder)
        for name, code in {**PROGRAMS, **programs}.items():
            (folder / "bin" / name).write_text(f"#!{BASH}\n{code}\n")
            (folder / "bin" / name).chmod(0o755)
        env = {"PATH": "/nonexistent", "DEVICES": devices}
        command = [BASH, folder / "check-gpu", *options]
        result = subprocess.run(command, env=env, cwd="/", capture_output=True, text=True)
        assert "not found" not in result.stderr
        lines = result.stdout.partition("== Summary")[2].splitlines()
        rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
        return result, {row[0]: row[1:] for row in rows if row}

    return run


def test_the_table_comes_last_with_a_column_for_each_back_end(check_gpu):
    result, table = check_gpu()
    assert result.returncode == 0
    assert table["Tests"] == ["passed 170, skipped 2"] * 2
    assert table["Copy, GB/s"] == ["4000", "6000"]
    assert table["Sort over CUB, 16M u32"] == ["1.10x", "-"]
    assert result.stdout.splitlines()[-1].startswith("| Sort over CUB")


def test_a_failure_is_shown_and_the_rest_still_runs(check_gpu):
    result, table = check_gpu(device_tests="[[ $LOCKSTEP_TEST_DEVICE != cuda ]] || kill -SEGV $$")
    assert result.returncode == 2
    assert table["Tests"] == ["FAILED", "passed"]
    assert table["Sort agrees with CUB"] == ["passed", "-"]


def test_a_step_that_hangs_is_stopped_in_time(check_gpu):
    start = time.monotonic()
    hang = f"[[ $LOCKSTEP_TEST_DEVICE != cuda ]] || exec {shutil.which('sleep')} 600"
    result, table = check_gpu("--seconds", "12", device_tests=hang)
    assert time.monotonic() - start < 500
    assert result.returncode == 2
    assert table["Tests"][0] == "TIMED OUT"


def test_software_is_no_gpu(check_gpu):
    result, table = check_gpu(devices=SOFTWARE)
    assert (result.returncode, table) == (2, {})
    assert "no GPU" in result.stderr


def test_software_is_taken_on_request_and_cuda_is_reported_as_skipped(check_gpu):
    result, table = check_gpu("--software", devices=SOFTWARE)
    assert result.returncode == 0
    assert table["Self-test"] == ["-", "passed"]
    assert "cuda    SKIPPED  no driver" in result.stdout
