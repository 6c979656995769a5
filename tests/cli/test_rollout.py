import csv
import io
import json
import math
import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples/rollout"
DATA = Path(__file__).parents[1] / "data"
DUEL = str(EXAMPLES / "duel.json")
SHORT = ("--set", "game.turn_limit=20")


def read_example(name):
    return json.loads(re.sub(r"^\s*//.*", "", (EXAMPLES / name).read_text(), flags=re.MULTILINE))


@pytest.fixture
def duel():
    """The duel with its rules inside, to be changed."""
    return {**read_example("duel.json"), "rules": read_example("rules.json")}


def tally(lockstep, scenario, *args):
    if isinstance(scenario, dict):
        result = lockstep("rollout", "-", "--json", *args, stdin=json.dumps(scenario).encode())
    else:
        result = lockstep("rollout", scenario, "--json", *args)
    return json.loads(result.stdout)


def test_every_device_prints_the_same_in_one_submit_of_play(lockstep, cpu):
    args = ("rollout", DUEL, "--games", "9", "--seed", "4", "--set", "game.turn_limit=60")
    assert lockstep(*args).stdout == cpu(*args, "--threads", "1").stdout
    assert lockstep(*args).stdout != cpu(*args[:5], "5", *args[6:]).stdout
    stats = lockstep.stats(*args)
    assert (stats["dispatches"] > 0) == (lockstep.device != "cpu")
    assert stats["submits"] <= 4


def test_whole_duels_take_few_dispatches(lockstep):
    stats = lockstep.stats("rollout", DUEL, "--games", "8")
    assert stats["dispatches"] <= 50
    assert stats.get("variants", {}) == ({} if lockstep.device == "cpu" else {"rollout": "fused"})


def test_ranges_add_up_and_intervals_are_wilsons(cpu):
    whole = tally(cpu, DUEL, "--games", "601")
    parts = [
        tally(cpu, DUEL, "--games", "77"),
        tally(cpu, DUEL, "--first-game", "77", "--games", "524"),
    ]
    assert whole["turns"]["total"] == sum(part["turns"]["total"] for part in parts)
    assert sum(whole["endings"].values()) == sum(whole["games_by_length"].values()) == 601
    for i, faction in enumerate(whole["factions"]):
        assert faction["wins"] == sum(part["factions"][i]["wins"] for part in parts)
        for end in faction["interval"]:
            deviation = math.sqrt(end * (1 - end) / 601)
            assert abs(faction["wins"] / 601 - end) / deviation == pytest.approx(1.959964)


@pytest.mark.parametrize(("name", "games"), [("duel.json", "200"), ("four_kingdoms.json", "40")])
def test_the_examples_have_both_endings_and_no_hopeless_faction(cpu, name, games):
    result = tally(cpu, str(EXAMPLES / name), "--games", games)
    assert result["endings"]["domination"] > 0
    assert result["endings"]["score"] > 0
    assert all(faction["wins"] > 0 for faction in result["factions"])


def test_a_mirror_match_is_even(cpu, duel):
    duel["players"] = ["horde", "horde"]
    duel["map"]["starts"][0] = [2, 0]  # Rotation evens out a poor start.
    result = tally(cpu, duel, "--games", "1000")
    assert [faction["name"] for faction in result["factions"]] == ["horde", "horde#2"]
    assert all(f["interval"][0] < 0.5 < f["interval"][1] for f in result["factions"])


def test_a_sweep_plays_the_same_games_and_a_stronger_unit_wins_more(cpu, tmp_path):
    output = tmp_path / "sweep.csv"
    cpu("rollout", DUEL, "--games", "500", "--sweep", "units.archer.attack=3:15:6", "-o", output)
    rows = [row for row in csv.DictReader(output.open()) if row["faction"] == "crown"]
    assert [row["units.archer.attack"] for row in rows] == ["3", "9", "15"]
    assert float(rows[0]["high"]) < float(rows[2]["low"])
    assert int(rows[1]["wins"]) == tally(cpu, DUEL, "--games", "500")["factions"][0]["wins"]


def test_advice_finds_the_winning_stance(lockstep, cpu, tmp_path):
    state = json.loads(cpu("rollout", DUEL, "--save", "0", "--turn", "10").stdout)
    state["players"][1]["technologies"] = 9
    state["units"] = [{"seat": 0, "type": "mammoth", "at": [15, 8]}] * 12
    state["players"][0]["gold"] = 1000
    (tmp_path / "state.json").write_text(json.dumps(state))
    args = ("rollout", DUEL, *SHORT, "--advise", tmp_path / "state.json", "--player", "crown")
    [advice] = json.loads(lockstep(*args, "--rollouts", "24", "--json").stdout)
    assert (advice["player"], advice["turn"]) == ("crown", 10)
    assert advice["options"][0]["stance"] == "attack"
    assert advice["options"][0]["win_rate"] > advice["options"][1]["win_rate"]
    assert cpu(*args, "--rollouts", "24").stdout.splitlines()[2].startswith(b"attack")


def test_a_state_of_version_1_still_opens(cpu):
    scenario = DATA / "rollout-scenario.json"
    result = cpu("rollout", scenario, "--advise", DATA / "rollout-state-1.json", "--rollouts", "8")
    assert re.findall(rb"(\w+), after turn (\d+)", result.stdout) == [
        (b"horde", b"50"),
        (b"crown", b"50"),
    ]


def test_a_replay_holds_every_turn_and_names_stay_text(cpu, duel, tmp_path):
    name = '=1+1</script><b>,"\x1b[2J'
    duel["rules"]["factions"][name] = duel["rules"]["factions"]["crown"]
    duel["players"][0] = name
    scenario = tmp_path / "scenario.json"
    scenario.write_text(json.dumps(duel))

    page = cpu("rollout", scenario, "--replay", "6").stdout.decode()
    assert page.count("</script>") == 2
    assert not re.search(r"https?:|src=|innerHTML", page)
    game = json.loads(re.search(r'id="data">(.*?)</script>', page, re.DOTALL)[1])
    result = tally(cpu, scenario, "--first-game", "6", "--games", "1")
    assert len(game["turns"]) == result["turns"]["total"] + 1
    assert [f["name"] for f in result["factions"] if f["wins"]] == [game["players"][game["winner"]]]
    assert game["players"][0] == name

    assert b"\x1b" not in cpu("rollout", scenario, "--games", "1").stdout
    table = cpu("rollout", scenario, "--games", "1", "--sweep", "combat.flank=1:1").stdout.decode()
    assert list(csv.reader(io.StringIO(table)))[1][1].startswith("'=1+1</script><b>,\"")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_editors_save_them(cpu, duel, encoding):
    duel["rules"]["game"]["max_units"] = 32.0
    text = "/* Größe */ " + json.dumps(duel, indent=1).replace("\n", " // a remark\r\n")
    data = (("\ufeff" if encoding.endswith("be") else "") + text).encode(encoding)
    expected = cpu("rollout", DUEL, "--games", "4").stdout
    assert cpu("rollout", "-", "--games", "4", stdin=data).stdout == expected


def test_the_order_of_keys_changes_nothing(cpu):
    scenario = {**read_example("four_kingdoms.json"), "rules": read_example("rules.json")}
    reordered = json.loads(json.dumps(scenario), object_pairs_hook=lambda pairs: dict(pairs[::-1]))
    assert tally(cpu, reordered, "--games", "8") == tally(cpu, scenario, "--games", "8")


def changed(document, path, value):
    *parents, last = path
    target = document
    for key in parents:
        target = target[key]
    if value is None:
        del target[last]
    else:
        target[last] = value
    return json.dumps(document).encode()


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["rules", "units", "archer", "atack"], 1, "archer.atack: unknown key 'atack'; did you "),
        (["rules", "units", "archer", "keywords"], ["rnaged"], "[0]: unknown keyword 'rnaged'; "),
        (["rules", "units", "archer", "moves"], 17, "moves: 17 is not a whole number from 0 to 16"),
        (["rules", "units", "archer", "cost"], 1.5, "cost: 1.5 is not a whole number"),
        (["rules", "units", "archer", "cost"], "9", "cost: this must be a whole number"),
        (["rules", "combat", "flank"], None, "rules.combat.flank: this is missing"),
        (["rules", "terrain", "peak", "symbol"], "~", "'peak' has this symbol too"),
        (["players", 1], "hord", "players[1]: unknown faction 'hord'; did you mean 'horde'?"),
        (["players"], ["crown"] * 9, "players: 9 entries are more than the limit of 8"),
        (["units"], [{"seat": 0, "type": "troll", "at": [28, 0]}], "units[0].at: [28, 0] is off"),
        (["units"], [{"seat": 0, "type": "troll", "at": [0, 0]}], "only a flying unit can be on"),
        (["units"], [{"seat": 0, "type": "troll", "at": [3, 7]}] * 31, "units[30]: seat 0 would"),
        (["map", "rows", 2], "..", "map.rows[2]: this row has 2 tiles, but the first has 28"),
        (["map", "sites", 0], [3, 7], "map.sites[0]: the site [3, 7] is there twice"),
        (["set"], {"game.turn_limt": 5}, "set: unknown number 'game.turn_limt'; did you mean"),
    ],
)
def test_a_bad_scenario_is_refused_with_its_path(cpu, duel, path, value, message):
    assert message in cpu.error("rollout", "-", stdin=changed(duel, path, value))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "line 1"),
        (b'{"players": [],\n"map": {,}}', "line 2"),
        (b'{"map": {"seed": 1, "seed": 2}}', "map.seed: this key appears twice"),
        (b"[" * 100_000, "nests more than 32"),
        (b'{"rules": "absent.json"}', "cannot read absent.json"),
    ],
    ids=range(5),
)
def test_broken_json_is_refused(cpu, text, message):
    assert message in cpu.error("rollout", "-", stdin=text)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 2, "version: 2 is newer than 1"),
        (["format"], None, "not a saved state"),
        (["turn"], 150, "turn: 150 is not a whole number from 0 to 149"),
        (["cities", 0, "at"], [3, 6], "cities[0].at: this is not a site; the nearest is [3, 7]"),
        (["cities", 0], None, "the capital at [3, 7] is missing"),
        (["units", 0, "health"], 0, "units[0].health: 0 is not"),
        (["players", 1, "name"], "crown", "has a seat already"),
        (["ending"], "score", "this game is over"),
    ],
)
def test_a_bad_state_is_refused(cpu, path, value, message):
    state = json.loads(cpu("rollout", DUEL, "--save", "0").stdout)
    assert message in cpu.error("rollout", DUEL, "--advise", "-", stdin=changed(state, path, value))


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--games", "0"], "at least 1"),
        (["--games", str(2**60)], "numbered below"),
        (["--sweep", "units.archr.attack=1:2"], "did you mean 'units.archer.attack'?"),
        (["--sweep", "units.archer.attack=1:2000"], "2000 is not a whole number from 0 to 1000"),
        (["--sweep", "units.archer.attack=6"], "FIRST:LAST"),
        (["--replay", "1", "--save", "1"], "choose one"),
        (["--turn", "3"], "needs --save"),
    ],
)
def test_bad_options_leave_no_file(cpu, tmp_path, args, message):
    assert message in cpu.error("rollout", DUEL, *args, "-o", tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_keeps_every_character_and_its_comments_may_hold_anything(cpu, duel, encoding):
    name = 'Größe 王 \U0001f451 "\\\x7f'
    duel["rules"]["factions"][name] = duel["rules"]["factions"][duel["players"][0]]
    duel["players"][0] = name
    text = json.dumps(duel, ensure_ascii=False)
    save = ("rollout", "-", "--save", "0")
    expected = cpu(*save, stdin=text.encode()).stdout
    assert json.loads(expected)["players"][0]["name"] == name

    def encoded(text):
        return ("\ufeff" + text).encode(encoding, "surrogatepass")

    for data in (
        encoded(text),
        encoded(text) + b"\n",
        encoded("/* \udc00 \ud83d*/" + text + "// \ud83d"),
    ):
        assert cpu(*save, stdin=data).stdout == expected
    assert "line 1" in cpu.error(*save, stdin=encoded(text.replace("王", "\ud83d")))
