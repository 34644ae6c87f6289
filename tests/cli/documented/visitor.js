// Uses a page as a person would, and leaves a verdict in the document.
"use strict";

function expect(holds, claim) {
  if (!holds) throw new Error(`expected that ${claim}`);
}

function lookFor(text) {
  const box = document.querySelector("header input");
  box.value = text;
  box.dispatchEvent(new Event("input"));
  return [...document.querySelectorAll(".results a")];
}

function press(key) {
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
}

const named = (link) => link.querySelector("code").textContent;

function searching() {
  expect(named(lookFor("POP")[0]) === "stack.pop", "an exact name comes first, where it is declared");
  expect(lookFor("f32.sqrt")[0].href.endsWith("/out/prelude/math.html#term:f32.sqrt"), "the prelude is searched");
  expect(named(lookFor("plane covers")[0]) === "area", "summaries are searched");
  expect(lookFor("no such thing").length === 0, "nonsense finds nothing");
  press("/");
  const [first] = lookFor("area");
  press("ArrowDown");
  expect(document.activeElement === first, "the keys lead to the first result");
}

function followingAResult() {
  lookFor("folded.<&>");
  document.querySelector("header input").focus();
  press("Enter");
  dispatchEvent(new Event("hashchange"));
  expect(document.querySelector(":target dfn").textContent === "(<&>)", "an operator's link arrives");
  expect(document.querySelector(":target").checkVisibility(), "a folded member is revealed");
}

function readingMarkup() {
  expect(document.title === "<u>#?%'\"", "the file's name is text");
  expect(lookFor("<&>")[0].textContent.includes("</script><u>"), "a summary is text");
  expect(document.querySelector("main").textContent.includes("<script>alert"), "a block is text");
  expect(!document.querySelector("u, body script, [href^=javascript]"), "nothing became markup");
}

addEventListener("load", () => {
  let verdict = "passed";
  try {
    expect(getComputedStyle(document.body).display === "grid", "the style is loaded");
    searching();
    followingAResult();
    readingMarkup();
  } catch (error) {
    verdict = error.message;
  }
  document.body.appendChild(document.createElement("output")).textContent = verdict;
});
