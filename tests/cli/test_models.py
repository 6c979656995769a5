"""`lockstep models`. Every install names its source: a folder, or a server that the test starts."""

import functools
import http.server
import os
import shutil
import threading

import pytest
from quality_helpers import error, scores, shared_data, without_models, write_clip, write_model

V1 = "vmaf_v1.0.16_hfr_3d0h"


def states(cpu, env):
    lines = cpu("models", "list", env=env).stdout.decode().splitlines()
    return dict(line.split()[:2] for line in lines)


@pytest.fixture
def mirror(tmp_path):
    folder = tmp_path / "mirror"
    (folder / "vmaf_v1.0.16_hfr").mkdir(parents=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_installed_models_are_found(cpu, tmp_path):
    clip = write_clip(tmp_path / "a.y4m")
    env = without_models(cpu, tmp_path)
    model = ("-m", "version=vmaf_4k_v0.6.1")
    assert "'lockstep models install vmaf_4k_v0.6.1'" in error(cpu, clip, clip, *model, env=env)
    published = [file.stem for file in (shared_data() / "models").glob("*.json")]
    assert states(cpu, env) == dict.fromkeys(published, "missing")

    cpu("models", "install", "--from", shared_data() / "models", env=env)
    assert states(cpu, env) == dict.fromkeys(published, "installed")
    assert "vmaf" in scores(cpu, clip, clip, *model, env=env)[0]

    write_model(tmp_path / ".local/share/lockstep/models/vmaf_v0.6.1.json")
    assert states(cpu, env)["vmaf_v0.6.1"] == "altered"
    cpu("models", "install", "vmaf_v0.6.1", "--from", shared_data() / "models", env=env)
    assert states(cpu, env)["vmaf_v0.6.1"] == "installed"
    cpu("models", "install", "--from", tmp_path / "not needed", env=env)


@pytest.mark.parametrize("subfolder", ["vmaf_v1.0.16_hfr", "."])
def test_a_mirror_may_be_flat_or_laid_out_as_upstream(cpu, tmp_path, mirror, subfolder):
    folder, url = mirror
    original = shared_data() / "models" / f"{V1}.json"
    shutil.copy(original, folder / subfolder)
    env = cpu.env | {"no_proxy": "127.0.0.1"}
    install = ("models", "install", V1, "--from", url, "--to", tmp_path / "to")
    assert "404" in cpu.error(*install, "vmaf_v0.6.1", env=env)
    assert not (tmp_path / "to").exists()
    cpu(*install, env=env)
    assert os.listdir(tmp_path / "to") == [original.name]
    assert (tmp_path / "to" / original.name).read_bytes() == original.read_bytes()


def test_one_wrong_file_stops_the_whole_install(cpu, tmp_path):
    write_model(tmp_path / "from" / "vmaf_v0.6.1neg.json")
    shutil.copy(shared_data() / "models" / "vmaf_v0.6.1.json", tmp_path / "from")
    places = ("--from", tmp_path / "from", "--to", tmp_path / "to")
    line = cpu.error("models", "install", "vmaf_v0.6.1", "vmaf_v0.6.1neg", *places)
    assert "vmaf_v0.6.1neg.json has the wrong SHA-256" in line
    assert not (tmp_path / "to").exists()


def test_mistakes(cpu, tmp_path):
    source = ("--from", shared_data() / "models")
    assert "no model '../x'" in cpu.error("models", "install", "../x", *source, "--to", tmp_path)
    assert "cannot write /dev/null/x" in cpu.error("models", "install", *source, "--to=/dev/null/x")
    assert "lockstep models list" in cpu.error("models")
    assert "lockstep models list" in cpu.error("models", "remove")
