// The replay's page. Names reach it only as JSON, and its script shows them only as text.
#pragma once

#include <string_view>

namespace lockstep::four_x {

inline constexpr std::string_view kPageBeforeData = R"html(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lockstep replay</title>
<style>
  :root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif; }
  body { margin: 16px; display: flex; flex-wrap: wrap; gap: 20px; }
  main { flex: 3 1 520px; min-width: 0; }
  aside { flex: 1 1 360px; min-width: 0; overflow-wrap: anywhere; }
  h1 { font-size: 20px; margin: 0; }
  canvas { display: block; max-width: 100%; max-height: calc(100vh - 80px); }
  #controls { display: flex; gap: 12px; align-items: center; margin-bottom: 10px; }
  #turn { flex: 1; min-width: 0; }
  #play { width: 5em; }
  #shown { width: 8.5em; font-variant-numeric: tabular-nums; }
  table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
  th, td { padding: 3px 5px; text-align: right; border-bottom: 1px solid #8884; }
  th { overflow-wrap: normal; }
  tr > :nth-child(-n + 2) { text-align: left; }
  .chip { display: inline-block; width: .8em; height: .8em; margin-right: .35em; }
  #legend > span { display: inline-block; margin-right: 1em; }
  #pointed { white-space: pre-line; }
</style>
<main>
  <div id="controls">
    <button id="play">Play</button>
    <input id="turn" type="range" min="0" value="0" aria-label="Turn">
    <output id="shown"></output>
  </div>
  <canvas id="map" role="img" aria-label="The map"></canvas>
</main>
<aside>
  <h1 id="title"></h1>
  <p id="result"></p>
  <table>
    <thead><tr><th>Player<th>Stance<th>Cities<th>Units<th>Gold<th>Techs<th>Score</thead>
    <tbody id="players"></tbody>
  </table>
  <p id="legend"></p>
  <p>A square is a city with its population, ringed if it is a capital. A disc is a unit, or a stack
     with its size. A triangle is a lair, and a ring is a free site.</p>
  <p id="pointed">Point at a tile to see what is on it.</p>
</aside>
<script type="application/json" id="data">)html";

inline constexpr std::string_view kPageAfterData = R"html(</script>
<script>
"use strict";
const byId = id => document.getElementById(id);
const game = JSON.parse(byId("data").textContent);
const seatColors = ["#d62728", "#1f4fd6", "#8a2be2", "#e67e00", "#008b8b", "#d6279b", "#5c3d1e", "#222222"];
const canvas = byId("map"), slider = byId("turn"), lastTurn = game.turns.length - 1;
const radius = Math.max(6, Math.min(40, 1000 / Math.max(game.width, game.height)));
const across = radius * Math.sqrt(3), mark = Math.max(radius, 20);
canvas.width = across * (game.width + 0.5) + 2 * mark;
canvas.height = radius * (1.5 * game.height + 0.5) + 2 * mark;
const centre = (column, row) =>
    [mark + across * (column + 0.5 + row % 2 / 2), mark + radius * (1 + 1.5 * row)];

function shape(pen, [x, y], corners, size, fill, outline) {
  pen.beginPath();
  for (let i = 0; i < corners; ++i) {
    const angle = 2 * Math.PI * (corners === 4 ? i + 0.5 : i) / corners;
    pen.lineTo(x + size * Math.sin(angle), y - size * Math.cos(angle));
  }
  pen.closePath();
  pen.lineWidth = mark / 10;
  if (fill) { pen.fillStyle = fill; pen.fill(); }
  if (outline) { pen.strokeStyle = outline; pen.stroke(); }
}

function label(pen, [x, y], text, size) {
  Object.assign(pen, {font: `bold ${size}px sans-serif`, fillStyle: "white", textAlign: "center"});
  pen.fillText(text, x, y + 0.36 * size);
}

function healthBar(pen, [x, y], share, size) {
  if (share >= 1) return;
  pen.fillStyle = "black";
  pen.fillRect(x - size, y + size, 2 * size, mark / 5);
  pen.fillStyle = "#7cfc00";
  pen.fillRect(x - size, y + size, 2 * size * share, mark / 5);
}

const land = Object.assign(document.createElement("canvas"), {width: canvas.width, height: canvas.height});
const landPen = land.getContext("2d");
game.tiles.forEach((kind, i) =>
    shape(landPen, centre(i % game.width, Math.floor(i / game.width)), 6, radius * 1.02, game.colors[kind]));
for (const [column, row] of game.lairs) shape(landPen, centre(column, row), 3, 0.5 * mark, "#333");
for (const site of game.sites) shape(landPen, centre(...site), 24, 0.45 * mark, null, "white");

function chip(color, text) {
  const [item, box] = [document.createElement("span"), document.createElement("span")];
  box.className = "chip";
  box.style.background = color;
  item.append(box, text);
  return item;
}

function draw() {
  const [players, cities, units] = game.turns[slider.value], pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(land, 0, 0);
  for (const [site, seat, population, health] of cities) {
    const at = centre(...game.sites[site]);
    if (site < players.length) shape(pen, at, 24, 1.2 * mark, "white", seatColors[site]);
    shape(pen, at, 4, mark, seatColors[seat], "white");
    label(pen, at, population, 0.95 * mark);
    healthBar(pen, at, health / game.cityHealth, 0.75 * mark);
  }
  const stacks = new Map();
  for (const unit of units) {
    const key = unit.slice(0, 3).join();
    stacks.set(key, [...stacks.get(key) ?? [], unit]);
  }
  for (const stack of stacks.values()) {
    const [column, row, seat] = stack[0], [x, y] = centre(column, row);
    const inCity = cities.some(([site]) => game.sites[site].join() === `${column},${row}`);
    const at = [x + (seat % 2 ? 1 : -1) * (inCity ? 0.85 : 0.15) * mark, y - (inCity ? 0.7 * mark : 0)];
    shape(pen, at, 24, 0.5 * mark, seatColors[seat], "white");
    if (stack.length > 1) label(pen, at, stack.length, 0.65 * mark);
    const health = stack.reduce((sum, unit) => sum + unit[4], 0) / stack.length;
    healthBar(pen, at, health / game.unitHealth, 0.5 * mark);
  }
  byId("shown").value = `Turn ${slider.value} of ${lastTurn}`;
  byId("players").replaceChildren();
  players.forEach(([stance, ...figures], seat) => {
    const line = byId("players").insertRow();
    const cells = [chip(seatColors[seat], game.players[seat]), figures[0] ? game.stances[stance] : "out"];
    for (const cell of [...cells, ...figures]) line.insertCell().append(cell);
  });
}

canvas.onpointermove = event => {
  const scale = canvas.width / canvas.clientWidth;
  const row = Math.round(((event.offsetY * scale - mark) / radius - 1) / 1.5);
  const column = Math.floor((event.offsetX * scale - mark) / across - row % 2 / 2);
  if (row < 0 || row >= game.height || column < 0 || column >= game.width) return;
  const here = place => place[0] === column && place[1] === row;
  const [, cities, units] = game.turns[slider.value];
  byId("pointed").textContent = [
    `[${column}, ${row}] ${game.terrain[game.tiles[row * game.width + column]]}`,
    ...game.lairs.filter(here).map(lair => `Lair: ${game.tiers[lair[2]]}`),
    ...cities.filter(([site]) => here(game.sites[site])).map(([, seat, population, health]) =>
        `${game.players[seat]}: city of ${population}, health ${health}`),
    ...units.filter(here).map(([, , seat, type, health]) =>
        `${game.players[seat]}: ${game.unitTypes[type]}, health ${health}`),
  ].join("\n");
};

let timer = 0;
function togglePlay() {
  clearInterval(timer);
  if (!timer && +slider.value === lastTurn) slider.value = 0;
  timer = timer ? 0 : setInterval(() => {
    slider.stepUp();
    draw();
    if (+slider.value === lastTurn) togglePlay();
  }, 100);
  byId("play").textContent = timer ? "Pause" : "Play";
}

document.title = byId("title").textContent = `Game ${game.game} of seed ${game.seed}`;
byId("result").textContent = game.winner < 0 ? `A draw after ${lastTurn} turns.`
    : `${game.players[game.winner]} wins ${game.domination ? "by domination" : "on score"} after ${lastTurn} turns.`;
byId("legend").append(...game.terrain.map((name, kind) => chip(game.colors[kind], name)));
byId("play").onclick = togglePlay;
slider.max = lastTurn;
slider.value = +location.hash.slice(1) || 0;
slider.oninput = draw;
draw();
</script>
</html>
)html";

}  // namespace lockstep::four_x
