// Corpus and benchmark text only ever becomes text nodes, never markup.
"use strict";
const ROW_HEIGHT = 56;
const SHARED_RUN = 8; // four syllables or eight letters
const LABELS = { review: "For review", flagged: "Flagged", leak: "Leak", clean: "Clean" };
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const entries = data.entries.map(
  ([benchmark, item, row, source, reason, stored, scores, itemDigest, rowDigest], index) =>
    ({ index, benchmark, item, row, source, reason, stored, scores, itemDigest, rowDigest }));

// `row` counts through all the sources. People know a row by its place in its own file.
const sourceRowOf = entry => entry.row - data.firstRows[entry.source];
const addressOf = entry => `${data.sources[entry.source]}, row ${sourceRowOf(entry)}`;

// Texts

const blocks = [...document.querySelectorAll("script.texts")];
const parsedBlocks = [];

function textsOf(entry) {
  const block = Math.floor(entry.index / data.textsPerBlock);
  parsedBlocks[block] ??= JSON.parse(blocks[block].textContent);
  return parsedBlocks[block][entry.index % data.textsPerBlock];
}

function searchable(entry) {
  const texts = textsOf(entry);
  entry.words ??= [texts.id, addressOf(entry), `item ${entry.item}`, texts.stem, ...texts.options,
    ...texts.fields.flat()].join("\n").normalize().toLowerCase();
  return entry.words;
}

// Decisions. Each is kept with the verdict that the release had when it was made, and gives way
// once the release has another.

const storageKey = `glan-review:${location.pathname}`;
const undoable = [];
let made = {};
try { made = JSON.parse(localStorage.getItem(storageKey)) ?? {}; } catch { /* storage is off */ }

const keyOf = entry => `${data.benchmarks[entry.benchmark]} ${entry.itemDigest} ${entry.rowDigest}`;

function verdictOf(entry) {
  const own = made[keyOf(entry)];
  return own && own.over === entry.stored ? own.verdict : entry.stored;
}

const stateOf = entry => verdictOf(entry) || (entry.reason >= data.firstFlag ? "flagged" : "review");

function setVerdict(entry, verdict) {
  made[keyOf(entry)] = { verdict, over: entry.stored };
  try {
    localStorage.setItem(storageKey, JSON.stringify(made));
  } catch {
    byId("save").textContent = "Save decisions: this browser will not keep them";
  }
}

function decide(verdict) {
  const entry = shown[current];
  if (!entry) return;
  undoable.push([entry, verdictOf(entry)]);
  const takesBack = verdictOf(entry) === verdict;
  setVerdict(entry, takesBack ? "" : verdict);
  select(takesBack ? current : current + 1);
}

function undo() {
  if (!undoable.length) return;
  const [entry, verdict] = undoable.pop();
  setVerdict(entry, verdict);
  select(shown.includes(entry) ? shown.indexOf(entry) : current);
}

// A spreadsheet must not run a benchmark's or a file's name as a formula.
const csvCell = text =>
  `"${(/^'*(\s*[=+\-@＝＋－＠]|[\t\r])/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;

function save() {
  // An empty verdict takes back one that the release has.
  const lines = entries.filter(entry => verdictOf(entry) || entry.stored).map(entry => [
    csvCell(data.benchmarks[entry.benchmark]), entry.item, entry.row, verdictOf(entry),
    entry.itemDigest, entry.rowDigest, csvCell(data.sources[entry.source]), sourceRowOf(entry),
  ].join());
  const header = "\ufeffbenchmark,item,row,verdict,item_digest,row_digest,source,source_row";
  const csv = [header, ...lines, ""].join("\r\n");
  const href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "decisions.csv" }).click();
}

// Marking

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

// Each run of letters that is long enough to mean something, as [letters, start, end].
function runsOf(text) {
  const letters = [...text.matchAll(/[\p{L}\p{Nd}]/gu)], runs = [];
  for (let first = 0; first < letters.length; first++) {
    let run = "", size = 0, last = first;
    for (; last < letters.length && size < SHARED_RUN; last++) {
      run += letters[last][0].toLowerCase();
      size += letters[last][0] < "\x80" && isNaN(letters[last][0]) ? 1 : 2;
    }
    const end = letters[last - 1].index + letters[last - 1][0].length;
    if (size >= SHARED_RUN) runs.push([run, letters[first].index, end]);
  }
  return runs;
}

function marked(text, otherRuns, texts, whole = []) {
  const marks = new Array(text.length).fill("");
  const markEach = (wanted, kind, fits = () => true) => {
    for (let at = wanted ? text.indexOf(wanted) : -1; at >= 0; at = text.indexOf(wanted, at + 1)) {
      if (fits(at, at + wanted.length)) marks.fill(kind, at, at + wanted.length);
    }
  };
  const isWholeNumber = (start, end) => !/\d/.test(text[start - 1] ?? "") && !/\d/.test(text[end] ?? "");
  for (const [run, start, end] of runsOf(text)) if (otherRuns.has(run)) marks.fill("shared", start, end);
  for (const option of whole) markEach(option, "shared", isWholeNumber);
  markEach(texts.passage, "shared");
  for (const number of texts.numbers ?? []) markEach(number, "number", isWholeNumber);
  const node = Object.assign(element("div", "text"), { lang: "ko" });
  for (let start = 0, end = 1; start < text.length; start = end++) {
    while (end < text.length && marks[end] === marks[start]) end++;
    node.append(marks[start] ? element("mark", marks[start], text.slice(start, end)) : text.slice(start, end));
  }
  return node;
}

// Showing

let shown = entries, current = 0;
const badge = entry => element("span", `state ${stateOf(entry)}`, LABELS[stateOf(entry)]);

function showDetail(entry) {
  if (!entry) return byId("detail").replaceChildren(entries.length ? "No pair fits the filters." : "Nothing to review.");
  const texts = textsOf(entry), runSet = parts => new Set(parts.flatMap(runsOf).map(([run]) => run));
  const inRow = runSet(texts.fields.map(([, text]) => text));
  const inItem = runSet([texts.stem, texts.context ?? "", ...texts.options]);
  const held = texts.options.filter(option => option.length > 1 && texts.fields.some(([, text]) => text.includes(option)));
  const section = (title, text, runs) => text ? [element("h2", "", title), marked(text, runs, texts, held)] : [];
  const scores = Object.entries(entry.scores).filter(([, score]) => score).map(([layer, score]) => `${layer} ${score.toFixed(2)}`);
  byId("detail").replaceChildren(
    element("p", "", badge(entry), data.sentences[entry.reason], " ", element("small", "", scores.join(", "))),
    element("div", "sides",
      element("section", "",
        element("p", "where", `${data.benchmarks[entry.benchmark]}, item ${entry.item}`),
        ...section("Passage", texts.context, inRow),
        ...section("Question", texts.stem, inRow),
        ...section("Options", texts.options.join("\n"), inRow),
        ...section("Right answer", texts.answer, inRow)),
      element("section", "",
        element("p", "where", `${addressOf(entry)}${texts.id ? `, id ${texts.id}` : ""}`),
        ...texts.fields.flatMap(([name, text]) => section(name, text, inItem)))));
}

// Only the rows in view exist, so 50,000 entries scroll like 20.
function showList() {
  const list = byId("list"), first = Math.max(Math.floor(list.scrollTop / ROW_HEIGHT) - 5, 0);
  const inView = shown.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 10);
  byId("track").replaceChildren(...inView.map((entry, offset) => {
    const where = `${data.benchmarks[entry.benchmark]} ${entry.item} · ${data.sources.length > 1 ? addressOf(entry) : `row ${entry.row}`}`;
    const node = element("div", "entry",
      element("div", "where", badge(entry), where), element("div", "", textsOf(entry).stem.slice(0, 100)));
    node.style.top = `${(first + offset) * ROW_HEIGHT}px`;
    if (first + offset === current) node.ariaCurrent = "true";
    node.onclick = () => select(first + offset);
    return node;
  }));
}

function select(position) {
  const list = byId("list");
  current = Math.max(Math.min(position, shown.length - 1), 0);
  const top = current * ROW_HEIGHT;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
  const waiting = entries.filter(entry => verdictOf(entry) !== entry.stored).length;
  byId("count").value = `${shown.length.toLocaleString("en")} of ${entries.length.toLocaleString("en")} pairs`
    + (waiting ? `; ${waiting} decisions are not yet in the release` : "");
  byId("undo").disabled = !undoable.length;
  showList();
  showDetail(shown[current]);
}

function filter() {
  const [benchmark, source, layer, verdict] = ["benchmark", "source", "layer", "verdict"].map(id => byId(id).value);
  const words = byId("search").value.trim().normalize().toLowerCase();
  shown = entries.filter(entry =>
    (!benchmark || entry.benchmark === Number(benchmark)) && (!source || entry.source === Number(source))
    && (!layer || layer in entry.scores) && (!verdict || stateOf(entry) === verdict)
    && (!words || searchable(entry).includes(words)));
  byId("track").style.height = `${shown.length * ROW_HEIGHT}px`;
  select(0);
}

// By the key's place, so that they also work while a Korean input method is on.
const KEYS = {
  KeyJ: () => select(current + 1), ArrowDown: () => select(current + 1),
  KeyK: () => select(current - 1), ArrowUp: () => select(current - 1),
  KeyL: () => decide("leak"), KeyC: () => decide("clean"), KeyU: undo,
  Slash: () => byId("search").focus(),
};
document.onkeydown = event => {
  if (event.code === "Escape") return byId("list").focus();
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (KEYS[event.code]) {
    event.preventDefault();
    KEYS[event.code]();
  }
};
for (const [id, names] of [["benchmark", data.benchmarks], ["source", data.sources]]) {
  names.forEach((name, index) => byId(id).add(new Option(name, index)));
}
byId("filters").oninput = event => {
  filter();
  if (event.target.matches("select")) byId("list").focus();
};
byId("leak").onclick = () => decide("leak");
byId("clean").onclick = () => decide("clean");
byId("undo").onclick = undo;
byId("save").onclick = save;
byId("list").onscroll = showList;
new ResizeObserver(showList).observe(byId("list"));
filter();
