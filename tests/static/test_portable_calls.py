"""What only Linux has stays in src/runtime/os, which has a fallback for other systems."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Linux's, or glibc's, and missing from macOS.
LINUX_ONLY = re.compile(
    r"""
      \b( accept4 | copy_file_range | dup3 | epoll_\w+ | eventfd | execvpe | fallocate | fdatasync
        | get_nprocs\w* | getauxval | getdents\w* | getrandom | gettid | inotify_\w+ | io_uring_\w+
        | malloc_trim | malloc_usable_size | memfd_create | mempcpy | memrchr | mremap | pipe2
        | posix_fadvise | posix_fallocate | ppoll | prctl | pthread_[gs]etaffinity_np | rawmemchr
        | readahead | renameat2 | sched_getcpu | sched_[gs]etaffinity | secure_getenv | signalfd
        | sigtimedwait | sigwaitinfo | statx | sync_file_range | syscall | sysinfo | timerfd_\w+
        | vmsplice )\s*\(
    | \b( __linux__ | __GLIBC__ | __APPLE__ | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | cpu_set_t | environ
        | F_[GS]ETPIPE_SZ | MADV_(NO)?HUGEPAGE | MADV_POPULATE\w+ | MADV_DONTFORK | MADV_WIPEONFORK
        | MAP_HUGETLB | MAP_POPULATE | O_DIRECT | O_NOATIME | O_PATH | O_TMPFILE | st_[acm]tim )\b
    | <( linux/\w+ | byteswap | endian | features | malloc | mntent
       | sys/(auxv | epoll | eventfd | inotify | prctl | sendfile | statfs | sysinfo | sysmacros)
       )\.h>
    | "/(proc|sys)/\w
    """,
    re.VERBOSE,
)


def linux_only_in(code):
    return [found[0] for found in LINUX_ONLY.finditer(re.sub(r"(?m)(^|\s)//.*", "", code))]


def test_the_product_asks_for_nothing_of_linux_outside_one_folder():
    files = [
        file
        for folder in ("cli", "include", "python", "src")
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".cpp", ".h") and file.parent != ROOT / "src/runtime/os"
    ]
    assert len(files) > 100
    found = {str(file.relative_to(ROOT)): linux_only_in(file.read_text()) for file in files}
    assert {name: words for name, words in found.items() if words} == {}


def test_the_fallback_needs_no_call_of_linux():
    assert len(linux_only_in((ROOT / "src/runtime/os/os_linux.cpp").read_text())) > 10
    # Each has its other spelling there, under `__APPLE__`.
    assert set(linux_only_in((ROOT / "src/runtime/os/os_posix.cpp").read_text())) == {
        "__APPLE__",
        "environ",
        "st_ctim",
        "st_mtim",
    }


@pytest.mark.parametrize(
    "code",
    ["pipe2(ends, 0);", "status.st_mtim", "#include <linux/fs.h>", 'open("/proc/self/maps")'],
)
def test_the_check_can_fail(code):
    assert linux_only_in(code)
    assert not linux_only_in(f"// {code}")
