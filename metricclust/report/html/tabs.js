// The tabs, and drawing the one that the address names.

function rareTab() {
  const { odd: held, n_odd: total } = data.rare;
  const kinds = [
    ["variants", "Rare variants", total],
    ["smallest", "Smallest clusters"],
  ].filter(([, , n]) => n !== 0);
  const kind = rareKind();
  const tools =
    kinds.length > 1 &&
    group(
      "Show",
      kinds.map(([name, title]) =>
        toggle(`show-${name}`, name === kind, () => refilter({ show: name, sort: "" }), title),
      ),
    );
  const strays = Array.from(everyCluster.slice(-2))
    .filter((cluster) => ids[cluster] < 0)
    .map((cluster) =>
      aside(
        el("a", { href: address({ tab: "", ...opening(ids[cluster]) }) }, nameOf(cluster)),
        `: ${plural(clusters.distinct[cluster], "distinct item")} in no cluster.`,
      ),
    );
  if (kind === "smallest") {
    return [
      strays,
      !total &&
        aside(
          "No cluster has a member that is ten times rarer than its commonest, so these are the smallest clusters.",
        ),
      clusterList("smallest", { sort: "-size", tools }),
    ];
  }
  return [
    strays,
    aside(
      "These clusters have members that are at least ten times rarer than their commonest. ",
      held.length < total &&
        `They are the first ${count(held.length)} of ${count(total)} such clusters.`,
    ),
    legend(
      data.of_events ? "the usual line" : "the representative",
      "mark",
      ...(columns.length ? [] : ["gap"]),
    ),
    clusterList("variants", {
      sort: "contrast",
      tools,
      facts: false,
      below: (c) => clusterWith(state.open) !== c && variants(c, 4),
    }),
  ];
}

const rareKind = () => (state.show === "smallest" || !odd.size ? "smallest" : "variants");

function spanningTab() {
  const below = (cluster) =>
    detailsOf(cluster).domains && !view.chosen
      ? chips(detailsOf(cluster).domains.slice(0, 5), clusters.n_domains[cluster])
      : examples(cluster);
  return clusterList("across", { domains: true, below });
}

const having = (test) => remembering(() => everyCluster.filter(test));

// The clusters that each list may show.
const SOURCES = {
  clusters: () => everyCluster,
  variants: remembering(() => [...odd.keys()].map(clusterWith)),
  smallest: having((cluster) => ids[cluster] >= 0),
  across: having((cluster) => ids[cluster] >= 0 && clusters.n_domains[cluster] > 1),
};

const TABS = Object.fromEntries(
  [
    [
      "clusters",
      {
        title: changes ? "Changes" : "Clusters",
        build: () => clusterList("clusters"),
        searches: true,
      },
    ],
    data.review && ["review", { title: "Review", build: reviewTab, searches: true }],
    Object.values(data.details).some((it) => it.traits?.length) && [
      "compare",
      { title: "Compare", build: compareTab },
    ],
    ["rare", { title: "Rare", build: rareTab, searches: true }],
    data.domains && ["domains", { title: "Domains", build: domainsTab, searches: true }],
    data.domains && ["across", { title: "Across domains", build: spanningTab, searches: true }],
    ids.length > 0 && ["charts", { title: "Charts", build: chartsTab }],
  ].filter(Boolean),
);

const searchBox = document.getElementById("search");
let drawnOpen;

function draw() {
  const focused = document.activeElement?.dataset?.key;
  readAddress();
  readSelection();
  const name = Object.hasOwn(TABS, state.tab ?? "") ? state.tab : "clusters";
  const link = ([tab, { title }]) =>
    el(
      "a",
      {
        href: address({
          tab: tab !== "clusters" && tab,
          sort: "",
          show: "",
          page: "",
          ...opening(""),
        }),
        "aria-current": tab === name ? "page" : undefined,
        "data-key": `tab-${tab}`,
      },
      title,
    );
  document.querySelector("nav").replaceChildren(...Object.entries(TABS).map(link));
  document.getElementById("searching").hidden = !TABS[name].searches;
  if (!typing && searchBox.value !== (state.q ?? "")) searchBox.value = state.q ?? "";
  panel.replaceChildren(el("div", TABS[name].build()));
  if (view.chosen && name !== "review")
    found.append(...data.gaps.map((gap) => el("span.gap-note", safe(gap))));

  const opened = state.open !== drawnOpen && control(`cluster-${state.open}`);
  drawnOpen = state.open;
  const kept = focused && (control(focused) ?? panel.querySelector("[data-key]"));
  (opened || kept)?.focus?.({ preventScroll: true });
  const top = opened ? opened.getBoundingClientRect().top : 0;
  if (top < 0 || top > 0.75 * innerHeight) opened.closest("tr").scrollIntoView();
}

let typing = null;
searchBox.placeholder = `Search ${
  logLines ? plural(data.rows.n_held, unit) : plural(members.text.length, "item")
}`;
searchBox.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    typing = null;
    refilter({ q: searchBox.value }, Boolean(state.q)); // One step back leaves the whole search.
  }, 100);
});
addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey)
    return;
  if (event.key === "/" && searchBox.offsetParent) searchBox.focus();
  else if (event.key === "Escape" && state.open)
    (control(`cluster-${state.open}`)?.focus(), go(opening("")));
  else if (event.key === "j" && !event.defaultPrevented && panel.querySelector(".line button"))
    panel.querySelector(".line button").focus(); // In a review, with no line chosen yet.
  else return;
  event.preventDefault();
});
addEventListener("hashchange", draw);
let drawnWidth = innerWidth;
addEventListener("resize", () => drawnWidth !== (drawnWidth = innerWidth) && draw());
draw();
