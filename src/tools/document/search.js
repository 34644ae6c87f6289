// The search box. names.js defines NAMES, as a script because a page from file:// may not fetch.
"use strict";

const MOST_RESULTS = 50;
const query = document.querySelector("header input");
const results = document.querySelector(".results");
const root = document.querySelector("header > a").href;

const entries = NAMES.map(([name, path, keyword, page, url, summary, inherited]) =>
  ({ name, path, keyword, page, url, summary, inherited }));

// Lower is better, and -1 is no match.
function rank(entry, text) {
  const name = entry.name.toLowerCase();
  const path = entry.path.toLowerCase();
  const prose = `${path} ${entry.page} ${entry.summary}`.toLowerCase();
  return [
    name === text || path === text,
    name.startsWith(text),
    path.includes(text),
    text.split(/\s+/).every((word) => prose.includes(word)),
  ].indexOf(true);
}

function matches(text) {
  return entries
    .map((entry) => ({ entry, rank: rank(entry, text) }))
    .filter((match) => match.rank >= 0)
    .sort((a, b) => a.rank - b.rank || a.entry.inherited - b.entry.inherited)
    .slice(0, MOST_RESULTS)
    .map((match) => match.entry);
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function result(entry) {
  const link = Object.assign(element("a", ""), { href: new URL(entry.url, root) });
  link.append(
    element("code", entry.path),
    element("small", `${entry.keyword} in ${entry.page}`),
    element("p", entry.summary));
  return link;
}

function search() {
  const text = query.value.trim().toLowerCase().replace(/[()]/g, "");
  const found = text ? matches(text).map(result) : [];
  results.replaceChildren(...(found.length ? found : [element("p", "Nothing found")]));
  results.hidden = !text;
}

// The box and its results are one list for the arrow keys.
function navigate(event) {
  const stops = [query, ...results.querySelectorAll("a")];
  const at = stops.indexOf(document.activeElement);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && at !== 0) query.focus();
  else if (event.key === "Escape") results.hidden = true;
  else if (event.key === "Enter" && at === 0) stops[1]?.click();
  else if (step && at >= 0) stops[at + step]?.focus();
  else return;
  event.preventDefault();
}

// An inherited member may be folded away.
function reveal() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  const folded = target?.closest("details:not([open])");
  if (!folded) return;
  folded.open = true;
  target.scrollIntoView();
}

query.addEventListener("input", search);
query.addEventListener("focus", search);
document.addEventListener("keydown", navigate);
document.addEventListener("click", (event) => {
  if (event.target !== query) results.hidden = true;
});
addEventListener("hashchange", reveal);
reveal();
