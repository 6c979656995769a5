"""Runs and times pipelines of whole processes."""

import hashlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

LOCKSTEP = str(Path(__file__).resolve().parents[1] / "build" / "bin" / "lockstep")
# The C locale is where the peers are fastest.
ENVIRONMENT = {**os.environ, "LC_ALL": "C", "LOCKSTEP_DEVICE": "cpu", "TERM": "xterm-256color"}
MIB = 2**20
# A peer this many times slower than another is timed only once.
HOPELESS = 1.5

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


_drained = memoryview(bytearray(MIB))


def drain(pipe: int) -> None:
    """Reads to the end. Output to /dev/null would cost nothing, and some tools then skip it."""
    while os.readv(pipe, [_drained]):
        pass


def seconds_of(pipeline: Pipeline) -> float:
    """Spawned directly, since `subprocess` would add a good part of a millisecond."""
    start = time.perf_counter()
    source, processes = os.open(os.devnull, os.O_RDONLY), []
    for command in pipeline:
        next_source, sink = os.pipe()
        actions = [(os.POSIX_SPAWN_DUP2, source, 0), (os.POSIX_SPAWN_DUP2, sink, 1)]
        processes.append(os.posix_spawnp(command[0], command, ENVIRONMENT, file_actions=actions))
        os.close(source)
        os.close(sink)
        source = next_source
    drain(source)
    os.close(source)
    if any(os.waitpid(process, 0)[1] != 0 for process in processes):
        sys.exit(f"{pipeline} failed")
    return time.perf_counter() - start


def seconds_and_mib(command: list[str]) -> tuple[float, float]:
    with tempfile.NamedTemporaryFile() as peak:
        seconds = seconds_of([["/usr/bin/time", "-f", "%M", "-o", peak.name, *command]])
        return seconds, int(peak.read()) * 1024 / MIB


def medians(pipelines: list[Pipeline], budget_seconds: float) -> list[float]:
    times: list[list[float]] = [[] for _ in pipelines]
    deadline = time.perf_counter() + budget_seconds
    while len(times[0]) < 3 or (len(times[0]) < 101 and time.perf_counter() < deadline):
        for pipeline, samples in zip(pipelines, times, strict=True):
            samples.append(seconds_of(pipeline))
    return [statistics.median(samples) for samples in times]


@dataclass
class Result:
    ours: float
    peers: list[float]
    agree: bool


def race(
    ours: Pipeline, peers: list[Pipeline], budget_seconds: float, ordered: bool = True
) -> Result:
    """Each contender's seconds, and whether Lockstep prints what the fastest peer does."""
    times = [seconds_of(peer) for peer in peers]
    agree = digest(ours, ordered) == digest(peers[times.index(min(times))], ordered)
    if not agree:
        print(f"RESULTS DIFFER: {ours}")
    close = [i for i, seconds in enumerate(times) if seconds < HOPELESS * min(times)]
    our_time, *close_times = medians([ours, *(peers[i] for i in close)], budget_seconds)
    for i, seconds in zip(close, close_times, strict=True):
        times[i] = seconds
    return Result(our_time, times, agree)


def verdict(is_met: bool) -> str:
    return "met" if is_met else "missed"
