import csv
import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
DUEL = EXAMPLES / "rollout/duel.json"
FRESH_MAPS = EXAMPLES / "rollout/fresh_maps.json"
SHORT = ("--set", "game.turn_limit=20")
GRID = ("--sweep", "units.archer.attack=3:15:6", "--sweep", "units.berserker.attack=12:32:20")


def tally(lockstep, *args):
    return json.loads(lockstep("rollout", "--json", *args).stdout)


def width(entry):
    return entry["interval"][1] - entry["interval"][0]


def test_wins_by_seat_are_those_of_the_single_games(cpu):
    winners = [
        json.loads(cpu("rollout", DUEL, "--save", str(game), "--turn", "150").stdout).get("winner")
        for game in range(9)
    ]
    seats = tally(cpu, DUEL, "--games", "9")["seats"]
    assert [(seat["seat"], seat["wins"]) for seat in seats] == [
        (0, winners.count(0)),
        (1, winners.count(1)),
    ]
    assert all(seat["interval"][0] < seat["win_rate"] < seat["interval"][1] for seat in seats)


def test_only_a_seat_that_decides_is_warned_of(cpu, tmp_path):
    assert cpu("rollout", DUEL, "--games", "400").stderr == b""
    text = DUEL.read_text().replace('"rules.json"', json.dumps(str(DUEL.with_name("rules.json"))))
    army = json.dumps([{"seat": 1, "type": "mammoth", "at": [5, 7]}] * 6)
    (tmp_path / "unfair.json").write_text(text.replace('"players"', f'"units": {army}, "players"'))
    result = cpu(
        "rollout", tmp_path / "unfair.json", "--games", "100", "--report", tmp_path / "page.html"
    )
    assert re.search(
        rb"the seat decides more than the faction: seat 1 wins (9\d|100) of", result.stderr
    )
    assert "The seat decides more" in (tmp_path / "page.html").read_text()


def test_generated_maps_are_the_same_on_every_device(lockstep, cpu):
    args = ("rollout", FRESH_MAPS, *SHORT, "--games", "9", "--first-game", "3")
    printed = lockstep(*args).stdout
    assert printed == cpu(*args, "--threads", "1").stdout and b"on 5 generated maps" in printed


def test_intervals_allow_for_the_games_that_share_a_map(cpu):
    each, few = (
        tally(cpu, FRESH_MAPS, "--games", "600", "--set", f"map.games_per_map={size}")
        for size in (1, 50)
    )
    assert (each["maps"], few["maps"]) == (600, 12)
    assert width(few["seats"][0]) > 2 * width(each["seats"][0])
    parts = [
        tally(
            cpu,
            FRESH_MAPS,
            "--first-game",
            first,
            "--games",
            games,
            "--set",
            "map.games_per_map=50",
        )
        for first, games in [("0", "77"), ("77", "523")]
    ]
    assert few["turns"]["total"] == sum(part["turns"]["total"] for part in parts)


def test_a_game_on_a_generated_map_is_saved_replayed_and_advised(cpu, tmp_path):
    pages = [cpu("rollout", FRESH_MAPS, *SHORT, "--replay", str(game)).stdout for game in (0, 1, 2)]
    tiles = [re.search(rb'"tiles":\[.*?\]', page)[0] for page in pages]
    assert tiles[0] == tiles[1] != tiles[2]
    cpu("rollout", FRESH_MAPS, "--save", "2", "--turn", "10", "-o", tmp_path / "state.json")
    seed = json.loads((tmp_path / "state.json").read_text())["map_seed"]
    advise = ("rollout", FRESH_MAPS, "--advise", tmp_path / "state.json", "--rollouts", "32")
    fixed = ("--set", "map.games_per_map=0", "--set", f"map.seed={seed}")
    assert cpu(*advise).stdout == cpu(*advise, *fixed).stdout


def test_two_sweeps_make_a_grid_and_a_heat_map(cpu, tmp_path):
    table = cpu("rollout", DUEL, "--games", "50", *GRID, "--report", tmp_path / "page.html").stdout
    rows = [row for row in csv.DictReader(io.StringIO(table.decode())) if row["faction"] == "crown"]
    points = [(row["units.archer.attack"], row["units.berserker.attack"]) for row in rows]
    assert points == [(a, b) for a in ("3", "9", "15") for b in ("12", "32")]
    alone = tally(
        cpu,
        DUEL,
        "--games",
        "50",
        "--set",
        "units.archer.attack=9",
        "--set",
        "units.berserker.attack=32",
    )
    assert int(rows[3]["wins"]) == alone["factions"][0]["wins"]

    crowns = re.search("<svg.*?</svg>", (tmp_path / "page.html").read_text(), re.DOTALL)[0]
    titles = [title.text.split(" (")[0] for title in ElementTree.fromstring(crowns).iter("title")]
    assert titles == [
        f"{a}, {b}: {float(row['win_rate']):.1%}" for (a, b), row in zip(points, rows, strict=True)
    ]


@pytest.mark.parametrize(("axes", "charts"), [(0, 2), (1, 2), (2, 4), (3, 8)])
def test_a_report_has_its_charts_and_names_stay_text(cpu, tmp_path, axes, charts):
    name = '<script>&"'
    (tmp_path / "rules.json").write_text(
        DUEL.with_name("rules.json").read_text().replace('"crown"', json.dumps(name))
    )
    (tmp_path / "duel.json").write_text(DUEL.read_text().replace('"crown"', json.dumps(name)))
    sweeps = [f"--sweep=combat.{number}=1:2" for number in ("flank", "fortify", "wounds")[:axes]]
    cpu(
        "rollout",
        tmp_path / "duel.json",
        *SHORT,
        "--games",
        "2",
        *sweeps,
        "--report",
        tmp_path / "page.html",
    )
    page = (tmp_path / "page.html").read_text()
    figures = [
        ElementTree.fromstring(figure)
        for figure in re.findall("<figure>.*?</figure>", page, re.DOTALL)
    ]
    assert len(figures) == charts and name in "".join(figures[0].itertext())
    assert not re.search(r"<script|https?:|\bnan\b", page)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--sweep", "combat.flank=1:2", "--sweep", "combat.flank=3:4"], "twice"),
        (["--sweep", "combat.flank=0:100", "--sweep", "combat.wounds=0:100"], "at most 10000"),
        (["--sweep", "combat.flank=1:200", "--sweep", "combat.wounds=1:2"], "200 is not a whole"),
        (["--set", "map.games_per_map=2"], "all drawn"),
        (["--save", "0"], "--report does not go with"),
    ],
)
def test_bad_options_leave_no_report(cpu, tmp_path, args, message):
    assert message in cpu.error("rollout", DUEL, *args, "--report", tmp_path / "page.html")
    assert list(tmp_path.iterdir()) == []


def test_init_writes_the_examples_and_overwrites_nothing(cpu, tmp_path):
    folder = tmp_path / "new/starters"
    listed = cpu("rollout", "--init", folder).stdout.decode().splitlines()
    assert listed == sorted(map(str, folder.iterdir())) and len(listed) == 6
    for file in folder.iterdir():
        assert file.read_bytes() == next(EXAMPLES.glob(f"*/{file.name}")).read_bytes()
    assert tally(cpu, folder / "duel.json", "--games", "4") == tally(cpu, DUEL, "--games", "4")

    for file in folder.glob("*"):
        file.unlink()
    (folder / "rules.json").write_text("mine")
    assert "rules.json is there already" in cpu.error("rollout", "--init", folder)
    assert [file.read_text() for file in folder.iterdir()] == ["mine"]
    assert "cannot make the folder" in cpu.error("rollout", "--init", folder / "rules.json")
