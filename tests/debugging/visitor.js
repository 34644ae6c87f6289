// Uses the page as a person would, through its elements, and leaves a verdict in the document.
"use strict";

function visit(scenario) {
  let verdict = "passed";
  try {
    scenario();
  } catch (error) {
    verdict = error.message;
  }
  document.body.appendChild(document.createElement("output")).textContent = verdict;
}

function expect(holds, claim) {
  if (!holds) throw new Error(`expected that ${claim}`);
}

// Brings the column into view.
function section(title) {
  const found = document.querySelector(`section[data-title="${title}"]`);
  expect(found, `there is a column ${title}`);
  found.scrollIntoView();
  document.getElementById("passes").dispatchEvent(new Event("scroll"));
  return found;
}

const all = (title, selector) => [...section(title).querySelectorAll(selector)];
const texts = (title, selector) => all(title, selector).map((found) => found.textContent);
const named = (title, text) => all(title, "span").find((span) => span.textContent === text);

function hover(span) {
  span.dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
  return document.getElementById("details").textContent;
}

function exploring() {
  expect(
      !document.querySelector('[data-title="double-buffer"]'),
      "a pass that changes nothing has no column");
  expect(texts("OpenCL", ".row").join().includes("sqrt"), "the kernels are shown");
  expect(texts("CUDA", ".row").join().includes("sqrt"), "so are those for CUDA");
  expect(texts("fuse", ".added").length > 0, "fusion's changes are marked");
  expect(
      !texts("fuse", ".added").join().includes("sqrt"), "what fusion leaves alone is not marked");

  named("source", "roots").click();
  for (const title of ["source", "input", "fuse", "extract-gpu", "allocate-device"]) {
    const lit = texts(title, "span.lit");
    expect(
        lit.length >= 2 && lit.every((text) => text.startsWith("roots")),
        `roots alone is lit in ${title}: ${lit}`);
  }
  expect(
      /roots: \[n\]f32[^]*memory: region/.test(hover(named("allocate-device", "roots"))),
      "hovering shows memory");

  named("fuse", "k").click();
  expect(texts("source", "span.lit").join() === "k,k", "a variable of the IR is lit in the source");
  expect(
      texts("OpenCL", "span.lit").some((text) => /^k_\d+$/.test(text)), "it is lit in the kernels");

  all("source", ".row")[4].click();
  expect(texts("fuse", ".row.lit").join().includes("sqrt"), "a line lights its statements");
  expect(!texts("fuse", ".row.lit").join().includes("assert"), "a line lights no others");
  dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  expect(all("fuse", ".lit").length === 0, "Esc clears the selection");

  const details = all("input", ".variable").map(hover).join();
  expect(
      details.includes("ranges: ") && details.includes("aliases: "),
      "hovering shows ranges and aliases");
}

function readingMarkup() {
  expect(
      texts("source", ".row")[1].endsWith('</script><!-- <script><b>bold</b> \\ " é'),
      "the comment is whole");
  expect(texts("source", ".time").join().trim().endsWith("2.5 ms 100.0%"), "a line has its time");
  expect(
      hover(all("source", ".time")[1]).includes("<b>map  <i>.fut:2:1"), "hovering shows its rows");
  expect(
      document.title === "<i>.fut" && !document.querySelector("b, i"), "no markup is made of it");
}

function scrollingFar() {
  const start = performance.now();
  const scroller = section("source").querySelector(".scroller");
  scroller.scrollTop = scroller.scrollHeight;
  scroller.dispatchEvent(new Event("scroll"));
  named("source", "x990").click();
  expect(texts("allocate-device", "span.lit").includes("x990"), "a far variable is scrolled to");
  expect(
      document.querySelectorAll(".row").length < 1500, "only the rows in view are in the document");
  expect(performance.now() - start < 10000, "it answers promptly");
}
