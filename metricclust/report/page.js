// Draws the report from the JSON in the page. Users' text only ever becomes text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const clusterById = new Map(data.clusters.map((cluster) => [cluster.id, cluster]));
const oddById = new Map(data.rare.odd.map((entry) => [entry.id, entry]));
const PAGE = 100;

const count = (n) => n.toLocaleString("en-US");
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const short = (x) => String(Number(x.toPrecision(4)));
// Times without a year lie in years that are all alike.
function stamp(seconds) {
  const { yearless, leap_year: year } = data.time;
  const dated = Math.abs(seconds - yearless) >= 100 * year;
  const time = dated ? seconds : yearless + ((seconds - yearless + 100 * year) % year);
  return new Date(time * 1000).toISOString().slice(dated ? 0 : 5, 19).replace("T", " ");
}

// el("td.number", {title: "..."}, child, ...): empty children are skipped, arrays flattened.
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), classes, children);
}

function svg(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

function fill(node, classes, children) {
  node.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node || typeof child === "string") node.append(child);
    else if (child) Object.entries(child).forEach(([key, value]) => node.setAttribute(key, value));
  }
  return node;
}

// Pieces of users' text

function pattern(text) {
  const pieces = text.split("<*>").map((piece, at) => [at > 0 && el("span.wild", "<*>"), piece]);
  return el("span.text", pieces);
}

function marked(pieces) {
  const mark = (piece) => (piece ? el("mark", piece) : el("mark.gap", { title: "Lacks a part" }));
  return el("span.text", pieces.map((piece, at) => (at % 2 ? mark(piece) : piece)));
}

function chips(pairs, total = pairs.length) {
  const chip = ([value, n, odd]) =>
    el(odd ? "span.chip.odd" : "span.chip", el("span.text", value || "(empty)"), el("b", count(n)));
  const more = total - pairs.length;
  return el("span.chips", pairs.map(chip), more > 0 && el("span.aside", `+${count(more)} more`));
}

const badge = (severity) => severity && el(`span.badge.${severity.toLowerCase()}`, severity);

const counted = (pairs) =>
  el("table.members", pairs.map(([pieces, n, below]) =>
    el("tr", el("td.number", count(n)), el("td", marked(pieces), below))));

// The times and the shown values of a variant's own rows.
const sighting = ({ first, last, context, n_values }) => [
  first !== null && el("div.aside", [...new Set([stamp(first), stamp(last)])].join(" to ")),
  context.map((pairs, at) => el("div", el("span.aside", `${data.shown[at]} `), chips(pairs, n_values[at]))),
];

// A cluster's rare members, after the usual one. In a log, the pattern stands for that.
function variants(cluster, limit = 5) {
  const odd = oddById.get(cluster.id);
  const shown = odd.variants.slice(0, limit).map((pair, at) => [...pair, sighting(odd.seen[at])]);
  const more = odd.n_variants - shown.length;
  return el("div.variants", counted(data.of_events ? shown : [odd.usual, ...shown]), more > 0 && el("p.aside", `${count(more)} more`));
}

// One cluster, opened

function details(cluster) {
  const field = (name, ...content) => [el("dt", name), el("dd", content)];
  const hidden = cluster.distinct - cluster.members.length;
  const wide = cluster.activity && activityChart(cluster.activity, 900, 110);
  return el("dl.details",
    (data.of_events || cluster.pattern.length > 200) &&
      field("Pattern", pattern(cluster.pattern)),
    field("Representative", el("span.text", cluster.representative)),
    cluster.slots.map((slot) => field(pattern(slot.name), chips(slot.values))),
    cluster.context.map((pairs, at) => field(data.shown[at], chips(pairs, cluster.n_values[at]))),
    cluster.n_domains < cluster.distinct && field(plural(cluster.n_domains, "domain"), chips(cluster.domains, cluster.n_domains)),
    wide && field("Activity", `${stamp(cluster.first)} to ${stamp(cluster.last)}`, wide),
    oddById.has(cluster.id) && (data.of_events || hidden > 0) &&
      field("Rare variants", variants(cluster, Infinity)),
    field("Members", counted(cluster.members),
      data.of_events && el("p.aside", "Each line is an example of those that differ from it only in numbers, ids and paths."),
      hidden > 0 && el("p.aside", `${count(hidden)} less common members are not in this report.`)),
  );
}

// Lists

// A table of rows that can be searched, sorted, paged and opened.
// A column is {name, cell, key?, rising?, kind?}; one with a key can be sorted by.
function listing({ rows, columns, words, open, noun, sortedBy }) {
  const state = { query: "", shown: PAGE, column: columns.find((c) => c.name === sortedBy) };
  state.rising = state.column?.rising;
  const haystack = new Map(rows.map((row) => [row, words(row).join("\n").toLowerCase()]));
  const search = el("input", { type: "search", placeholder: "Search", "aria-label": "Search" });
  const [status, body, more] = [el("span.aside", { role: "status" }), el("tbody"), el("button.more")];
  const heads = columns.map((column) => {
    const head = el(`th.${column.kind ?? "plain"}`, column.key ? el("button", column.name) : column.name);
    if (column.key) head.onclick = () => {
      state.rising = state.column === column ? !state.rising : column.rising;
      state.column = column;
      draw();
    };
    return head;
  });

  function line(row) {
    const tr = el("tr.row", columns.map((c) => el(`td.${c.kind ?? "plain"}`, c.cell(row))));
    if (!open) return tr;
    fill(tr, [], [{ tabindex: 0, "aria-expanded": false }]);
    const toggle = () => {
      const wasOpen = tr.getAttribute("aria-expanded") === "true";
      tr.setAttribute("aria-expanded", !wasOpen);
      if (wasOpen) tr.nextSibling.remove();
      else tr.after(el("tr.opened", el("td", { colspan: columns.length }, open(row))));
    };
    tr.onclick = () => getSelection().isCollapsed && toggle(); // Selecting text is no click.
    tr.onkeydown = (event) => event.key === "Enter" && toggle();
    return tr;
  }

  function draw() {
    const terms = state.query.toLowerCase().split(/\s+/);
    const found = rows.filter((row) => terms.every((term) => haystack.get(row).includes(term)));
    if (state.column) {
      const [key, sign] = [state.column.key, state.rising ? 1 : -1];
      found.sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
    }
    heads.forEach((head, at) => {
      const order = state.rising ? "ascending" : "descending";
      head.setAttribute("aria-sort", columns[at] === state.column ? order : "none");
    });
    body.replaceChildren(...found.slice(0, state.shown).map(line));
    const all = plural(rows.length, noun);
    status.textContent = state.query ? `${count(found.length)} of ${all}` : all;
    more.textContent = `Show more (${count(found.length - state.shown)} left)`;
    more.hidden = found.length <= state.shown;
  }

  search.oninput = () => draw(Object.assign(state, { query: search.value, shown: PAGE }));
  more.onclick = () => draw((state.shown += 5 * PAGE));
  draw();
  const table = el("table.list", el("thead", el("tr", heads)), body);
  return el("div.listing", el("div.tools", search, status), el("div.card", table), more);
}

const numbers = (name, key, rising) =>
  ({ name, key, rising, kind: "number", cell: (row) => count(key(row)) });

const clusterWords = (cluster) => [
  cluster.pattern, cluster.representative, cluster.severity ?? "", cluster.failure ?? "",
  ...[...cluster.members, ...(oddById.get(cluster.id)?.variants ?? [])].map(([pieces]) => pieces.join("")),
  ...[...cluster.context, cluster.domains ?? [], ...cluster.slots.map((slot) => slot.values)]
    .flat().map(([text]) => text),
];

function examples(cluster) {
  if (data.of_events || cluster.distinct < 2) return null;
  const few = cluster.members.slice(0, 6).map(([pieces]) => pieces.join(""));
  return el("div.examples.text", few.join("  ·  "));
}

function clusterList(clusters, { sortedBy, below = examples, extra, facts = true } = {}) {
  const columns = [
    { ...numbers("Cluster", (c) => c.id, true), kind: "id", cell: (c) => String(c.id) },
    numbers(data.unit, (c) => c.size),
    numbers("Distinct", (c) => c.distinct),
    extra,
    data.has_severity && { name: "Severity", key: (c) => c.rank, cell: (c) => [badge(c.severity), c.failure && el("span.aside", ` ${c.failure}`)] },
    {
      name: "Pattern", kind: "wide", rising: true, key: (c) => c.pattern,
      cell: (c) => [el("div.clamp", pattern(c.brief ?? c.pattern)), below(c)],
    },
    ...data.shown.map((name, at) =>
      facts && { name, kind: "context", cell: (c) => chips(c.context[at].slice(0, 2), c.n_values[at]) }),
    facts && data.time && {
      name: "First seen", kind: "time", rising: true, key: (c) => c.first ?? Infinity,
      cell: (c) => c.activity && [sparkline(c.activity), el("div.aside", stamp(c.first))],
    },
  ].filter(Boolean);
  return listing({ rows: clusters, columns, sortedBy, words: clusterWords, open: details, noun: "cluster" });
}

// Tabs

const section = (title, note, ...content) =>
  el("section", title && el("h2", title), note && el("p.aside", note), content);

const firstOf = (shown, all, what) =>
  shown < all && `The first ${count(shown)} of ${count(all)} ${what}; the rest are not in this report.`;

function clustersTab() {
  return section(null, data.left_out, clusterList(data.clusters, { sortedBy: data.sorted_by }));
}

function rareTab() {
  const { odd, n_odd, smallest, strays } = data.rare;
  const withOdd = odd.map((entry) => clusterById.get(entry.id));
  return [
    strays.map(({ name, members, distinct }) =>
      section(name, firstOf(members.length, distinct, "distinct items"), el("div.card.chart", counted(members)))),
    odd.length > 0 && section("Rare variants in large clusters", firstOf(odd.length, n_odd, "such clusters"),
      clusterList(withOdd, { below: variants, facts: false })),
    section("Smallest clusters", firstOf(smallest.length, data.n_clusters, "clusters, smallest first"),
      clusterList(smallest.map((id) => clusterById.get(id)))),
  ];
}

function domainsTab() {
  const { domains, n_domains } = data.domains;
  const columns = [
    { name: "Domain", rising: true, key: (d) => d.name, cell: (d) => el("b.text.name", d.name) },
    numbers(data.unit, (d) => d.size),
    numbers("Distinct", (d) => d.distinct),
    numbers("Clusters", (d) => d.n_clusters),
    { name: "Largest families", kind: "wide", cell: (d) => chips(d.families.slice(0, 4), d.n_families) },
  ];
  const words = (domain) => [domain.name, ...domain.families.map(([text]) => text)];
  return section(null, firstOf(domains.length, n_domains, "registered domains"),
    listing({ rows: domains, columns, words, noun: "domain", sortedBy: data.sorted_by }));
}

function spanningTab() {
  const { spanning, n_spanning } = data.domains;
  return section(null, firstOf(spanning.length, n_spanning, "clusters that span several domains"),
    clusterList(spanning.map((id) => clusterById.get(id)), {
      extra: numbers("Domains", (c) => c.n_domains),
      below: (cluster) => chips(cluster.domains, cluster.n_domains),
    }));
}

function chartsTab() {
  const card = (...content) => el("div.card.chart", section(...content));
  return [
    el("div.pair",
      card("Cluster sizes", "Clusters of each size, and their share of the data.", sizeChart(data.sizes)),
      card("Clusters against height", data.curve.note, heightChart(data.curve))),
    data.time && card("Activity", `${data.unit} in every ${data.time.span}.`,
      activityChart(data.time.counts, 1100, 150)),
    card("Dendrogram", data.tree.note, data.tree.leaves.length > 0 && dendrogram(data.tree)),
  ];
}

const tabs = [
  ["Clusters", clustersTab],
  ["Rare", rareTab],
  data.domains && ["Domains", domainsTab],
  data.domains && ["Across domains", spanningTab],
  ["Charts", chartsTab],
].filter(Boolean).map(([name, build]) => {
  const hash = `#${name.toLowerCase().replace(" ", "-")}`;
  return { hash, build, link: el("a", { href: hash }, name) };
});

function showTab() {
  const chosen = tabs.find((tab) => tab.hash === location.hash) ?? tabs[0];
  chosen.panel ??= el("div", chosen.build());
  tabs.forEach((tab) => tab.link.setAttribute("aria-current", tab === chosen));
  document.querySelector("main").replaceChildren(chosen.panel);
}

document.querySelector("nav").append(...tabs.map((tab) => tab.link));
addEventListener("hashchange", showTab);
showTab();
