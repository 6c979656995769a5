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
    "lockstep": 'if [[ $1 == devices ]]; then echo "$DEVICES"; else echo "$XDG_CACHE_HOME: $*"; fi',
    "device_tests": "echo '[  PASSED  ] 170 tests.'; echo '[  SKIPPED ] 2 tests.'",
    "cuda_view_test": "true",
    "gpu_systems_bench": 'echo "| Work | $1 |"; echo "| Copy, GB/s | ${#1}000 |"',
    "gpu_sort_bench": """echo '| Sort u32 | 1048576 | atomic | 10.0 | CUB | 9.0 | 0.90x |'
        echo '| Sort u32 | 16777216 | atomic | 300.0 | CUB | 330.0 | 1.10x |'
        echo '| Top 10 | 16777216 | threshold | 40.0 | CUB | 800.0 | 20.00x |'
        echo '| Top 10 | 16777216 | threshold | 40.0 | a read | 30.0 | 0.75x |'""",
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
        env = {"PATH": str(folder / "bin"), "DEVICES": devices}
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
    assert table["16M, Sort u32: atomic over CUB"] == ["1.10x", "-"]
    assert table["16M, Top 10: threshold over a read"] == ["0.75x", "-"]
    assert result.stdout.splitlines()[-1].startswith("| PyTorch")


def test_each_gpu_is_tuned_into_a_scratch_folder(check_gpu):
    result, table = check_gpu()
    assert table["Tuning"] == ["passed"] * 2
    assert "a bundle/tune-cache: tune --device vulkan --seconds 30" in result.stdout


def test_pytorch_is_compared_where_it_is_installed(check_gpu):
    result, table = check_gpu(python3="echo '| Top 10 | 16777216 | torch.topk | 82.4 |'")
    assert result.returncode == 0
    assert table["16M, Top 10: threshold over PyTorch"] == ["2.06x", "-"]
    assert "16M, Sort u32: atomic over PyTorch" not in table


@pytest.mark.parametrize("programs", [{}, {"python3": "echo 'SKIPPED: no PyTorch'"}])
def test_a_missing_pytorch_is_reported_as_skipped(check_gpu, programs):
    result, table = check_gpu(**programs)
    assert (result.returncode, table["PyTorch"]) == (0, ["SKIPPED", "-"])


def test_a_failure_is_shown_and_the_rest_still_runs(check_gpu):
    result, table = check_gpu(device_tests="[[ $LOCKSTEP_TEST_DEVICE != cuda ]] || kill -SEGV $$")
    assert result.returncode == 2
    assert table["Tests"] == ["FAILED", "passed"]
    assert table["Results agree with CUB"] == ["passed", "-"]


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
