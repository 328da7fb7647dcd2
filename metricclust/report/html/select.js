// Which clusters a list has, and in which order.

// By name: the title, the key of a cluster, and whether the least comes first.
const SORTS = Object.fromEntries(
  [
    ["cluster", { title: "Cluster", key: (c) => ids[c], rising: true }],
    changes && ["change", { title: "Change", key: (c) => -c }], // The page's data has the worst first.
    changes && ["before", { title: "Before", key: beforeOf }],
    changes && ["after", { title: "After", key: afterOf }],
    hasBursts && ["burst", { title: "Burst", key: (c) => burstOf(c)?.score ?? 0 }],
    ["size", { title: `${capital(unit)}s` }],
    ["distinct", { title: "Distinct", key: distinctOf }],
    clusters.n_domains && ["domains", { title: "Domains", key: (c) => clusters.n_domains[c] }],
    clusters.severity && ["severity", { title: "Severity", key: (c) => clusters.gravity[c] }],
    [
      "pattern",
      {
        title: data.views.includes("entities") ? "Best row" : "Pattern",
        key: headingOf,
        rising: true,
      },
    ],
    time && [
      "first-seen",
      { title: "First seen", key: (c) => firstSeen(c) ?? Infinity, rising: true },
    ],
  ].filter(Boolean),
);

// A sort with a minus before it runs the other way.
function sortOf(usual) {
  const known = Object.hasOwn(SORTS, (state.sort ?? "").replace(/^-/, ""));
  const text = known ? state.sort : usual;
  const name = text.replace(/^-/, "");
  return {
    name,
    reversed: text !== name,
    rising: Boolean(SORTS[name]?.rising) !== (text !== name),
  };
}

// Ties keep the order of the page's data. Noise and novel items stay last.
function sorted(list, { name, rising }) {
  if (!SORTS[name]) return list;
  const weights = view.chosen?.sizes ?? clusters.size;
  const key = SORTS[name].key ?? ((cluster) => weights[cluster]);
  const keys = new Array(ids.length);
  for (const cluster of list) keys[cluster] = key(cluster);
  const sign = rising ? 1 : -1;
  return list.sort(
    (a, b) =>
      (ids[a] < 0) - (ids[b] < 0) || sign * compare(keys[a], keys[b]) || weights[b] - weights[a],
  );
}

// Each has a key in the address, its values, and a test of whether a cluster has one of them.
const FACETS = [
  changes && {
    key: "change",
    name: "Change",
    values: [...changes.kinds, "values"],
    has: (c, value) => (value === "values" ? changeOf(c)?.values.length > 0 : kindOf(c) === value),
    title: (value) => (value === "values" ? "Other values" : capital(value)),
  },
  clusters.severity && {
    key: "level",
    name: "Severity",
    coloured: true,
    values: [...LEVELS, "failure"],
    has: (c, value) => (value === "failure" ? clusters.failure[c] !== null : levelOf(c) === value),
    title: (value) => ({ failure: "Failures", none: "No level" })[value] ?? value,
  },
].filter(Boolean);

const passes = (facet, chosen) => (cluster) =>
  !chosen.length || chosen.some((value) => facet.has(cluster, value));

// The clusters of a tab that the address lets through, at each step of filtering.
const select = remembering((tab, selection, facets, sort) => {
  const searched = view.chosen ? SOURCES[tab]().filter(view.chosen.has) : SOURCES[tab]();
  const passed = FACETS.reduce(
    (list, facet, at) => list.filter(passes(facet, facets[at])),
    searched,
  );
  const inOrder = tab === "clusters" && sort.name === data.sort && !sort.reversed && !view.chosen;
  return { searched, list: inOrder ? passed : sorted(passed.slice(), sort) };
});
