"""Builds a game as a shared library, as CMake's `lockstep_add_game` does, and caches it."""

from __future__ import annotations

import contextlib
import ctypes
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from lockstep._errors import as_text
from lockstep._game_source import GameSource

_DIALECT = Path(__file__).with_name("dialect")
_ENGINE = "apps/rollout/kernels"
_DIALECT_FILES = ("kernel/**/*.h", f"{_ENGINE}/*.h", "runtime/kernel_code.h")
_SYMBOL = "lockstep_compiled_game"
# Lockstep's oldest GPU. A driver compiles its PTX for any later one.
_PTX = "compute_75"

_HOW_TO_GET = {
    "c++": "install GCC or Clang ('apt install g++', 'conda install cxx-compiler', or on macOS "
    "'xcode-select --install'), or name one in $CXX",
    "glslc": "install it ('apt install glslc', 'conda install shaderc', 'brew install shaderc'), "
    "or leave Vulkan out with devices=['cpu']",
    "nvcc": "install the CUDA toolkit ('conda install cuda-nvcc'), "
    "or leave CUDA out with devices=['cpu']",
}


class CompileError(RuntimeError):
    """A game did not compile, or a compiler is missing."""


@dataclass(frozen=True)
class _Kernel:
    name: str
    file: str
    defines: str = ""
    args: str = "PlayArgs"


@dataclass(frozen=True)
class GameBuild:
    """All that decides a game's code. `backends` may hold "vulkan" and "cuda"."""

    source: GameSource
    passes: int
    checked: bool
    backends: tuple[str, ...]

    def load(self) -> int:
        """The address of its `GameCode`, in a library that stays loaded."""
        cached = _cache_folder() / f"{self._digest()}.so"
        with contextlib.suppress(OSError, ValueError):  # It is missing or damaged.
            return _code_in(cached)
        with tempfile.TemporaryDirectory(prefix="lockstep-game-") as work:
            library = self._build(Path(work))
            try:
                _store(library, cached)
                return _code_in(cached)
            except OSError:  # Without a cache, only the next call's speed suffers.
                return _code_in(library)

    def _digest(self) -> str:
        own = [path for pattern in _DIALECT_FILES for path in sorted(_DIALECT.glob(pattern))]
        parts = (
            [path.read_bytes() for path in (*own, Path(__file__))],
            self.source.files,
            (self.passes, self.checked, self.backends),
            (platform.machine(), platform.system(), platform.libc_ver()),
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

    def _kernels(self) -> list[_Kernel]:
        """For the queries, for whole turns unless it is checked, and then for each stage."""
        return [
            _Kernel("game_query", "query", args="QueryArgs"),
            *([] if self.checked else [_Kernel("game_fused", "fused", "#define GAME_FUSED\n")]),
            _Kernel("game_steering", "play"),
            *(
                _Kernel(f"game_pass_{n}", "play", f"#define GAME_PASS {n}\n")
                for n in range(self.passes)
            ),
        ]

    def _build(self, work: Path) -> Path:
        compiler = _find_tool("c++", os.environ.get("CXX") or "c++", "g++", "clang++")
        glslc = _find_tool("glslc", "glslc") if "vulkan" in self.backends else None
        nvcc = find_nvcc() if "cuda" in self.backends else None
        header = self.source.write_under(work).relative_to(work)
        mode = "#define GAME_CHECKED\n" if self.checked else ""
        rules = f"#define GAME_PASSES {self.passes}\n"
        rules += f'#include "{_ENGINE}/match.h"\n#include "{header}"\n'

        def run(target: str, command: list[str], sources: dict[str, str]) -> None:
            for name, text in sources.items():
                (work / name).write_bytes(os.fsencode(text))
            self._run(target, [*command, f"-I{_DIALECT}", *sources], work)

        def wrapped(adapter: str, suffix: str, first_line: str = "") -> dict[str, str]:
            return {
                f"{kernel.name}.{suffix}": first_line + _kernel_text(kernel, adapter, mode + rules)
                for kernel in self._kernels()
            }

        # Contraction would part the CPU's floats from a GPU's.
        flags = [*compiler, "-std=c++20", "-ffp-contract=off", "-fno-fast-math", "-fPIC"]
        # The probe comes first: it is the quickest way to the user's mistakes.
        run("the CPU", [*flags, "-O1", "-c"], {"probe.cpp": _probe_text(rules)})
        if glslc:
            options = ["--target-env=vulkan1.2", "-fshader-stage=compute", "-O0", "-c"]
            run("Vulkan", [*glslc, *options], wrapped("glsl", "glsl", "#version 460\n"))
        if nvcc:
            options = ["-std=c++17", "--fmad=false", f"-arch={_PTX}", f"-code={_PTX}", "-fatbin"]
            run("CUDA", [*nvcc, *options], wrapped("cuda", "cu"))
        sources = {"game.cpp": self._cpu_text(mode, rules, work)}
        run("the CPU", [*flags, "-O3", "-shared", "-o", "game.so", "probe.o"], sources)
        return work / "game.so"

    def _run(self, target: str, command: list[str], work: Path) -> None:
        result = subprocess.run(
            command,
            cwd=work,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if result.returncode != 0:
            # Every kernel repeats the same complaints.
            lines = dict.fromkeys(as_text(result.stdout).splitlines())
            raise CompileError(
                "\n".join([f"{self.source.header} does not compile for {target}:", *lines])
            )

    def _cpu_text(self, mode: str, rules: str, work: Path) -> str:
        kernels = self._kernels()
        stages = ", ".join(f"&{kernel.name}" for kernel in kernels if kernel.file == "play")
        probe, fused = ("nullptr", "nullptr") if self.checked else ("&game_probe", "&game_fused")
        return f"""{mode}{_on_cpu(rules)}namespace lockstep::kernels {{
            extern const CpuGameCode game_probe;
            {"".join(_embedded(kernel, work) for kernel in kernels)}
            constexpr const GameCode::PlayKernel* kStages[] = {{{stages}}};
            constexpr GameCode kGameCode = make_game_code({probe}, &game_query, {fused}, kStages);
            }}
            extern "C" const lockstep::GameCode {_SYMBOL} = lockstep::kernels::kGameCode;
            """


def find_nvcc() -> list[str]:
    toolkit = Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda")
    return _find_tool("nvcc", "nvcc", shlex.quote(str(toolkit / "bin/nvcc")))


def _find_tool(name: str, *commands: str) -> list[str]:
    for command in map(shlex.split, commands):
        if command and (found := shutil.which(command[0])):
            return [os.path.abspath(found), *command[1:]]
    what = "a C++ compiler" if name == "c++" else name
    raise CompileError(f"compiling a game needs {what}, and none was found; {_HOW_TO_GET[name]}")


def _on_cpu(rules: str) -> str:
    return f'#include "{_ENGINE}/cpu_adapter.h"\n{rules}#include "{_ENGINE}/play_on_cpu.h"\n'


def _probe_text(rules: str) -> str:
    definition = "extern const CpuGameCode game_probe = kCpuGameCode;"
    return f"#define GAME_CHECKED\n{_on_cpu(rules)}namespace lockstep::kernels {{ {definition} }}\n"


def _kernel_text(kernel: _Kernel, adapter: str, rules: str) -> str:
    return (
        f"{kernel.defines}#define RESIDENT_GROUPS 2\n#define KERNEL_ARGS {kernel.args}\n"
        f'#include "kernel/adapters/{adapter}.h"\n{rules}'
        f'#include "{_ENGINE}/{kernel.file}.kernel.h"\n#include "kernel/entry.h"\n'
        f"DIALECT_BEGIN\nKERNEL_ENTRY({kernel.name}, {kernel.args})\nDIALECT_END\n"
    )


def _embedded(kernel: _Kernel, work: Path) -> str:
    """The kernel's definition, with whichever of its images were built."""
    text, fields = "", {"spv": "nullptr, 0", "fatbin": "nullptr"}
    for kind in fields:
        if (image := work / f"{kernel.name}.{kind}").exists():
            array, data = f"{kernel.name}_{kind}", image.read_bytes()
            literal = "\\x" + data.hex(" ").replace(" ", "\\x")
            text += f'alignas(16) constexpr unsigned char {array}[] = "{literal}";\n'
            fields[kind] = f"{array}, {len(data)}" if kind == "spv" else array
    values = f'"{kernel.name}", {fields["spv"]}, {fields["fatbin"]}'
    return f"{text}constexpr runtime::Kernel<{kernel.args}> {kernel.name} = {{{{{values}}}}};\n"


def _cache_folder() -> Path:
    named = Path(os.environ.get("XDG_CACHE_HOME", ""))
    # The XDG specification ignores a relative path.
    root = named if named.is_absolute() else Path(os.path.abspath(os.path.expanduser("~/.cache")))
    return root / "lockstep" / "games"


def _store(library: Path, cached: Path) -> None:
    """It appears whole or not at all, since several processes may build it at once."""
    cached.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    cached.parent.mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cached.parent) as beside:
        os.replace(shutil.copy(library, beside), cached)


def _code_in(library: Path) -> int:
    return ctypes.addressof(ctypes.c_char.in_dll(ctypes.CDLL(str(library)), _SYMBOL))
