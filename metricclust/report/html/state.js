// What is on screen is a function of the address, so it survives a reload and can be linked to.

const PAGE = 50;
let state = {};

function readAddress() {
  state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

// The address with these changes; an empty value drops its key.
function address(changes) {
  const entries = Object.entries({ ...state, ...changes });
  return `#${new URLSearchParams(entries.filter(([, value]) => value || value === 0))}`;
}

function go(changes, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", address(changes));
  draw();
}

// A change of what is listed starts again at the top of the list.
const refilter = (changes, replace) =>
  go({ page: "", ...opening(""), ...changes }, replace);
const opening = (id) => ({ open: id, mpage: "", lpage: "", all: "" });
const listed = (key) => (state[key] ?? "").split(",").filter(Boolean);

// The list in the address, with this value added or dropped.
function toggled(key, value, values = listed(key)) {
  return {
    [key]: (values.includes(value) ? values.filter((it) => it !== value) : [...values, value]).join(
      ",",
    ),
  };
}

// Only one page of a list is ever drawn. This gives its rows, and the controls that turn it.
function paged(rows, key, noun, size = PAGE) {
  const last = Math.max(Math.ceil(rows.length / size), 1);
  const within = (page) => Math.min(Math.max(Math.trunc(page) || 1, 1), last);
  const page = within(state[key]);
  const turn = (to) => {
    if (within(to) === page) return;
    go({ [key]: within(to), ...(key === "page" && opening("")) });
    const list = control(`${key}-at`).closest(".paged");
    if (list.getBoundingClientRect().top < 0) list.scrollIntoView();
  };
  const step = (name, to) =>
    action(`${key}-${name}`, () => turn(to), { "aria-disabled": within(to) === page }, name);
  const [from, to] = [(page - 1) * size, Math.min(page * size, rows.length)];
  const field = el("input", {
    type: "number",
    min: 1,
    max: last,
    value: page,
    "data-key": `${key}-at`,
    change: () => turn(field.value),
  });
  const pager =
    last > 1 &&
    el(
      "div.tools",
      { role: "group", "aria-label": `Pages of ${noun}s` },
      step("Previous", page - 1),
      el("label", "Page ", field, ` of ${count(last)}`),
      step("Next", page + 1),
      el("span.aside", `${count(from + 1)} to ${count(to)} of ${plural(rows.length, noun)}`),
    );
  return [Array.from(rows.slice(from, to)), pager];
}
