// Days as coloured strips. `palette` gives each activity's letter a name and a colour.

import { h } from "../dom.js";
import { WEEKDAYS, capitalised, clock, percent } from "../format.js";
import { table } from "./tables.js";

const MOST_DRAWS = 5;

export function legend(palette) {
  const item = ([letter, { name, colour }]) =>
    h("li", {}, h("span", { style: painted(colour) }, letter), capitalised(name));
  return h("ul", { class: "legend", "aria-label": "Activities" }, Object.entries(palette).map(item));
}

export function timeAxis(grid) {
  const slots = Array.from({ length: grid.slots }, (_, slot) => slot);
  const step = Math.ceil(grid.slots / 10);
  const ticks = slots.filter((slot) => slot % step === 0 && slot + step / 2 <= grid.slots);
  const tick = (slot) => h("span", { style: { left: `${(100 * slot) / grid.slots}%` } }, clock(grid, slot));
  return h("div", { class: "axis", "aria-hidden": "true" }, ticks.map(tick));
}

export function dayView(day, grid, palette) {
  const imputed = day.source === "imputed";
  const episodes = episodesOf(day.chain, grid, palette);
  const caption = (text) => h("p", { class: "hint" }, text);
  const label = h(
    "div",
    { class: "day-label" },
    h("h2", {}, `Day ${day.day}`, day.weekday && ` · ${WEEKDAYS[day.weekday - 1].slice(0, 3)}`),
    day.date && caption(day.date),
    h("span", { class: `badge ${day.source}` }, capitalised(day.source)),
    imputed && caption(`${percent(chance(day, grid, 0, grid.slots))} sure`),
  );
  const doubt = imputed && [
    caption("Chance of each activity"),
    chances(day, grid, palette),
    day.draws && [
      caption("Sampled days"),
      day.draws.slice(0, MOST_DRAWS).map((chain) => strip(episodesOf(chain, grid, palette), "strip thin")),
    ],
    h("details", {}, h("summary", {}, "As a table"), episodeTable(day, grid, episodes)),
  ];
  return h("li", { class: `day ${day.source}` }, label, h("div", {}, strip(episodes, "strip"), doubt));
}

function episodesOf(chain, grid, palette) {
  return [...chain.matchAll(/(.)\1*/g)].map(({ 0: run, 1: letter, index: start }) => {
    const end = start + run.length;
    return { letter, start, end, hours: `${clock(grid, start)}–${clock(grid, end)}`, ...palette[letter] };
  });
}

function strip(episodes, look) {
  const told = ({ name, hours }) => `${capitalised(name)} ${hours}`;
  const block = (episode) =>
    h(
      "span",
      { title: told(episode), style: { flexGrow: episode.end - episode.start, ...painted(episode.colour) } },
      h("b", {}, episode.letter),
    );
  return h("div", { class: look, role: "img", "aria-label": episodes.map(told).join(", ") }, episodes.map(block));
}

/** The mean chance, over some slots, of the activity that the chain shows. */
function chance(day, grid, start, end) {
  const shown = day.profile.map((shares, slot) => shares[grid.activities.indexOf(day.chain[slot])]);
  return shown.slice(start, end).reduce((sum, share) => sum + share) / (end - start);
}

function chances(day, grid, palette) {
  const columns = day.profile.map((shares, slot) => {
    const parts = shares.map((share, index) => ({ share, ...palette[grid.activities[index]] }));
    const likely = parts.filter(({ share }) => share >= 0.05).sort((one, other) => other.share - one.share);
    const title = `${clock(grid, slot)}: ${likely.map(({ name, share }) => `${name} ${percent(share)}`).join(", ")}`;
    // Home comes first in the alphabet and is drawn last, so that the rest stand on one line.
    let top = 0;
    const bands = [...parts.slice(1), parts[0]].map(({ share, colour }) => `${colour} 0 ${(top += 100 * share)}%`);
    return h("div", { title, style: { background: `linear-gradient(to top, ${bands})` } });
  });
  return h("div", { class: "chances", "aria-hidden": "true" }, columns);
}

function episodeTable(day, grid, episodes) {
  const columns = [
    ["Hours", (episode) => episode.hours],
    ["Activity", (episode) => capitalised(episode.name)],
    ["Chance", ({ start, end }) => percent(chance(day, grid, start, end)), "number"],
  ];
  return table(columns, episodes);
}

/** A background, with black or white text, whichever reads better on it. */
function painted(colour) {
  const [red, green, blue] = colour.match(/\w\w/g).map((hex) => (parseInt(hex, 16) / 255) ** 2.2);
  return { backgroundColor: colour, color: 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 ? "#000" : "#fff" };
}
