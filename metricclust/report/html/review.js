// The tab in which a mapping is reviewed. Each card is a canonical, with its members and suggestions.

const CARDS = 25;
const ROWS_SHOWN = 4;
const unfolded = new Set();

const SHOWS = {
  suggestions: { title: "With suggestions", has: (group) => group.suggested.length > 0 },
  merged: { title: "With several members", has: (group) => group.rows.length > 1 },
  decided: {
    title: "Decided",
    has: (group) => isDecided(group) || group.suggested.some(isDecided),
  },
  all: { title: "All", has: () => true },
};

// A group in doubt is on the card of its suggestion. The cards with most at stake come first.
const allCards = remembering(() => {
  const stake = (group) => sum(group.suggested.map((other) => other.size));
  const cards = [...mapping().groups.values()].filter(
    (group) => !group.doubt || group.suggested.length,
  );
  for (const card of cards) {
    const rows = [card, ...card.suggested].flatMap((group) => group.rows);
    Object.assign(card, {
      stake: stake(card),
      texts: [card.name, ...rows.map((row) => row.variant)].map(plain),
    });
  }
  return cards.sort((a, b) => b.stake - a.stake || b.size - a.size);
});

const redecide = (...decision) => (decide(...decision), draw());
const matchesQuery = (text) => hasAll(text, termsOf(state.q));

// The focus goes on to the next suggestion that is open, on this page or the next.
function judge(group, verdict) {
  const undoing = decisions.verdicts.get(group.name) === verdict;
  redecide("verdicts", group.name, undoing ? undefined : verdict);
  if (undoing) return;
  const lines = [...panel.querySelectorAll(".line")];
  const after = lines.slice(lines.indexOf(document.activeElement.closest(".line")) + 1);
  let next = after.find((line) => line.matches(".pending"));
  if (!next && !panel.querySelector(".pending") && control("page-Next")?.ariaDisabled === "false") {
    control("page-Next").click();
    next = panel.querySelector(".pending");
  }
  next?.querySelector("button").focus();
}

const edit = (input) => (input.focus(), input.select());
const shortcut = (key, node) => fill(node, [], [{ "aria-keyshortcuts": key }]);

function reviewKeys(event) {
  const line = event.target.closest(".line");
  if (!line || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input"))
    return;
  const lines = [...panel.querySelectorAll(".line:has(button)")];
  const step = { j: 1, k: -1 }[event.key];
  if (step) lines[lines.indexOf(line) + step]?.querySelector("button").focus();
  else if (event.key === "e") edit(line.closest(".card").querySelector("input"));
  else if (["a", "r", "x"].includes(event.key))
    line.querySelector(`[aria-keyshortcuts="${event.key}"]`)?.click();
  else return;
  event.preventDefault();
}

function reviewCard(card) {
  const spellings = (group) =>
    byCount(group.rows.filter((row) => row.item === row.variant || row.count));
  const own = spellings(card).sort((a, b) => (b.variant === card.name) - (a.variant === card.name));
  const places = columnsFor(own.map((row) => row.member));
  const letters = (row) =>
    cellsOf(members.text[row?.member] ?? "").map((cell) =>
      plain(cell).replace(/[^\p{L}\p{N}]/gu, ""),
    );
  const reference = letters(own[0]);
  const width = 2 + (columns.length ? places.length : 1);
  const content = (row, note) => {
    if (row.member === undefined)
      return el("td.wide", { colspan: width - 2 }, code(highlighted(safe(row.variant))), note);
    const seen = letters(row);
    return cells(
      members.text[row.member],
      places,
      places.filter((at) => seen[at] !== (reference[at] ?? seen[at])),
    );
  };
  const line = (kind, row, buttons, note) => [
    el(
      `tr.line.${kind}`,
      el("td.choice", group(safe(clip(row.variant, 80)), buttons)),
      el("td.number", row.count ? count(row.count) : "–"),
      content(row, note),
    ),
    note &&
      row.member !== undefined &&
      el("tr.under", el("td", { colspan: 2 }), el("td", { colspan: width - 2 }, note)),
  ];
  const member = (row) => {
    const alone = row.group.rows.length === 1 && row.item === row.group.name;
    const takeOut = () => redecide("out", row.item, isOut(row) ? undefined : true);
    return line(
      isOut(row) ? "out" : "in",
      row,
      !alone &&
        shortcut("x", toggle(`out-${card.name}-${row.variant}`, isOut(row), takeOut, "Take out")),
    );
  };
  // The first rows of a group, and any that were taken out or searched for; the others on request.
  const some = (group, rows, most, name) => {
    const first = rows.filter(
      (row, at) => at < most || isOut(row) || (state.q && matchesQuery(plain(row.variant))),
    );
    const open = unfolded.has(group);
    const unfold = () => (open ? unfolded.delete(group) : unfolded.add(group), draw());
    const more = button(
      `more-${card.name}-${group.name}`,
      unfold,
      { "aria-expanded": open },
      name(rows.length - first.length),
    );
    return [
      first.map(member),
      first.length < rows.length &&
        el(
          "tr.line.under",
          el("td", { colspan: 2 }),
          el("td", { colspan: width - 2 }, classed(more, "more")),
        ),
      open && rows.filter((row) => !first.includes(row)).map(member),
    ];
  };
  const suggestion = (group) => {
    const [{ row, reason, distance }, verdict] = [group.doubt, decisions.verdicts.get(group.name)];
    const choice = (key, name, value) =>
      shortcut(
        key,
        toggle(`${name}-${group.name}`, verdict === value, () => judge(group, value), name),
      );
    const others = spellings(group).filter((other) => other.item !== row.item);
    return el(
      `tbody.suggestion.${verdict === undefined ? "undecided" : verdict ? "accepted" : "rejected"}`,
      line(
        verdict === undefined ? "pending" : verdict ? "in" : "out",
        row,
        [choice("a", "Accept", true), choice("r", "Reject", false)],
        el("span.aside.note", `${safe(reason)}; distance ${safe(distance)}`),
      ),
      some(
        group,
        others,
        columns.length ? ROWS_SHOWN : 0,
        (n) => `and its ${plural(n, columns.length ? "other row" : "other spelling")}`,
      ),
    );
  };
  const table = el(
    columns.length ? "table.members.records" : "table.members",
    columns.length > 0 &&
      el("thead", el("tr", el("td"), el("th.number", "Rows"), columnHeads(places))),
    el(
      "tbody",
      some(card, own, ROWS_SHOWN, (n) => plural(n, "more member")),
    ),
    card.suggested.map(suggestion),
  );
  return el(
    "section.card.review",
    { "aria-label": safe(clip(card.name, 80)) || "Blanked out" },
    canonicalField(card),
    columns.length ? scrolling("Rows", table) : table,
  );
}

// Typing decides at once, so that no click or key can lose it. Enter goes on to the members.
function canonicalField(card) {
  const locked = decisions.verdicts.get(card.name) === true;
  let before;
  const input = el("input.text", {
    type: "text",
    value: safe(canonicalOf(card)),
    placeholder: "Empty, so the members map to nothing",
    spellcheck: false,
    "data-key": `name-${card.name}`,
    readonly: locked ? "" : undefined,
    focus: () => (before = decisions.names.get(card.name)),
    input: () => {
      const typed = input.value.trim();
      decide("names", card.name, typed === safe(card.name) ? undefined : typed);
      found.replaceChildren(reviewProgress());
    },
    keydown: (event) => {
      if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
      event.preventDefault(); // Or Enter would go on to press the button that gets the focus.
      if (event.key === "Escape") decide("names", card.name, before);
      draw();
      const redrawn = control(`name-${card.name}`)?.closest(".card");
      (
        redrawn?.querySelector(".pending button") ?? redrawn?.querySelector(".line button")
      )?.focus();
    },
  });
  return el("label.canonical", el("span.aside", "Canonical"), input);
}

function reviewProgress() {
  const total = sum(allCards().map((card) => card.suggested.length));
  const more = [
    [decisions.out.size, "taken out"],
    [decisions.names.size, "renamed"],
  ].filter(([n]) => n);
  return [
    `${count(decisions.verdicts.size)} of ${plural(total, "suggestion")} decided`,
    ...more.map(([n, what]) => `${count(n)} ${what}`),
  ].join(", ");
}

function reviewTab() {
  const searched = allCards().filter(
    (card) =>
      card.texts.some(matchesQuery) || matchesQuery(plain(decisions.names.get(card.name) ?? "")),
  );
  const lists = Object.fromEntries(
    Object.entries(SHOWS).map(([name, { has }]) => [name, searched.filter(has)]),
  );
  const usual = state.q
    ? "all"
    : (["suggestions", "merged"].find((name) => lists[name].length) ?? "all");
  const show = Object.hasOwn(SHOWS, state.show ?? "") ? state.show : usual;
  const [page, pager] = paged(lists[show], "page", "group", CARDS);
  const key = (letter, meaning) => el("span", el("kbd", letter), ` ${meaning}`);
  found.replaceChildren(reviewProgress());
  downloads.replaceChildren(
    classed(
      action(
        "download",
        () => download(data.review.name, reviewedLines(), data.review),
        "Download the mapping",
      ),
      "main",
    ),
  );
  return [
    el(
      "div.tools",
      group(
        "Show",
        Object.entries(SHOWS).map(([name, { title }]) =>
          toggle(
            `show-${name}`,
            name === show,
            () => refilter({ show: name }),
            title,
            " ",
            el("span.tally", count(lists[name].length)),
          ),
        ),
      ),
    ),
    aside(
      "Give the downloaded file to the next run as ",
      code(`--mapping ${safe(data.review.name)}`),
      ", and it keeps these decisions.",
    ),
    !stored &&
      el(
        "p.hint",
        "This browser does not let the page keep your decisions. Download the mapping before you leave.",
      ),
    el(
      "p.aside.legend",
      key("a", "accept"),
      key("r", "reject"),
      key("x", "take out"),
      key("e", "edit the canonical"),
      key("j", "next line"),
      key("k", "line before"),
      columns.length > 0 && el("span", el("mark", "marked"), " differs from the first row"),
    ),
    el(
      "div.paged",
      { keydown: reviewKeys },
      page.map(reviewCard),
      !page.length && el("p.card.empty", "There is no such group."),
      pager,
    ),
  ];
}
