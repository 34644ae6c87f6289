// Displays the data that page.c describes. Only the rows in view are in the document, so the size
// of the program hardly matters.
"use strict";

const ROW_HEIGHT = 17;
const SPARE_ROWS = 10;
const NOTE_WIDTH = 15;
const MARK_ADDED = 1;
const MARK_DOOMED = 2;

const data = JSON.parse(document.getElementById("data").textContent);

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text ?? "" });
}

// ---- Rows ----
// A row is {place, classes, tokens}. A token is {text}, and may have a `family` and `details` (in
// IR), a `word` (in source), a `stem` (in generated code, where x is called x_12), or a `share`
// and `details` (in the margin that a profile fills).

function words(text, describe) {
  return text.split(/([A-Za-z_][\w']*)/)
      .map((piece, i) => ({ text: piece, ...(i % 2 && describe(piece)) }));
}

// The margin of a line, if there is a profile. Its bar is the line's share of the time.
function noteTokens(file, line) {
  if (!file.notes) return [];
  const [share, label, details] = file.notes[line] ?? [0, ""];
  return [{ text: label.padStart(NOTE_WIDTH), share, details }];
}

function sourceRows() {
  let place = 0;
  return data.files.flatMap((file) => [
    { classes: "heading", tokens: [{ text: file.path }] },
    ...file.lines.map((line, i) => ({
      place: ++place,
      tokens: [
        ...noteTokens(file, i + 1),
        { text: `${String(i + 1).padStart(4)}  `, aside: true },
        ...words(line, (word) => ({ word: word.replaceAll("'", "_") })),
      ],
    })),
  ]);
}

function irRows(column) {
  const variables = column.variables.map(
      ([text, family, details, place, name]) => ({ text, family, details, place, name }));
  return column.lines.map(([depth, place, marks, position, ...pieces]) => ({
    place,
    classes: `${marks & MARK_ADDED ? "added" : ""} ${marks & MARK_DOOMED ? "doomed" : ""}`,
    tokens: [
      { text: "  ".repeat(depth) },
      ...pieces.map((piece) => (typeof piece === "number" ? variables[piece] : { text: piece })),
      { text: position, aside: true },
    ],
  }));
}

function codeRows(column) {
  return column.code.split("\n").map((line) => ({
    tokens: words(line, (word) => ({ stem: /^(.+)_\d+$/.exec(word)?.[1] })),
  }));
}

// ---- The selection ----

const NOTHING = { families: new Set(), words: new Set(), stems: new Set() };
let selection = NOTHING;

function variablesWhere(test) {
  return data.columns.flatMap((column) =>
    (column.variables ?? []).filter(([, family, , place, name]) => test({ family, place, name })));
}

function selectionOf(key, variables, place) {
  const names = variables.map((variable) => variable[4]).filter(Boolean);
  return {
    key,
    place,
    families: new Set(place ? [] : variables.map((variable) => variable[1])),
    words: new Set(place ? [] : names),
    stems: new Set(names.map((name) => name.toLowerCase())),
    home: variables[0]?.[3],
  };
}

// What a click on this row, and perhaps on one of its tokens, selects. A word of source stands for
// the variables of that name that are defined nearest to it, preferably above.
function selectionAt(row, token) {
  if (token?.family !== undefined)
    return selectionOf(`family ${token.family}`, variablesWhere((v) => v.family === token.family));
  let named = variablesWhere(
      (v) =>
          v.name && (token?.stem ? v.name.toLowerCase() === token.stem : v.name === token?.word));
  if (token?.word) {
    const distance = ([, , , place]) =>
        (place <= row.place ? row.place - place : 4 * (place - row.place));
    const least = named.reduce((best, variable) => Math.min(best, distance(variable)), Infinity);
    named = named.filter((variable) => distance(variable) === least);
  }
  if (named.length > 0) {
    const families = new Set(named.map((variable) => variable[1]));
    return selectionOf(`name ${token.text}`, variablesWhere((v) => families.has(v.family)));
  }
  if (!row.place) return NOTHING;
  return selectionOf(`place ${row.place}`, variablesWhere((v) => v.place === row.place), row.place);
}

function isLit(token) {
  return selection.families.has(token.family) || selection.words.has(token.word) ||
      selection.stems.has(token.stem);
}

// ---- Columns ----

class Column {
  constructor(parent, title, note, makeRows) {
    this.makeRows = makeRows;
    this.section = parent.appendChild(element("section", ""));
    this.section.dataset.title = title;
    this.heading = this.section.appendChild(element("h2", "", title));
    this.heading.append(element("small", "", note));
    this.count = this.heading.appendChild(element("small", "count"));
    this.scroller = this.section.appendChild(element("div", "scroller"));
    this.scroller.tabIndex = 0;
    this.sheet = this.scroller.appendChild(element("div", "sheet"));
    this.scroller.addEventListener("scroll", () => this.draw());
    this.sheet.addEventListener("click", (event) => this.clicked(event.target));
    this.addSwitch(title);
  }

  addSwitch(title) {
    const button = document.querySelector("nav").appendChild(element("button", "", title));
    button.setAttribute("aria-pressed", true);
    button.title = "Hide or show this column";
    button.addEventListener("click", () => {
      this.section.hidden = !this.section.hidden;
      button.setAttribute("aria-pressed", !this.section.hidden);
      this.section.scrollIntoView({ inline: "nearest" });
    });
  }

  addChangeFinder() {
    const button = this.heading.appendChild(element("button", "", "next change"));
    const starts = (row, i) =>
        row.classes.includes("added") && !this.rows[i - 1]?.classes.includes("added");
    button.addEventListener("click", () => this.showNext(starts));
  }

  get rows() {
    if (!this.madeRows) {
      this.madeRows = this.makeRows();
      const width = (row) => row.tokens.reduce((sum, token) => sum + token.text.length, 2);
      this.sheet.style.width =
          `${this.madeRows.reduce((most, row) => Math.max(most, width(row)), 0)}ch`;
      this.sheet.style.height = `${this.madeRows.length * ROW_HEIGHT}px`;
    }
    return this.madeRows;
  }

  rowElement(row) {
    const lit = selection.place && row.place === selection.place;
    const line =
        Object.assign(element("div", `row ${row.classes ?? ""} ${lit ? "lit" : ""}`), { row });
    for (const token of row.tokens) {
      const kind = "share" in token ? "time" : token.details ? "variable" : token.aside ? "aside" : "";
      const span = element("span", `${kind} ${isLit(token) ? "lit" : ""}`, token.text);
      if (token.share) span.style.setProperty("--share", `${token.share}%`);
      line.append(Object.assign(span, { token }));
    }
    return line;
  }

  draw() {
    if (!this.inView) return;
    const first = Math.max(0, Math.floor(this.scroller.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const count = Math.ceil(this.scroller.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const shown = this.rows.slice(first, first + count);
    this.sheet.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.sheet.replaceChildren(...shown.map((row) => this.rowElement(row)));
  }

  // Scrolls to the first row after the current one that passes the test, wrapping around.
  showNext(test) {
    const later = this.rows.findIndex((row, i) => i > this.current && test(row, i));
    this.show(later >= 0 ? later : this.rows.findIndex(test));
  }

  show(position) {
    this.current = position;
    if (position >= 0)
      this.scroller.scrollTop = position * ROW_HEIGHT - this.scroller.clientHeight / 3;
    this.draw();
  }

  // Catches up with the selection. A column that is out of view does so when it comes into view.
  follow(stay) {
    if (!this.inView) return;
    if (this.followed !== selection) {
      const again = this.followed?.key === selection.key;
      const matches = (row) =>
          (selection.place && row.place === selection.place) || row.tokens.some(isLit);
      const count = selection === NOTHING ? 0 : this.rows.filter(matches).length;
      const home = this === source && !again ?
          this.rows.findIndex((row) => row.place && row.place === selection.home) :
          -1;
      this.count.textContent = selection === NOTHING ? "" : `${count} lit`;
      this.followed = selection;
      if (!again) this.current = -1;
      if (!stay && home >= 0) this.show(home);
      else if (!stay && count > 0) this.showNext(matches);
    }
    this.draw();
  }

  clicked(target) {
    const row = target.closest(".row")?.row;
    if (row && getSelection().isCollapsed) select(selectionAt(row, target.token), this);
  }
}

function select(chosen, origin) {
  selection = chosen;
  for (const column of columns) column.follow(column === origin);
}

// ---- The page ----

document.title = document.querySelector("h1").textContent = data.title;

const source = new Column(document.getElementById("source"), "source", "", sourceRows);
source.section.classList.toggle("timed", data.files.some((file) => file.notes));
const columns = [source];
for (const column of data.columns) {
  const changed = column.added || column.removed;
  const note = changed ? `\u2212${column.removed} +${column.added}` : "";
  const makeRows = () => (column.lines ? irRows(column) : codeRows(column));
  columns.push(new Column(document.getElementById("passes"), column.title, note, makeRows));
  if (column.added) columns.at(-1).addChangeFinder();
}
if (data.unchanging.length > 0)
  document.querySelector("header").append(
      element("p", "", `No change from ${data.unchanging.join(", ")}.`));

function refresh() {
  for (const column of columns) {
    const { left, right } = column.section.getBoundingClientRect();
    column.inView = !column.section.hidden && right > 0 && left < innerWidth;
    column.follow();
  }
}

refresh();
addEventListener("resize", refresh);
document.getElementById("passes").addEventListener("scroll", refresh);
document.querySelector("nav").addEventListener("click", refresh);
addEventListener("keydown", (event) => event.key === "Escape" && select(NOTHING));

addEventListener("mouseover", ({ target }) => {
  const box = document.getElementById("details");
  box.hidden = !target.token?.details;
  if (box.hidden) return;
  box.textContent = target.token.details;
  const { left, top, bottom } = target.getBoundingClientRect();
  const below = bottom + 4 + box.offsetHeight < innerHeight;
  box.style.left = "0";
  box.style.left = `${Math.max(0, Math.min(left, innerWidth - box.offsetWidth))}px`;
  box.style.top = `${below ? bottom + 4 : top - 4 - box.offsetHeight}px`;
});
