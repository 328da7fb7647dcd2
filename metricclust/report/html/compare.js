// Groups of records side by side: what sets each apart, and each column's values in it.

const GROUPS_OFFERED = 12;
const COLUMNS_COMPARED = 60;
// A column of numbers with no more values than this is read as codes.
const FEW_VALUES = 6;
const POSTCODES = /(?<![a-z])(zip|zipcode|post(al)?[\W_]?code)(?![a-z])/i;
const MOSTLY = 0.9;

const traitList = (traits) =>
  el(
    "div.chips",
    traits.map((trait) => el("span.chip", code(safe(trait)))),
  );
const namesColumn = (trait, at) =>
  trait.startsWith(columns[at]) && "=≤≥".includes(trait[columns[at].length]);
const isTrait = (cluster, at) => detailsOf(cluster).traits?.some((trait) => namesColumn(trait, at));
const largestGroups = remembering(() =>
  Array.from(everyCluster)
    .filter((c) => ids[c] >= 0)
    .sort((a, b) => clusters.size[b] - clusters.size[a])
    .slice(0, GROUPS_OFFERED),
);

function chosenGroups() {
  if (!TABS.compare) return [];
  return state.groups
    ? listed("groups").filter((id) => clusterWith(id) >= 0)
    : largestGroups().map((c) => String(ids[c]));
}

// For each of these columns, a map from a value to its rows among the members [start, end).
function tallies(start, end, places) {
  const maps = places.map(() => new Map());
  for (let member = start; member < end; member++) {
    const own = cellsOf(members.text[member]);
    places.forEach((at, n) =>
      maps[n].set(own[at], (maps[n].get(own[at]) ?? 0) + members.count[member]),
    );
  }
  return maps;
}

const talliesOfAll = remembering((places) => tallies(0, members.text.length, places));
const isBlank = (cell) => !cell?.trim();
const asDate = (cell) =>
  /^\d{4}-\d\d-\d\d/.test(cell) ? Date.parse(cell.slice(0, 10)) : NaN;
const SCALES = [
  { read: Number, write: (value) => String(Number(value.toPrecision(7))) },
  { read: asDate, write: (value) => new Date(value).toISOString().slice(0, 10), whole: true },
];

// How the values of a column lie on a line; nothing if they are labels.
function scaleOf(at, tally) {
  if (data.label_columns.includes(columns[at]) || POSTCODES.test(columns[at])) return null;
  const cells = [...tally.keys()].filter((cell) => !isBlank(cell));
  if (cells.some((cell) => /^0\d+$/.test(cell))) return null; // Only codes have leading zeros.
  return SCALES.find(({ read }) => {
    const n = cells.filter((cell) => Number.isFinite(read(cell))).length;
    return n > FEW_VALUES && n >= cells.length - 2;
  });
}

// The values at these shares of the rows; null without any number.
function quantiles(tally, { read }, shares) {
  const pairs = [...tally]
    .map(([cell, n]) => [isBlank(cell) ? NaN : read(cell), n])
    .filter(([value]) => Number.isFinite(value))
    .sort((a, b) => a[0] - b[0]);
  const total = sum(pairs.map(([, n]) => n));
  const at = (share) => {
    let reached = 0;
    return pairs.find(([, n]) => (reached += n) >= share * total)[0];
  };
  return pairs.length ? shares.map(at) : null;
}

function gauge(from, to, tick) {
  const x = (share) => `${100 * Math.min(Math.max(share, 0), 1)}%`;
  return svg(
    "svg.gauge",
    { "aria-hidden": true },
    svg("rect.track", { width: "100%", height: 6, y: 2 }),
    svg("line.reach", { x1: x(from), x2: x(to), y1: 5, y2: 5 }),
    tick !== undefined && svg("line.middle", { x1: x(tick), x2: x(tick), y1: 0, y2: 10 }),
  );
}

const shareOf = (name, n, total) => [
  el("div.share", name, el("span.aside", percent(n, total))),
  gauge(0, n / total),
];

function scaleProfile(tally, scale, [low, high]) {
  const spread = quantiles(tally, scale, scale.whole ? [0, 1, 0.5] : [0.1, 0.9, 0.5]);
  if (!spread) return null;
  const [from, to, median] = spread.map(scale.write);
  return [
    scale.whole
      ? el("div.dates", el("b", from), from !== to && [" to ", el("b", to)])
      : el("div.share", el("b", median), from !== to && el("span.aside", `${from} to ${to}`)),
    gauge(...spread.map((value) => (value - low) / (high - low || 1))),
  ];
}

// The few values of a column that is mostly blank say nothing of the group.
function columnProfile(tally, scale, extent) {
  const [total, filled] = [sum([...tally.values()]), [...tally].filter(([it]) => !isBlank(it))];
  const blanks = total - sum(filled.map(([, n]) => n));
  const blank = blanks > 0 && shareOf(el("i", "blank"), blanks, total);
  if (blanks > MOSTLY * total) return blank;
  const top = filled.sort((a, b) => b[1] - a[1]).slice(0, 2);
  const values =
    (scale && scaleProfile(tally, scale, extent)) ||
    top.map(([value, n]) => shareOf(code(safe(clip(value, 60))), n, total));
  return 2 * blanks > total ? [blank, values] : [values, blank];
}

function compareTab() {
  const chosen = chosenGroups();
  const groups = chosen.map(clusterWith);
  const telling = range(0, columns.length).map(
    (at) => groups.filter((cluster) => isTrait(cluster, at)).length,
  );
  const places = range(0, columns.length)
    .sort((a, b) => telling[b] - telling[a])
    .slice(0, COLUMNS_COMPARED);
  const inOrder = [...places].sort((a, b) => a - b);
  const [everyone, own] = [
    talliesOfAll(inOrder),
    groups.map((c) => tallies(starts[c], starts[c + 1], inOrder)),
  ];
  const total = sum(clusters.size);
  const row = (at) => {
    const all = everyone[inOrder.indexOf(at)];
    const scale = scaleOf(at, all);
    const extent = scale && quantiles(all, scale, [0.01, 0.99]);
    const profile = (tally) => columnProfile(tally, scale, extent);
    return el(
      "tr",
      el("th", { scope: "row" }, safe(columns[at])),
      groups.map((cluster, n) =>
        el(isTrait(cluster, at) ? "td.telling" : "td", profile(own[n][inOrder.indexOf(at)])),
      ),
      el("td", profile(all)),
    );
  };
  const head = (cluster) =>
    el(
      "th",
      { scope: "col" },
      el("a", { href: address({ tab: "", ...opening(ids[cluster]) }) }, nameOf(cluster)),
      el(
        "div.aside",
        `${plural(clusters.size[cluster], unit)}, ${percent(clusters.size[cluster], total)}`,
      ),
    );
  const traits = (cluster) => {
    const { traits } = detailsOf(cluster);
    return el(
      "td",
      traits?.length
        ? traitList(traits)
        : aside(traits ? "No one column" : "Not worked out for so small a group"),
    );
  };
  const choose = (id) =>
    toggle(
      `group-${id}`,
      chosen.includes(id),
      () => go({ groups: toggled("groups", id, chosen).groups || "none" }),
      `Cluster ${id}`,
    );
  const offered = [
    ...new Set([...largestGroups().map((cluster) => String(ids[cluster])), ...chosen]),
  ];
  return [
    el("div.tools", group("Groups to compare", offered.map(choose))),
    aside(
      "A trait gives its share in the group, and then in all other rows. Shaded cells set their group apart. ",
      "Numbers show their median and their middle 80%, and dates their range. ",
      ids.length > GROUPS_OFFERED && "To add another group, open it under Clusters. ",
      places.length < columns.length &&
        `These are ${places.length} of ${count(columns.length)} columns. `,
      sum(members.count) < total && "The columns count only the rows that this report holds.",
    ),
    el(
      "div.card",
      scrolling(
        "The groups side by side",
        el(
          "table.compare",
          el(
            "thead",
            el(
              "tr",
              el("td"),
              groups.map(head),
              el("th", { scope: "col" }, `All ${unit}s`, el("div.aside", plural(total, unit))),
            ),
          ),
          el(
            "tbody",
            el("tr", el("th", { scope: "row" }, "Set apart by"), groups.map(traits), el("td")),
            places.map(row),
          ),
        ),
      ),
    ),
  ];
}
