"""Threads, processes and Ctrl-C. A hang here ends as a time-out, never as a slow pass."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from python_helpers import DUEL, assert_same, python_command, random_keys, run_python
from quality_helpers import missing

import lockstep

# Each child sorts on all its threads, and uses a table that it inherits or is sent.
POOL = """
    import functools, multiprocessing
    keys = np.random.default_rng(0).integers(0, 2**40, 500_000)
    table = lockstep.HashMap(device="cpu")
    table.insert(keys, 7)

    def check_pool(method):
        with multiprocessing.get_context(method).Pool(2) as pool:
            for result in pool.map(lockstep.sort, [keys] * 2):
                assert (result == np.sort(keys)).all()
            assert pool.apply(table.contains, [keys]).all()
            assert pool.apply(lockstep.rollout, [DUEL, 20]) == lockstep.rollout(DUEL, 20)

    def in_forked_child(work):
        if (child := os.fork()) == 0:
            os._exit(0 if work() else 1)
        assert os.waitpid(child, 0)[1] == 0
"""


def test_threads_share_a_device_and_a_table(device):
    table = lockstep.HashMap("uint32", "int64", device=device)
    keys = random_keys("uint32", 20_000, distinct=500)

    def work(seed):
        own = random_keys("int64", 20_000, seed=seed)
        assert_same(lockstep.sort(own, device=device), np.sort(own))
        table.insert_or_reduce(keys, reduce="count")
        assert table.contains(keys).all()
        return lockstep.rollout(DUEL, 2, device="cpu")

    with ThreadPoolExecutor(6) as threads:
        tallies = list(threads.map(work, range(12)))
    assert tallies == [lockstep.rollout(DUEL, 2)] * 12
    assert_same(table.entries().values, 12 * np.unique(keys, return_counts=True)[1])


def test_the_gil_is_released(tmp_path):
    # The call cannot end until this thread, which needs the GIL, has written the pipe.
    run_python(f"""
        from concurrent.futures import ThreadPoolExecutor
        os.mkfifo(pipe := {str(tmp_path / "pipe")!r})
        found = ThreadPoolExecutor().submit(lockstep.find, "a", lists=pipe)
        with open(pipe, "w") as paths:
            paths.write("/a\\n/b\\n")
        assert found.result() == ["/a"]""")


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_of_processes_after_work_in_the_parent(method):
    run_python(POOL + f"\n    lockstep.sort(keys)\n    check_pool({method!r})")


def test_a_forked_child_starts_workers_of_its_own_and_can_exit_normally():
    run_python(
        POOL
        + """
    device = lockstep.Device("cpu", threads=2)
    lockstep.sort(keys, device=device)
    if (child := os.fork()) == 0:
        before = len(os.listdir("/proc/self/task"))
        lockstep.sort(keys, device=device)
        sys.exit(0 if len(os.listdir("/proc/self/task")) > before else 1)
    assert os.waitpid(child, 0)[1] == 0"""
    )


def test_forks_while_other_threads_are_working():
    run_python(
        POOL
        + """
    import threading
    def churn():
        while True:
            table.insert_or_assign(keys, 7)
            lockstep.argsort(keys)
    threading.Thread(target=churn, daemon=True).start()
    threading.Thread(target=lockstep.rollout, args=[DUEL, 10**9], daemon=True).start()
    for _ in range(15):
        in_forked_child(lambda: (table.find(lockstep.sort(keys))[0] == 7).all())"""
    )


def test_a_forked_child_is_refused_its_parents_gpu():
    if not any(d.name.startswith("vulkan") and not d.problem for d in lockstep.devices()):
        missing("no Vulkan device; install mesa-vulkan-drivers")
    run_python(
        POOL
        + """
    resident = [lockstep.asarray(keys, device="vulkan")]
    def is_refused(work):
        try:
            work()
        except lockstep.DeviceError as error:
            return "'spawn'" in str(error)
    in_forked_child(
        lambda: is_refused(lambda: np.asarray(resident.pop()))
        and is_refused(lambda: lockstep.sort(keys, device="vulkan"))
        and lockstep.sort([2, 1]).tolist() == [1, 2]
    )
    assert (np.asarray(resident[0]) == keys).all()"""
    )


ENDLESS_WORK = {
    "rollout": "lockstep.rollout(DUEL, 10**12)",
    "quality": "lockstep.quality(FRAMES, FRAMES, features='psnr')",
    "raw video": "lockstep.quality('/dev/zero', '/dev/zero', features='psnr', raw_format=FORMAT)",
    "a blocked read": "lockstep.find('a', lists='/dev/stdin')",
    "sort": "while True: lockstep.argsort(np.arange(10**7) * 2654435761 % 10**7)",
}


@pytest.mark.parametrize("work", ENDLESS_WORK)
@pytest.mark.parametrize("is_caught", [True, False])
def test_ctrl_c_interrupts_long_work(work, is_caught):
    code = f"""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        FRAMES = np.broadcast_to(np.uint8(1), (10**9, 64, 64))
        FORMAT = lockstep.FrameFormat(640, 360)
        threading.Timer(0.3, print, ["working"], {{"flush": True}}).start()
        try:
            {ENDLESS_WORK[work]}
        except KeyboardInterrupt:
            if not {is_caught}:
                raise
            print(lockstep.sort([2, 1]))"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(python_command(code), text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "working\n"
            process.send_signal(signal.SIGINT)
            status = process.wait(timeout=120)
        finally:
            process.kill()
        assert status == (0 if is_caught else -signal.SIGINT), process.stderr.read()
        assert process.stdout.read() == ("[1 2]\n" if is_caught else "")


def test_an_interrupted_rollout_stops_playing():
    run_python("""
        import signal, threading
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            lockstep.rollout(DUEL, 10**12)
        except KeyboardInterrupt:
            for thread in set(threading.enumerate()) - {threading.main_thread()}:
                thread.join()""")


@pytest.mark.parametrize(
    "limit",
    [
        "resource.RLIMIT_NPROC, (1, 1)",
        "resource.RLIMIT_NPROC, (6, 6)",
        "resource.RLIMIT_AS, (in_use + 2**28,) * 2",
        "resource.RLIMIT_AS, (in_use + 2**30,) * 2",
    ],
)
def test_calls_go_on_when_threads_cannot_start(limit):
    run_python(f"""
        import resource
        keys = np.arange(2**23, dtype="u4") * np.uint32(2654435761)
        expected = np.sort(keys)
        device = lockstep.Device("cpu", threads=64)
        with open("/proc/self/statm") as pages:
            in_use = int(pages.read().split()[0]) * resource.getpagesize()
        if os.geteuid() == 0:  # The limit on processes does not bind root.
            os.setuid(61000 + os.getpid() % 1000)
        resource.setrlimit({limit})
        assert (lockstep.sort(keys, device=device) == expected).all()
    """)
