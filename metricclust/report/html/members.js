// Items, with marks where they differ from the one that they are compared with.

const MOST_COLUMNS = 30;
const LINES_SHOWN = 8;
const LONG_TEXT = 1500;

const shown = data.of_events ? (text) => safeLines(text.trimEnd()) : safe;

function pattern(text, show = safe) {
  return code(
    text
      .split("<*>")
      .map((piece, at) => [at > 0 && el("span.wild", "<*>"), highlighted(show(piece))]),
  );
}

// `marks` are the starts and ends of spans, in code points.
function marked(text, marks, kind = "mark") {
  const [characters, show] = [
    Array.from(data.of_events ? text.trimEnd() : text),
    data.of_events ? safeLines : safe,
  ];
  const bounds = [0, ...(marks || []), Infinity];
  return code(
    bounds.slice(1).map((end, at) => {
      const piece = show(characters.slice(bounds[at], end).join(""));
      if (at % 2 === 0) return piece;
      return piece
        ? el(kind, piece)
        : kind === "mark" &&
            el("mark.gap", { role: "img", "aria-label": "A part is missing here" });
    }),
  );
}

// A long text, such as a stack trace, shows its first lines until it is asked for the rest.
function foldable(node, key) {
  const lines = node.textContent.split("\n").length;
  if (lines <= LINES_SHOWN + 1 && node.textContent.length <= LONG_TEXT) return node;
  const unfold = action(
    key,
    () => {
      const folded = node.classList.toggle("folded");
      unfold.setAttribute("aria-expanded", !folded);
    },
    { "aria-expanded": false },
    lines > LINES_SHOWN ? `All ${count(lines)} lines` : "All of it",
  );
  return [classed(node, "folded"), unfold];
}

function legend(reference, ...marks) {
  const meanings = {
    mark: [el("mark", "marked"), ` differs from ${reference}`],
    gap: [el("mark.gap"), " lacks a part of it"],
    quiet: [el("span.quiet", "dotted"), " differs, but the metric does not count it"],
  };
  return el(
    "p.aside.legend",
    marks.map((name) => el("span", meanings[name])),
  );
}

// The times and the shown values of a variant's own rows.
function sighting(seen) {
  return (
    seen &&
    el(
      data.of_events ? "div.seen" : "div.seen.beside",
      seen.first_seen !== null &&
        el("span.aside", `Seen ${period(seen.first_seen, seen.last_seen)}`),
      Object.entries(seen.context).map(([name, values]) =>
        el("span.named", el("span.aside", safe(name)), valueChips(values, seen.n_values?.[name], 5)),
      ),
    )
  );
}

function memberText(member) {
  const [text, readable] = [members.text[member], members.readable[member]];
  const node = marked(
    readable ?? text,
    members.marks[member],
    members.distance[member] ? "mark" : "span.quiet",
  );
  return [foldable(node, `lines-${member}`), readable && el("span.text.aside.raw", safe(text))];
}

// Of wide records, the columns in which these members differ come first.
function columnsFor(list) {
  if (columns.length <= MOST_COLUMNS) return range(0, columns.length);
  const differing = list.flatMap((member) => members.marks[member] || []);
  return [...new Set([0, ...differing, ...range(0, MOST_COLUMNS)])]
    .slice(0, MOST_COLUMNS)
    .sort((a, b) => a - b);
}

function cells(text, places, marks) {
  const all = cellsOf(text).map((cell) => safe(clip(cell, 300)));
  return places.map((at) =>
    el(
      "td.cell",
      { "data-column": safe(columns[at]) },
      code(marks && marks.includes(at) ? el(all[at] ? "mark" : "mark.gap", all[at]) : all[at]),
    ),
  );
}

const columnHeads = (places) => places.map((at) => el("th", { scope: "col" }, safe(columns[at])));
const copied = (member) =>
  columns.length ? cellsOf(members.text[member]).map(safe).join("\t") : shown(members.text[member]);

// A table too wide for the screen scrolls by itself, also by the keyboard.
const scrolling = (name, table) =>
  el("div.scroll", { tabindex: 0, role: "group", "aria-label": name }, table);

// `brief` has whole counts, and no distances or buttons. `tag` gives a word to put beside a member.
function memberTable(cluster, list, { brief = false, tag = () => null, best, seen } = {}) {
  const seenOf = seen ?? ((member) => memberSighting(cluster, member));
  const [places, measured] = [columnsFor(list), !brief && ids[cluster] >= 0];
  const sighted = columns.length > 0 && list.some(seenOf);
  const tagged = (member) => tag(member) && el(`span.tag.${tag(member)}`, tag(member));
  const row = (member) =>
    el(
      "tr",
      el("td.number", count(brief ? members.count[member] : countOf(member))),
      measured && el("td.number.distance", short(members.distance[member])),
      columns.length
        ? [
            el("td", tagged(member)),
            cells(members.text[member], places, members.marks[member]),
            sighted && el("td", sighting(seenOf(member))),
          ]
        : el("td.wide", memberText(member), tagged(member), sighting(seenOf(member))),
      !brief &&
        el(
          "td.copy",
          copyButton(
            `copy-${member}`,
            "Copy",
            () => copied(member),
            `Copy ${safe(clip(inline(members.text[member]), 60))}`,
          ),
        ),
    );
  const head = el(
    "tr",
    el("th.number", `${capital(unit)}s`),
    measured && el("th.number", "Distance"),
    columns.length
      ? [el("td"), columnHeads(places), sighted && el("th", "Seen")]
      : el("th.wide", "Member"),
    !brief && el("td"),
  );
  const table = el(
    columns.length ? "table.members.records" : "table.members",
    (!brief || columns.length > 0) && el("thead", head),
    el(
      "tbody",
      best &&
        el(
          "tr.best",
          el("td", { colspan: 2 }),
          el("td", el("span.tag", "best row")),
          cells(best, places),
        ),
      list.map(row),
    ),
  );
  return [
    columns.length ? scrolling(`Rows of ${nameOf(cluster)}`, table) : table,
    places.length < columns.length &&
      aside(
        `These are ${places.length} of ${count(columns.length)} columns, with those that differ first. The CSV of items has them all.`,
      ),
  ];
}

// A cluster's rare variants: lines in a log, and otherwise members after the usual one.
function variants(cluster, most) {
  const { usual: usualLine, lines, members: own, n_variants: total } = odd.get(ids[cluster]);
  const first = (lines ?? own).slice(0, most);
  const line = ({ text, marks, seen, count: n }) =>
    el("tr", el("td.number", count(n)), el("td.wide", marked(text, marks), sighting(seen)));
  const usual = starts[cluster];
  return el(
    "div.variants",
    lines
      ? el(
          "table.members",
          el(
            "tbody",
            el("tr", el("td"), el("td.wide", marked(usualLine), el("span.tag.usual", "usual"))),
            first.map(line),
          ),
        )
      : memberTable(cluster, [usual, ...first.map(([member]) => member)], {
          brief: true,
          seen: (it) =>
            hasRows && (own.find(([member]) => member === it)?.[1] ?? memberSighting(cluster, it)),
          tag: (it) => it === usual && "usual",
        }),
    total > first.length && aside(`+${plural(total - first.length, "more rare variant")}`),
  );
}
