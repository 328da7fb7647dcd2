// Drawing a list of clusters.

const found = document.getElementById("found");
const downloads = document.getElementById("downloads");

function facetButtons(facet, list) {
  const tally = (value) => list.filter((cluster) => facet.has(cluster, value)).length;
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
  const hits = hasHits(cluster) && distinctOf(cluster);
  const { traits } = detailsOf(cluster);
  const lines = hasHits(cluster) ? chosenLines(cluster) : [];
  const changed = changedValues(cluster);
  if (lines.length) {
    const first = code(excerpt(lineWriter()(lines[0]), 100));
    return [changed, el("div.examples.clamp.one", `${count(weightOf(lines))} found: `, first)];
  }
  if (changed.length) return changed;
  const values = hits ? [] : matchingValues(slotsOf(cluster).flatMap((slot) => slot.values));
  if (values.length) return chips(values, values.length, 4);
  if (!hits && traits?.length) return traitList(traits);
  const lone = clusters.distinct[cluster] === 1 && ids[cluster] >= 0;
  if (lone && members.readable[starts[cluster]])
    return el("div.examples.text", highlighted(safe(members.text[starts[cluster]])));
  if (data.of_events ? !hits : lone || (columns.length && !hits)) return null;
  const few = chosenMembers(cluster).slice(0, data.of_events ? 1 : 8);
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
  const number = (sort, noun, value, wholes) => ({
    sort,
    kind: "number",
    noun,
    cell: (c) => [count(value(c)), value(c) < wholes[c] && el("div.aside", `of ${count(wholes[c])}`)],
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
      number("before", "before", beforeOf, changes.before),
      number("after", "after", afterOf, changes.after),
    ],
    !changes && number("size", `${unit}s`, sizeOf, clusters.size),
    !changes && number("distinct", "distinct", distinctOf, clusters.distinct),
    domains && number("domains", "domains", (c) => clusters.n_domains[c], []),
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
          cell: (c) => valueChips(...chosenValues(column, c), 2),
        },
    ),
    facts && hasBursts && { sort: "burst", kind: "burst", cell: burstCell },
    facts &&
      time && {
        sort: "first-seen",
        kind: "time",
        cell: (c) => firstSeen(c) !== null && [sparkline(c), el("div.aside", moment(firstSeen(c)))],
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

function describeFound(list, total) {
  const [n, of] = [countClusters(list), plural(total, "cluster")];
  const having = view.chosen ? list.filter(search(state.q) ? hasHits : sizeOf) : [];
  if (!having.length) return n < total || view.chosen ? `${count(n)} of ${of}` : of;
  const [rows, some] = [sum(Array.from(having, sizeOf)), countClusters(having)];
  const items = logLines ? rows : sum(Array.from(having, distinctOf));
  const things = [plural(items, logLines ? unit : "item"), "found, in", count(some), "of", of];
  const weight = items < rows ? `, with ${plural(rows, unit)}` : "";
  const others = n > some ? `, and ${count(n - some)} more by their patterns or values` : "";
  return things.join(" ") + weight + others;
}

function clusterList(tab, options = {}) {
  const sort = sortOf(options.sort ?? data.sort);
  const facets = FACETS.map((facet) => listed(facet.key));
  const { searched, list } = select(tab, view.key, facets, sort);
  const [page, pager] = paged(list, "page", "cluster");
  const [heads, open] = [listColumns(options), clusterWith(state.open)];
  found.replaceChildren(describeFound(list, countClusters(SOURCES[tab]())));
  const pairs = () =>
    [...list].flatMap((cluster) => chosenMembers(cluster).map((member) => [cluster, member]));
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
  const filters = [
    options.tools,
    ...FACETS.map((facet) => facetButtons(facet, searched)),
    keepingTools(),
  ].filter(Boolean);
  downloads.replaceChildren(
    action("csv-clusters", () => downloadClusters(list), "Clusters as CSV"),
    logLines && view.chosen
      ? action("csv-lines", () => downloadLines(list), "Lines found as CSV")
      : action("csv-items", () => downloadItems(pairs()), "Items as CSV"),
  );
  return [
    time && timeline(list),
    filters.length > 0 && el("div.tools", filters),
    el(
      "div.paged",
      el("div.card", table, !list.length && el("p.empty", "There is no such cluster.")),
      pager,
    ),
  ];
}
