// One cluster, opened.

const field = (name, ...content) => [el("dt", name), el("dd", content)];

// Of members that are equally far, only so many are marked.
const FARTHEST_MARKED = 3;
const MEMBERS = 25;
const LINES = 10;

// The rarest first.
function farthestOf(cluster) {
  const most = membersOf(cluster).reduce(
    (far, member) => Math.max(far, members.distance[member]),
    0,
  );
  return most
    ? membersOf(cluster)
        .filter((member) => members.distance[member] === most)
        .reverse()
    : [];
}

function memberList(cluster) {
  const [all, matching] = [membersOf(cluster), sizeOf(cluster) ? chosenMembers(cluster) : membersOf(cluster)];
  const list = [...(state.all ? all : matching)];
  const measured = ids[cluster] >= 0;
  const byDistance = measured && state.members === "distance";
  if (byDistance) list.reverse().sort((a, b) => members.distance[b] - members.distance[a]);
  const farthest = new Set(farthestOf(cluster).slice(0, FARTHEST_MARKED));
  const tag = (member) =>
    measured &&
    all.length > 1 &&
    (farthest.has(member)
      ? "farthest"
      : members.text[member] === representativeOf(cluster) && "representative");
  const [page, pager] = paged(list, "mpage", "member", MEMBERS);
  const order = (name, pressed, value) =>
    toggle(`by-${name}`, pressed, () => go({ members: value, mpage: "" }), `By ${name}`);
  const drawn = page.filter((member) => members.marks[member]);
  const [counted, missing] = [
    drawn.filter((member) => members.distance[member]),
    clusters.distinct[cluster] - all.length,
  ];
  const hasGap = (member) =>
    !columns.length && members.marks[member].some((at, n, marks) => n % 2 && at === marks[n - 1]);
  const kinds = [
    counted.length && "mark",
    counted.some(hasGap) && "gap",
    drawn.length > counted.length && "quiet",
  ].filter(Boolean);
  const header = columns.length ? [columns.map(safe).join("\t")] : [];
  return el(
    "div.paged",
    el(
      "div.tools",
      el("h3", plural(clusters.distinct[cluster], "member")),
      measured &&
        list.length > 1 &&
        group(
          "Order of the members",
          order("count", !byDistance, ""),
          order("distance", byDistance, "distance"),
        ),
      matching.length < all.length &&
        toggle(
          "matching",
          !state.all,
          () => go({ all: !state.all && 1, mpage: "" }),
          `Only the ${count(matching.length)} found`,
        ),
      copyButton(
        "copy-members",
        list.length < all.length ? "Copy those found" : "Copy all members",
        () => [...header, ...list.map(copied)].join("\n"),
      ),
      measured &&
        copyButton("copy-pattern", "Copy the pattern", () => shown(inline(patternOf(cluster)))),
    ),
    kinds.length > 0 && legend("the representative", ...kinds),
    memberTable(cluster, page, { tag, best: detailsOf(cluster).golden }),
    pager,
    missing > 0 && aside(`${plural(missing, "rarer member")} did not fit into this report.`),
    changes && aside("The members and their counts are those of both sides."),
    data.of_events &&
      clusters.size[cluster] > all.length &&
      aside("Each line stands for those that differ from it only in numbers, ids and paths."),
  );
}

// The selected lines of a log, as they were written.
function lineList(cluster) {
  const lines = chosenLines(cluster);
  if (!lines.length || (clusters.size[cluster] === 1 && !view.chosen)) return null;
  const [[page, pager], lineOf] = [paged(lines, "lpage", "line", LINES), lineWriter()];
  const weighted = page.some((row) => heldRows.weight[row] !== 1);
  const line = (row) =>
    el(
      "tr",
      weighted && el("td.number", count(heldRows.weight[row])),
      el("td.wide", foldable(code(highlighted(shown(lineOf(row)))), `found-${row}`)),
      changes && el("td", el("span.tag", heldRows.after[row] ? "after" : "before")),
    );
  const texts = () => lines.map((row) => shown(lineOf(row))).join("\n");
  const which = view.chosen ? " found" : "";
  return el(
    "div.paged.found",
    el(
      "div.tools",
      el("h3", plural(weightOf(lines), unit), which),
      copyButton("copy-found", `Copy the lines${which}`, texts),
    ),
    el("table.members", el("tbody", page.map(line))),
    pager,
  );
}

// How to see the rows that did not fit into the page.
function sampleNote(cluster) {
  if (!data.show) return null;
  const rows = range(rowStarts[cluster], rowStarts[cluster + 1]);
  const held = weightOf(rows.filter((row) => heldRows.member[row] >= 0));
  return (
    held < weightOf(rows) &&
    aside(
      `This report holds ${count(held)} of the cluster's ${plural(weightOf(rows), unit)}. `,
      "With any other options that made it, this command prints all: ",
      code(safe(`${data.show} ${ids[cluster]}`)),
    )
  );
}

function neighbours(cluster) {
  const { near } = detailsOf(cluster);
  if (!near) return aside("They were measured only for the first clusters of this large result.");
  if (!near.length) return aside("No other cluster is like this one.");
  const row = ([id, distance]) => {
    const other = clusterWith(id);
    const link = el("a", { href: address(opening(id)), "data-key": `near-${id}` }, `Cluster ${id}`);
    return el(
      "tr",
      el("td.link", other < 0 ? `Cluster ${id}` : link),
      el("td.link.aside", `at ${short(distance)}`),
      el(
        "td.wide",
        other < 0
          ? el("span.aside", "It has no rows in this report.")
          : el("div.clamp.one", pattern(clip(headingOf(other), 400))),
      ),
    );
  };
  return el("table.members.near", el("tbody", near.map(row)));
}

function slotValues({ values, numbers, sampled }, cluster) {
  const figures =
    numbers &&
    values.length > 5 &&
    ["least", "median", "greatest"]
      .map((name) => `${name} ${Number(numbers[name].toPrecision(15))}${numbers.unit}`)
      .join(", ");
  const remarks = [
    figures,
    sampled
      ? `in a sample of ${plural(sampled, unit)}`
      : isNarrowed(cluster) && `in all ${plural(clusters.size[cluster], unit)}`,
  ].filter(Boolean);
  const most = values.length > 16 ? 5 : 16;
  return [
    valueChips(values, values.length, most),
    remarks.length > 0 && aside(capital(remarks.join(", "))),
  ];
}

function details(cluster) {
  const { traits = [], domains, conflicts = [] } = detailsOf(cluster);
  const clustered = ids[cluster] >= 0;
  const leads = members.text[membersOf(cluster)[0]] === representativeOf(cluster);
  const [farthest, ...asFar] = farthestOf(cluster);
  const example = changeOf(cluster)?.example;
  const [whole, timed] = [inline(patternOf(cluster)), time && firstSeen(cluster) !== null];
  const burst = burstOf(cluster);
  const zoom = () => selectSpan(Math.floor(burst.start), Math.floor(burst.end) + 1);
  const comparing = address({
    tab: "compare",
    groups: [...new Set([...chosenGroups(), String(ids[cluster])])].join(","),
  });
  const facts = [
    clustered &&
      patternOf(cluster) !== members.text[starts[cluster]] &&
      (whole.length > 200 || data.of_events) &&
      field(
        "Pattern",
        foldable(pattern(whole.trimEnd(), data.of_events ? safeLines : safe), "pattern-lines"),
      ),
    example &&
      !chosenLines(cluster).length &&
      clusters.size[cluster] > 1 &&
      data.of_events &&
      field(
        changes.after[cluster] ? "A line of after" : "A line of before",
        foldable(code(shown(example)), "example-lines"),
      ),
    clustered &&
      !leads &&
      field(
        "Representative",
        foldable(code(shown(inline(representativeOf(cluster)))), "representative-lines"),
      ),
    clusters.size[cluster] > 1 &&
      slotsOf(cluster).map((slot) => field(pattern(slot.name), slotValues(slot, cluster))),
    traits.length > 0 &&
      field(
        "Set apart by",
        traitList(traits),
        el("a", { href: comparing }, "Compare it with other groups"),
      ),
    conflicts.length > 0 && field("Rows differ in", safe(conflicts.join(", "))),
    data.context.map((column) =>
      field(safe(column.name), valueChips(...chosenValues(column, cluster), 24)),
    ),
    domains &&
      clusters.n_domains[cluster] < clusters.distinct[cluster] &&
      field(
        plural(clusters.n_domains[cluster], "domain"),
        chips(domains, clusters.n_domains[cluster]),
      ),
    timed &&
      field(
        "Seen",
        period(firstSeen(cluster), lastSeen(cluster)),
        clusters.size[cluster] > 1 && activityChart([cluster], Math.min(chartWidth(), 720), 96),
      ),
    burst &&
      field("Burst", `${burstInWords(burst)} `, action("zoom-burst", zoom, "Select this span")),
    clusters.held[cluster] > MEMBERS &&
      farthest !== undefined &&
      field(
        "Farthest",
        code(safe(clip(inline(members.readable[farthest] ?? members.text[farthest]), 200))),
        el(
          "span.aside",
          ` at ${short(members.distance[farthest])}`,
          asFar.length > 0 && `, and ${count(asFar.length)} more as far`,
        ),
      ),
    clustered && ids.length > 1 && field("Nearest clusters", neighbours(cluster)),
    odd.get(ids[cluster])?.lines && field("Rare variants", variants(cluster, Infinity)),
  ]
    .flat()
    .filter(Boolean);
  return el(
    "div.details",
    sampleNote(cluster),
    view.chosen && lineList(cluster),
    facts.length > 0 && el("dl", facts),
    !view.chosen && lineList(cluster),
    memberList(cluster),
  );
}
