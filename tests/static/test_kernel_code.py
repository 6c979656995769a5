"""Checks the compiled form of every kernel, and shows that each check can fail."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

BUILD = json.loads(Path(os.environ["LOCKSTEP_KERNEL_MANIFEST"]).read_text())
ROOT = Path(__file__).parents[2]
INCLUDES = [f"-I{ROOT / 'src'}", f"-I{ROOT}"]

every_kernel = pytest.mark.parametrize("base", BUILD["kernels"], ids=lambda base: Path(base).name)
needs_cuda = pytest.mark.skipif(not BUILD["nvcc"], reason="this build has no CUDA back end")


def run(*command):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def spirv_faults(spirv):
    text = run("spirv-dis", "--raw-id", spirv)
    exact = set(re.findall(r"OpDecorate (%\d+) NoContraction", text))
    arithmetic = re.findall(r"(%\d+) = (OpFAdd|OpFSub|OpFMul|OpVectorTimesScalar|OpDot)\b", text)
    faults = [f"{op} may be contracted" for result, op in arithmetic if result not in exact]
    inexact = (
        r"\b(Fma|OpFDiv|OpFMod|OpFRem|Sqrt|InverseSqrt|Exp2?|Log2?|Pow|A?(?:Sin|Cos|Tan)|FMix)\b"
    )
    faults += [f"{op} is not portable" for op in re.findall(inexact, text)]
    return faults + re.findall(r"OpCapability (Float64|Int64Atomics)", text)


def reads_that_outlive_their_loop(spirv, folder):
    """lavapipe 22.3 zeroes such a value in the lanes that left the loop before the others.

    A variable that the loop carries from round to round is safe, and shows as a real phi.
    """
    run("spirv-opt", "-O", "--scalar-block-layout", spirv, "-o", folder / "inlined.spv")
    open_loops, read_in, faults = [], {}, []
    for line in run("spirv-dis", "--raw-id", folder / "inlined.spv").splitlines():
        result, op, rest = re.match(r"\s*(?:(%\d+) = )?(\S*)(.*)", line).groups()
        operands = re.findall(r"%\d+", rest)
        if op == "OpLoopMerge":
            open_loops.append(operands[0])
        elif op == "OpLabel" and result in open_loops:
            open_loops.remove(result)
        elif op != "OpPhi" or len(set(operands[1::2])) == 1:
            loops = {read_in[operand] for operand in operands if operand in read_in}
            if loops - set(open_loops):
                faults.append(op)
            elif open_loops and (op.startswith("OpAtomic") or op == "OpLoad" and "Aligned" in rest):
                read_in[result] = open_loops[-1]
            elif loops and result:
                read_in[result] = max(loops, key=open_loops.index)
    return faults


def metal_source(spirv):
    command = ["spirv-cross", "--msl", "--msl-version", "30000", spirv]
    return subprocess.run(command, capture_output=True, text=True).stdout


def plain_loads(ptx):
    """The adapter gives read-only loads `.nc` and writable ones `.ca`; any other went round it."""
    loads = re.findall(r"^\s*(?:@\S+\s+)?(ld\.\S+)", Path(ptx).read_text(), re.MULTILINE)
    allowed = ("ld.global.nc.", "ld.global.ca.", "ld.param.", "ld.shared.", "ld.const.")
    atomic = ("ld.relaxed.gpu.global.", "ld.volatile.shared.")
    return [load for load in loads if not load.startswith((*allowed, *atomic))]


def cuda_resources(ptx, architecture):
    """Bytes of local memory (spills among them) and of shared memory."""
    report = run(
        BUILD["nvcc"], f"-arch={architecture}", "-cubin", "-Xptxas=-v", ptx, "-o", os.devnull
    )
    local = re.findall(r"(\d+) bytes (?:stack frame|spill stores|spill loads)", report)
    assert local, report
    return sum(map(int, local)), sum(map(int, re.findall(r"(\d+) bytes smem", report)))


def radv_spills(spirv_files):
    """Compiles for a pretended AMD card, and gives each kernel's counts that are not zero."""
    manifests = list(Path("/usr/share/vulkan/icd.d").glob("radeon_icd*.json"))
    if not manifests:
        (pytest.fail if "CI" in os.environ else pytest.skip)("no RADV; install mesa-vulkan-drivers")
    driver = os.pathsep.join(map(str, manifests))
    settings = [f"VK_DRIVER_FILES={driver}", f"VK_ICD_FILENAMES={driver}"]
    settings += ["RADV_FORCE_FAMILY=navi21", "RADV_DEBUG=shaderstats,nocache"]
    output = run("env", *settings, BUILD["compile_kernels"], *spirv_files)
    device, *reports = re.split(r"^kernel ", output, flags=re.MULTILINE)
    assert "driver radv" in device
    spills = {}
    for spirv, report in zip(spirv_files, reports, strict=True):
        counts = re.findall(r"^(Spilled [SV]GPRs|Scratch size): (\d+)", report, re.MULTILINE)
        assert len(counts) == 3, report
        if found := {name: int(count) for name, count in counts if count != "0"}:
            spills[Path(spirv).stem] = found
    return spills


@every_kernel
def test_spirv_is_valid_and_exact(base):
    run("spirv-val", "--target-env", "vulkan1.2", "--scalar-block-layout", f"{base}.spv")
    assert spirv_faults(f"{base}.spv") == []


@every_kernel
def test_no_read_outlives_its_loop(base, tmp_path):
    assert reads_that_outlive_their_loop(f"{base}.spv", tmp_path) == []


@every_kernel
def test_translates_to_metal(base):
    assert "kernel void" in metal_source(f"{base}.spv")


def test_radv_compiles_every_kernel_without_spills():
    assert radv_spills([f"{base}.spv" for base in BUILD["kernels"]]) == {}


@needs_cuda
@every_kernel
@pytest.mark.skipif(BUILD["plain_loads"], reason="this build has LOCKSTEP_PLAIN_LOADS on")
def test_cuda_reads_read_only_pointers_through_the_read_only_cache(base):
    ptx = Path(f"{base}.ptx")
    assert plain_loads(ptx) == []
    assert f".entry {ptx.stem}_entry(" in ptx.read_text()
    assert not re.search(r"\bfma\.|\b(add|sub|mul)(\.ftz)?\.f32", ptx.read_text())


@needs_cuda
@every_kernel
def test_cuda_has_no_spills_and_fits_shared_memory(base):
    for architecture in ("sm_75", "sm_90"):
        local_bytes, shared_bytes = cuda_resources(f"{base}.ptx", architecture)
        assert local_bytes == 0
        assert shared_bytes <= 32 * 1024


@needs_cuda
@pytest.mark.skipif(BUILD["plain_loads"], reason="this build has LOCKSTEP_PLAIN_LOADS on")
@pytest.mark.parametrize(
    "name", ["ssim_windows_8", "ssim_windows_32", "adm_level_0_8", "ciede_8", "ciede_16"]
)
def test_quality_kernels_read_frames_through_the_read_only_cache(name, tmp_path):
    """And the switch for plain loads changes those loads, but none of the float arithmetic."""
    base = next(base for base in BUILD["kernels"] if base.endswith(f"/quality/{name}"))
    typed = Path(f"{base}.ptx").read_text()
    assert typed.count("ld.global.nc.") >= 2
    # Only the batch's status and grid size are read through a writable pointer.
    assert typed.count("ld.global.ca.") <= 2

    flags = ["-std=c++17", "--fmad=false", "-arch=compute_75", "-ptx", "-DLOCKSTEP_PLAIN_LOADS"]
    run(BUILD["nvcc"], *flags, *INCLUDES, f"{base}.cu", "-o", tmp_path / "plain.ptx")
    plain = (tmp_path / "plain.ptx").read_text()
    assert "ld.global.nc." not in plain
    assert {load.split(".")[1] for load in plain_loads(tmp_path / "plain.ptx")} == {"global"}
    arithmetic = r"\b(?:add|sub|mul|fma)\.\S*f32"
    assert set(re.findall(arithmetic, plain)) == set(re.findall(arithmetic, typed))


def compile_probe(folder, target, body, declarations=""):
    """Builds a kernel with this body as the real ones are built."""
    source = folder / ("probe.comp" if target == "glsl" else "probe.cu")
    source.write_text(
        ("#version 460\n" if target == "glsl" else "")
        + f"""#define KERNEL_ARGS ProbeArgs
        #include "kernel/adapters/{target}.h"
        #include "kernel/kernel.h"
        #include "tests/kernel/kernels/probe_args.h"
        DIALECT_BEGIN
        {declarations}
        FUNCTION void kernel_main(Launch launch, ProbeArgs args) {{ {body} }}
        DIALECT_END
        #include "kernel/entry.h"
        DIALECT_BEGIN KERNEL_ENTRY(probe, ProbeArgs) DIALECT_END
        """
    )
    output = folder / ("probe.spv" if target == "glsl" else "probe.ptx")
    if target == "glsl":
        run("glslc", "--target-env=vulkan1.2", *INCLUDES, source, "-o", output)
    else:
        run(
            BUILD["nvcc"], "-std=c++17", "-arch=compute_75", "-ptx", *INCLUDES, source, "-o", output
        )
    return output


@needs_cuda
def test_a_plain_struct_load_is_caught(tmp_path):
    typed = compile_probe(tmp_path, "cuda", "store(args.to, 0u, load(args.from, group_lane()));")
    assert plain_loads(typed) == []
    assert typed.read_text().count("ld.global.nc.") == 1
    plain = compile_probe(tmp_path, "cuda", "store(args.to, 0u, args.from.get()[group_lane()]);")
    assert len(plain_loads(plain)) == 1


@needs_cuda
def test_local_memory_is_caught(tmp_path):
    body = """u32 table[300];
        for (u32 i = 0u; i < 300u; ++i) table[i] = load(args.from, i);
        store(args.to, 0u, table[args.parameter]);"""
    assert cuda_resources(compile_probe(tmp_path, "cuda", body), "sm_90")[0] > 0


def test_a_spill_on_radv_is_caught(tmp_path):
    """300 values are live across the barrier, and a lane has at most 256 registers."""
    body = "".join(f"u32 v{i} = atomic_add(args.to, group_lane(), {i}u);" for i in range(300))
    body += "group_barrier();"
    body += "".join(f"atomic_max(args.to, group_lane(), v{i});" for i in range(300))
    assert "Spilled VGPRs" in radv_spills([compile_probe(tmp_path, "glsl", body)])["probe"]


@pytest.mark.parametrize(
    ("expression", "fault"),
    [("x * x", "OpFMul may be contracted"), ("fma(x, x, x)", "Fma is not portable")],
)
def test_inexact_float_arithmetic_is_caught(tmp_path, expression, fault):
    body = f"f32 x = f32(args.parameter); store(args.to, 0u, u32({expression}));"
    assert spirv_faults(compile_probe(tmp_path, "glsl", body)) == [fault]


def test_a_read_that_outlives_its_loop_is_caught(tmp_path):
    body = """u32 seen = 0u;
        for (u32 i = group_lane();; ++i) {
          seen = atomic_add(args.to, i, 1u);
          if (seen > 5u) break;
        }
        store(args.to, 0u, seen);"""
    spirv = compile_probe(tmp_path, "glsl", body)
    assert reads_that_outlive_their_loop(spirv, tmp_path) == ["OpStore"]


def test_what_metal_lacks_is_caught(tmp_path):
    doubles = "layout(buffer_reference, scalar) buffer Doubles { double value; };"
    spirv = compile_probe(tmp_path, "glsl", "Doubles(args.to.address).value = 1.0lf;", doubles)
    assert "kernel void" not in metal_source(spirv)
