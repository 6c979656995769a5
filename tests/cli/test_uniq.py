import os
import random
import select
import subprocess

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def test_prints_what_awk_prints(lockstep, tmp_path):
    generator = random.Random(1)
    files = [tmp_path / "a", tmp_path / "b"]
    for file, lines in zip(files, (100_000, 500), strict=True):
        words = [b"%d%s" % (generator.randrange(40_000), b"\r" * (i % 2)) for i in range(lines)]
        file.write_bytes(b"\xef\xbb\xbf" + b"\n".join([*words, b"", b"", b"\xff"]))
    awk = subprocess.check_output(["awk", "!seen[$0]++", *files], env={**os.environ, "LC_ALL": "C"})
    assert lockstep("uniq", *files).stdout == awk
    assert lockstep("uniq", "-", files[1], stdin=files[0].read_bytes()).stdout == awk


def test_the_hash_seed_changes_no_result(lockstep):
    numbers = [i * i % 1009 for i in range(3000)]
    text = b"".join(b"%d\n" % number for number in numbers)
    expected = b"".join(b"%d\n" % number for number in dict.fromkeys(numbers))
    for seed in ("", "0", str(2**64 - 1)):
        env = {**lockstep.env, "LOCKSTEP_HASH_SEED": seed}
        assert lockstep("uniq", stdin=text, env=env).stdout == expected


def test_a_bad_hash_seed_is_named(cpu):
    for seed in ("-1", "12x", str(2**64)):
        env = {**cpu.env, "LOCKSTEP_HASH_SEED": seed}
        assert f"LOCKSTEP_HASH_SEED is '{seed}'" in cpu.error("uniq", stdin=b"a\n", env=env)


def test_counts_and_nul_separators(lockstep):
    assert (
        lockstep("uniq", "-c", stdin=b"b\na\nb\n\nb").stdout == b"      3 b\n      1 a\n      1 \n"
    )
    assert lockstep("uniq", "-z", stdin=b"a\nb\0a\0a\nb").stdout == b"a\nb\0a\0"
    assert lockstep("uniq", "-cz", stdin=b"a\0a").stdout == b"      2 a\0"
    assert lockstep("uniq", "-c").stdout == b""


def test_starts_at_the_position_of_standard_input(cpu, tmp_path):
    text = tmp_path / "text"
    text.write_bytes(b"header\n" + b"row\n" * 200_000)
    with text.open("rb", buffering=0) as file:
        file.read(7)
        assert subprocess.check_output(cpu.command("uniq"), stdin=file, env=cpu.env) == b"row\n"


def test_answers_each_line_as_it_arrives(lockstep):
    with subprocess.Popen(lockstep.command("uniq"), env=lockstep.env, bufsize=0, **PIPES) as uniq:
        for sent, answer in [(b"a\n", b"a\n"), (b"a\nb\nc", b"b\n")]:
            uniq.stdin.write(sent)
            assert select.select([uniq.stdout], [], [], 120)[0]
            assert uniq.stdout.read(100) == answer
        assert uniq.communicate() == (b"c\n", b"")


def test_memory_follows_the_distinct_lines_past_4_gib(cpu):
    block = b"".join(b"%04000d\n" % i for i in range(1000))
    with subprocess.Popen(cpu.command("uniq", "-c"), env=cpu.env, **PIPES) as uniq:

        def peak_kib_after(blocks):
            uniq.stdin.writelines([block] * blocks)
            with open(f"/proc/{uniq.pid}/status") as status:
                return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))

        early, late = peak_kib_after(100), peak_kib_after(1000)
        counts = [line.split()[0] for line in uniq.communicate()[0].splitlines()]
    assert counts == [b"1100"] * 1000
    assert late < early + 32 * 1024


def test_a_closed_pipe_ends_quietly(cpu, tmp_path):
    text = tmp_path / "text"
    text.write_bytes(b"".join(b"%d\n" % i for i in range(500_000)))
    with subprocess.Popen(cpu.command("uniq", text), env=cpu.env, **PIPES) as uniq:
        assert uniq.stdout.readline() == b"0\n"
        uniq.stdout.close()
        assert (uniq.stderr.read(), uniq.wait()) == (b"", 0)


def test_a_full_disk_is_an_error(cpu):
    with open("/dev/full", "wb") as full:
        result = subprocess.run(
            cpu.command("uniq"), input=b"a\n", stdout=full, stderr=subprocess.PIPE, env=cpu.env
        )
    assert result.returncode == 2
    assert b"standard output: No space left" in result.stderr


def test_a_terminal_gets_control_characters_escaped(cpu, tmp_path):
    text = tmp_path / "text"
    text.write_bytes(b"a\tb\x1b[2J\r\n")
    assert cpu.on_terminal("uniq", text) == b"a\tb\\x1B[2J\\r\n"
