// Drawing a list of clusters.

const found = document.getElementById("found");
const downloads = document.getElementById("downloads");

function facetButtons(facet, list) {
  const weights = sizesWithin(view.span);
  const tally = (value) =>
    list.filter((cluster) => weights[cluster] && facet.has(cluster, value)).length;
  const present = facet.values.filter((value) =>
    everyCluster.some((cluster) => facet.has(cluster, value)),
  );
  return (
    present.length > 1 &&
    group(
      facet.name,
      present.map((value) =>
        toggle(
          `${facet.key}-${value}`,
          listed(facet.key).includes(value),
          () => refilter(toggled(facet.key, value)),
          facet.coloured && value !== "failure" && el(`i.swatch.${tone(value)}`),
          facet.title(value),
          " ",
          el("span.tally", count(tally(value))),
        ),
      ),
    )
  );
}

function examples(cluster) {
  const hits = search(state.q)?.hits[cluster];
  const { traits } = detailsOf(cluster);
  const lines = matchingLines(cluster);
  if (changeOf(cluster)?.values.length) return changedValues(cluster);
  if (lines.length)
    return el(
      "div.examples.clamp.one",
      `${count(rowsOf(lines))} found: `,
      code(excerpt(lines[0][0], 100)),
    );
  const values = hits ? [] : matchingValues(slotsOf(cluster).flatMap((slot) => slot.values));
  if (values.length) return chips(values, values.length, 4);
  if (!hits && traits?.length) return traitList(traits);
  const lone = clusters.distinct[cluster] === 1 && ids[cluster] >= 0;
  if (lone && members.readable[starts[cluster]])
    return el("div.examples.text", highlighted(safe(members.text[starts[cluster]])));
  if (data.of_events ? !hits : lone || (columns.length && !hits)) return null;
  const few = matchingMembers(cluster).slice(0, data.of_events ? 1 : 8);
  const texts = few.map((member) =>
    excerpt(inline(members.readable[member] ?? members.text[member]), 150),
  );
  return el(
    "div.examples.clamp.one",
    hits > 0 && !lone && `${count(hits)} of ${count(clusters.distinct[cluster])} found: `,
    code(texts.map((text, at) => [at > 0 && "  ·  ", text])),
  );
}

function severityCell(cluster) {
  const [level, failure] = [clusters.severity[cluster], clusters.failure[cluster]];
  return [
    level && el(`span.badge.${tone(level)}`, level),
    failure && el("div.aside.failure", safe(clip(failure, 40))),
  ];
}

// A column is {kind, cell} with a `sort` or a `title`. On a phone, its `noun` follows its number.
function listColumns({ below = examples, domains = false, facts = true }) {
  const number = (sort, noun, value) => ({
    sort,
    kind: "number",
    noun,
    cell: (c) => count(value(c)),
  });
  const opener = (cluster) => {
    const [id, open] = [ids[cluster], clusterWith(state.open) === cluster];
    const spoken = { "aria-expanded": open, "aria-label": nameOf(cluster) };
    return button(
      `cluster-${id}`,
      () => go(opening(open ? "" : id)),
      spoken,
      STRAYS[id] ?? String(id),
    );
  };
  return [
    { sort: "cluster", kind: "id", cell: opener },
    changes && [
      { sort: "change", kind: "level", cell: changeCell },
      number("before", "before", (c) => changes.before[c]),
      number("after", "after", (c) => changes.after[c]),
    ],
    (!changes || view.span) && {
      ...number("size", `${unit}s`, sizeOf),
      cell: (c) => [
        count(sizeOf(c)),
        view.span && el("div.aside", `of ${count(clusters.size[c])}`),
      ],
    },
    !changes && number("distinct", "distinct", (c) => clusters.distinct[c]),
    domains && number("domains", "domains", (c) => clusters.n_domains[c]),
    clusters.severity && { sort: "severity", kind: "level", cell: severityCell },
    {
      sort: "pattern",
      kind: "wide",
      cell: (c) => [el("div.clamp", pattern(clip(headingOf(c), 1000))), below(c)],
    },
    ...data.context.map(
      (column) =>
        facts && {
          title: safe(column.name),
          kind: "context",
          cell: (c) => valueChips(valuesOf(column, c), column.total[c], 2),
        },
    ),
    facts && hasBursts && { sort: "burst", kind: "burst", cell: burstCell },
    facts &&
      time && {
        sort: "first-seen",
        kind: "time",
        cell: (c) =>
          time.first[c] !== null && [sparkline(c), el("div.aside", moment(time.first[c]))],
      },
  ]
    .flat()
    .filter(Boolean);
}

function sortHead(kind, name, title, sort) {
  const chosen = sort.name === name;
  const order = chosen ? (sort.rising ? "ascending" : "descending") : undefined;
  const change = () => refilter({ sort: chosen && !sort.reversed ? `-${name}` : name });
  return el(
    `th.${kind}`,
    { scope: "col", "aria-sort": order },
    button(`sort-${name}`, change, title),
  );
}

function clusterRows(cluster, heads) {
  const open = clusterWith(state.open) === cluster;
  // The whole row opens it, but neither another control nor selecting text does.
  const click = (event) => {
    if (!event.target.closest("button, a, .scroll") && getSelection().isCollapsed)
      control(`cluster-${ids[cluster]}`).click();
  };
  const kinds = ["row", open && "open", clusters.severity && tone(levelOf(cluster))].filter(
    Boolean,
  );
  return [
    el(
      `tr.${kinds.join(".")}`,
      { click },
      heads.map((it) =>
        el(
          `td.${it.kind}`,
          { "data-noun": it.sort === "size" && sizeOf(cluster) === 1 ? unit : it.noun },
          it.cell(cluster),
        ),
      ),
    ),
    open && el("tr.opened", el("td", { colspan: heads.length }, details(cluster))),
  ];
}

// Noise and novel items are no clusters. They stand last.
const countClusters = (list) =>
  list.length - list.slice(-2).filter((cluster) => ids[cluster] < 0).length;

function hasLines(list) {
  const lines = search(state.q)?.lines;
  return Boolean(lines) && list.some((cluster) => lines.hits[cluster]);
}

function describeFound(list, total) {
  const [hits, n] = [search(state.q)?.hits, countClusters(list)];
  const [noun, tally] = hasLines(list)
    ? [unit, (cluster) => rowsOf(matchingLines(cluster))]
    : ["item", (cluster) => hits[cluster]];
  const having = hits ? list.filter(tally) : [];
  const of = plural(total, "cluster");
  if (!having.length) return n < total || hits ? `${count(n)} of ${of}` : of;
  const [things, some] = [sum(Array.from(having, tally)), countClusters(having)];
  const others = n > some ? `, and ${count(n - some)} more by their patterns or values` : "";
  return `${plural(things, noun)} found, in ${count(some)} of ${of}${others}`;
}

function clusterList(tab, options = {}) {
  view.span = selectedSpan();
  const sort = sortOf(options.sort ?? data.sort);
  const { searched, anyTime, list } = select(
    tab,
    state.q,
    FACETS.map((facet) => listed(facet.key)),
    view.span,
    sort,
  );
  const [page, pager] = paged(list, "page", "cluster");
  const [heads, open] = [listColumns(options), clusterWith(state.open)];
  found.replaceChildren(describeFound(list, countClusters(SOURCES[tab]())));
  const pairs = () =>
    [...list].flatMap((cluster) => matchingMembers(cluster).map((member) => [cluster, member]));
  const inSpan = view.span ? [["size_in_span", sizeOf]] : [];
  const table = el(
    "table.list",
    el(
      "thead",
      el(
        "tr",
        heads.map((it) =>
          it.sort
            ? sortHead(it.kind, it.sort, SORTS[it.sort].title, sort)
            : el(`th.${it.kind}`, it.title),
        ),
      ),
    ),
    open >= 0 &&
      !page.includes(open) &&
      el(
        "tbody.linked",
        el(
          "tr",
          el(
            "td.aside",
            { colspan: heads.length },
            `${nameOf(open)} is not on this page of the list.`,
          ),
        ),
        clusterRows(open, listColumns({ ...options, below: examples })),
      ),
    el(
      "tbody",
      page.map((cluster) => clusterRows(cluster, heads)),
    ),
  );
  const filters = [options.tools, ...FACETS.map((facet) => facetButtons(facet, searched))].filter(
    Boolean,
  );
  downloads.replaceChildren(
    action("csv-clusters", () => downloadClusters(list, inSpan), "Clusters as CSV"),
    hasLines(list)
      ? action("csv-lines", () => downloadLines(list), "Lines found as CSV")
      : action("csv-items", () => downloadItems(pairs()), "Items as CSV"),
  );
  return [
    time && timeline(anyTime),
    filters.length > 0 && el("div.tools", filters),
    el(
      "div.paged",
      el("div.card", table, !list.length && el("p.empty", "There is no such cluster.")),
      pager,
    ),
  ];
}
