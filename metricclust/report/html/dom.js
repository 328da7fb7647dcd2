// Building the page. Users' text only ever becomes text nodes and the values of attributes.

// el("td.number", {title: "..."}, child, ...): empty children are skipped, and arrays flattened.
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), classes, children);
}

function svg(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

function fill(node, classes, children) {
  node.classList.add(...classes.filter(Boolean));
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node || typeof child === "string") node.append(child);
    else
      for (const [key, value] of Object.entries(child || {})) {
        if (typeof value === "function") node.addEventListener(key, value);
        else if (value !== undefined) node.setAttribute(key, value);
      }
  }
  return node;
}

// A control keeps the focus across a redraw by its key.
const button = (key, click, ...content) =>
  el("button", { type: "button", "data-key": key, click }, content);
const control = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);
const classed = (node, ...classes) => fill(node, classes, []);
const action = (...parts) => classed(button(...parts), "action");
const toggle = (key, pressed, click, ...content) =>
  action(key, click, { "aria-pressed": pressed }, content);
const group = (name, ...controls) =>
  el("span.group", { role: "group", "aria-label": name }, controls);
const aside = (...content) => el("p.aside", content);
const section = (title, note, ...content) =>
  el("section", title && el("h2", title), note && aside(note), content);

const toast = document.getElementById("toast");
let toastTimer;
function announce(message) {
  toast.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), 4000);
}

const count = (n) => n.toLocaleString("en-US");
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const short = (x) => String(Number(x.toPrecision(3)));
const capital = (word) => word[0].toUpperCase() + word.slice(1);
const range = (start, end) => Array.from({ length: end - start }, (_, at) => start + at);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const compare = (a, b) => (a > b) - (a < b);

function percent(part, whole) {
  const share = (100 * part) / whole;
  if (share > 0 && share < 1) return "<1%";
  return share > 99 && share < 100 ? ">99%" : `${Math.round(share)}%`;
}

// A function that remembers its last answer.
function remembering(compute) {
  let key, answer;
  return (...given) => {
    const wanted = JSON.stringify(given);
    if (wanted !== key) [answer, key] = [compute(...given), wanted];
    return answer;
  };
}

// Users' text

const UNSEEN = /(?! )[\p{C}\p{Z}\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0]/gu;

function escaped(character) {
  const code = character.codePointAt(0);
  const hex = (n, digits) => n.toString(16).padStart(digits, "0");
  if (code >= 0xdc80 && code <= 0xdcff) return `\\x${hex(code - 0xdc00, 2)}`; // A stray byte.
  const named = { "\t": "\\t", "\n": "\\n", "\r": "\\r" }[character];
  return (
    named ??
    (code < 0x100
      ? `\\x${hex(code, 2)}`
      : code < 0x10000
        ? `\\u${hex(code, 4)}`
        : `\\U${hex(code, 8)}`)
  );
}

// With control codes, invisible characters and stray bytes in escapes, as in the terminal.
const safe = (text) => text.replace(UNSEEN, escaped);
const safeLines = (text) => text.replace(/\r(?=\n|$)/g, "").replace(/[^\n\t]+/g, safe);

const code = (...content) => el("span.text", content);
const clip = (text, limit) =>
  text.length > limit ? `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}…` : text;

const MORE_CHIPS = 200;

// A value is [text, rows], with `true` after them if it is rare. Past `most`, a button shows more.
function chips(values, total = values.length, most = values.length) {
  const chip = ([value, n, odd]) =>
    el(
      odd ? "span.chip.odd" : "span.chip",
      code(safe(clip(value, 200)) || "(empty)"),
      el("b", `×${count(n)}`),
    );
  const more = total > most && `+${count(total - most)} more`;
  const extend = () => {
    const longer = chips(values, total, Math.min(most + MORE_CHIPS, values.length));
    node.replaceWith(longer);
    fill(longer.children[most], [], [{ tabindex: -1 }]).focus();
  };
  const node = el(
    "span.chips",
    values.slice(0, most).map(chip),
    most < values.length
      ? el("button.more", { type: "button", click: extend }, more)
      : more && el("span.aside", more),
  );
  return node;
}
