"""Times how soon a search sees what `lockstep index --watch` is following, and at what cost."""

import os
import random
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from processes import ENVIRONMENT, LOCKSTEP, medians, verdict

FILES = 20
TREE_FILES = 3000


def printed_by(*arguments: str | Path) -> str:
    command = [LOCKSTEP, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT).stdout


def seconds_until(index: Path, name: str, count: int) -> float:
    start = time.perf_counter()
    while printed_by("find", "-d", index, "-c", name) != f"{count}\n":
        if time.perf_counter() - start > 60:
            raise SystemExit(f"the watcher missed {name}")
        time.sleep(0.005)
    return time.perf_counter() - start


def cpu_seconds(process: int) -> float:
    tasks = Path(f"/proc/{process}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def time_watcher(process: int, root: Path, index: Path, generator: random.Random) -> None:
    while '"watched":true' not in printed_by("index", "-d", index, "--status", "--json"):
        os.kill(process, 0)
        time.sleep(0.2)
    time.sleep(1)
    names = [f"{generator.getrandbits(64):x}" for _ in range(FILES + 2)]
    size, cpu = index.stat().st_size, cpu_seconds(process)
    delays = []
    for name in names[:FILES]:
        (root / name).touch()
        delays.append(seconds_until(index, name, 1))
    print(
        f"\nA new file shows after {1e3 * statistics.median(delays):.0f} ms, for "
        f"{1e3 * (cpu_seconds(process) - cpu) / FILES:.2f} ms of CPU and "
        f"{(index.stat().st_size - size) / FILES:.0f} bytes"
    )

    search = [[LOCKSTEP, "find", "-d", str(index), names[0]]]
    (before,) = medians([search], 0.3)
    made, renamed = names[FILES:]
    for number in range(TREE_FILES):
        (root / made / str(number // 30)).mkdir(parents=True, exist_ok=True)
        (root / made / str(number // 30) / f"{number}.c").touch()
    delays.append(seconds_until(index, f"*/{made}/*.c", TREE_FILES))
    (after,) = medians([search], 0.3)
    print(
        f"A rare word takes {1e3 * before:.1f} ms, and {1e3 * after:.1f} with a journal of "
        f"{(index.stat().st_size - size) / 1024:.0f} KiB"
    )
    (root / made).rename(root / renamed)
    delays.append(seconds_until(index, f"*/{renamed}/*.c", TREE_FILES))
    shutil.rmtree(root / renamed)
    delays.append(seconds_until(index, renamed, 0))
    print(
        f"{TREE_FILES} files made, renamed and deleted show after "
        f"{', '.join(f'{1e3 * delay:.0f}' for delay in delays[FILES:])} ms; "
        f"target 1 s for all, {verdict(max(delays) < 1)}"
    )

    # By then a long journal has been folded in.
    time.sleep(25)
    cpu = cpu_seconds(process)
    time.sleep(3)
    print(f"CPU in 3 s at rest: {1e3 * (cpu_seconds(process) - cpu):.2f} ms")
