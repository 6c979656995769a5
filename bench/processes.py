"""Runs and times pipelines of whole processes."""

import hashlib
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

LOCKSTEP = str(Path(__file__).resolve().parents[1] / "build" / "bin" / "lockstep")
# The C locale is where the peers are fastest.
ENVIRONMENT = {**os.environ, "LC_ALL": "C", "LOCKSTEP_DEVICE": "cpu", "TERM": "xterm-256color"}
MIB = 2**20

Pipeline = list[list[str]]


def output_of(pipeline: Pipeline) -> bytes:
    processes: list[subprocess.Popen[bytes]] = []
    for command in pipeline:
        source = processes[-1].stdout if processes else None
        processes.append(
            subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE, env=ENVIRONMENT)
        )
        if source:
            source.close()
    printed = processes[-1].communicate()[0]
    for process in processes:
        if process.wait() != 0:
            sys.exit(f"{process.args!r} failed")
    return printed


def digest(pipeline: Pipeline, ordered: bool = True) -> str:
    printed = output_of(pipeline)
    if not ordered:
        printed = b"\n".join(sorted(line.rstrip(b"/") for line in printed.splitlines()))
    return hashlib.sha256(printed).hexdigest()


def seconds_of(pipeline: Pipeline) -> float:
    """Spawned directly, since `subprocess` would add a good part of a millisecond."""
    start = time.perf_counter()
    source, processes = os.open(os.devnull, os.O_RDONLY), []
    for command in pipeline:
        last = command is pipeline[-1]
        next_source, sink = (-1, os.open(os.devnull, os.O_WRONLY)) if last else os.pipe()
        actions = [(os.POSIX_SPAWN_DUP2, source, 0), (os.POSIX_SPAWN_DUP2, sink, 1)]
        processes.append(os.posix_spawnp(command[0], command, ENVIRONMENT, file_actions=actions))
        os.close(source)
        os.close(sink)
        source = next_source
    if any(os.waitpid(process, 0)[1] != 0 for process in processes):
        sys.exit(f"{pipeline} failed")
    return time.perf_counter() - start


def medians(pipelines: list[Pipeline], budget_seconds: float) -> list[float]:
    times: list[list[float]] = [[] for _ in pipelines]
    deadline = time.perf_counter() + budget_seconds
    while len(times[0]) < 3 or (len(times[0]) < 101 and time.perf_counter() < deadline):
        for pipeline, samples in zip(pipelines, times, strict=True):
            samples.append(seconds_of(pipeline))
    return [statistics.median(samples) for samples in times]
