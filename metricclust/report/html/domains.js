// The selected names, rolled up by registered domain.

const domainOfMember = remembering(() => running(data.domains.steps).subarray(1));
const domainNames = remembering(() => {
  const names = [...data.domains.names];
  domainOfMember().forEach((domain, member) => (names[domain] ||= members.text[member]));
  return names;
});

// By domain: its figures, and in `chain` a way from one of its members to the next.
const rollUp = remembering(() => {
  const [domainOf, n] = [domainOfMember(), domainNames().length];
  const [size, distinct, n_clusters] = range(0, 3).map(() => new Float64Array(n));
  const [last, chain] = [new Int32Array(n).fill(-1), new Int32Array(starts.at(-1))];
  const owner = new Int32Array(starts.at(-1));
  for (const cluster of everyCluster) {
    for (let member = starts[cluster]; member < starts[cluster + 1]; member++) {
      const [domain, rows] = [domainOf[member], countOf(member)];
      if (!rows) continue;
      size[domain] += rows;
      distinct[domain] += 1;
      n_clusters[domain] += ids[cluster] >= 0 && last[domain] < starts[cluster];
      [owner[member], chain[member], last[domain]] = [cluster, last[domain], member];
    }
  }
  return { figures: { size, distinct, n_clusters }, last, chain, owner };
});

// What stands for each of a domain's clusters, with its rows there, the heaviest first.
function familiesOf(domain) {
  const [{ last, chain, owner }, own] = [rollUp(view.key), []];
  for (let member = last[domain]; member >= 0; member = chain[member]) own.push(member);
  own.sort((a, b) => countOf(b) - countOf(a) || a - b);
  // Each name that is in no cluster stands alone.
  const families = Map.groupBy(own, (it) => (ids[owner[it]] < 0 ? ~it : owner[it]));
  const name = (cluster, [first, ...others]) => {
    if (!others.length) return members.text[first];
    return clusters.n_domains[cluster] > 1
      ? `${members.text[first]} and ${count(others.length)} more`
      : patternOf(cluster);
  };
  return Array.from(families, ([cluster, family]) => [
    name(cluster, family),
    sum(family.map(countOf)),
  ]).sort((a, b) => b[1] - a[1]);
}

const sortedDomains = remembering((key, { name, rising }) => {
  const [{ figures }, names] = [rollUp(key), domainNames()];
  const [keys, { size }] = [figures[name] ?? names, figures];
  return range(0, names.length)
    .filter((domain) => size[domain])
    .sort(
      (a, b) =>
        (rising ? 1 : -1) * compare(keys[a], keys[b]) ||
        size[b] - size[a] ||
        compare(names[a], names[b]),
    );
});

function domainsTab() {
  const titles = { size: "Rows", distinct: "Distinct", n_clusters: "Clusters" };
  const known = /^-?(name|size|distinct|n_clusters)$/.test(state.sort);
  const text = known ? state.sort : data.sort === "distinct" ? "distinct" : "size";
  const name = text.replace(/^-/, "");
  const sort = { name, reversed: name !== text, rising: (name === "name") === (name === text) };
  const [{ figures }, names, list] = [rollUp(view.key), domainNames(), sortedDomains(view.key, sort)];
  const [page, pager] = paged(list, "page", "domain");
  const row = (domain) => {
    const q = [state.q?.trim(), `"${names[domain]}"`].filter(Boolean).join(" ");
    const [href, families] = [address({ tab: "", sort: "", page: "", q }), familiesOf(domain)];
    return el(
      "tr.row",
      el("td.domain", el("a.text", { href }, highlighted(safe(names[domain])))),
      Object.entries(titles).map(([key, title]) =>
        el("td.number", { "data-noun": title.toLowerCase() }, count(figures[key][domain])),
      ),
      el("td.wide", chips(families.slice(0, 4), families.length)),
    );
  };
  found.replaceChildren(
    `${view.chosen ? `${count(list.length)} of ` : ""}${plural(names.length, "domain")}`,
  );
  const fields = [
    ["domain", (domain) => names[domain]],
    ...Object.keys(titles).map((key) => [key, (domain) => figures[key][domain]]),
  ];
  downloads.replaceChildren(
    action("csv-domains", () => downloadTable("domains.csv", fields, list), "Domains as CSV"),
  );
  const head = el(
    "tr",
    sortHead("domain", "name", "Domain", sort),
    Object.entries(titles).map(([key, title]) => sortHead("number", key, title, sort)),
    el("th.wide", "Largest families"),
  );
  const keeping = keepingTools();
  return [
    time && timeline(everyCluster),
    keeping && el("div.tools", keeping),
    el(
      "div.paged",
      el(
        "div.card",
        el("table.list", el("thead", head), el("tbody", page.map(row))),
        !list.length && el("p.empty", "There is no such domain."),
      ),
      pager,
    ),
  ];
}
