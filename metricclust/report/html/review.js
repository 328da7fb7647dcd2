// The tab in which a mapping is reviewed. Each card is a canonical, with its members and suggestions.

const CARDS = 25;
const ROWS_SHOWN = 4;
const unfolded = new Set();
// For each part of a card, a function that builds it anew.
const builders = new WeakMap();
// The card that waits for another to be joined with it, and the line whose field is open.
let joining, editing;

const SHOWS = {
  suggestions: { title: "With suggestions", has: (group) => group.suggested.length > 0 },
  merged: { title: "With several members", has: (group) => group.rows.filter((row) => row.count).length > 1 },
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

const matchesQuery = (text) => hasAll(text, termsOf(state.q));
const shortcut = (key, node) => fill(node, [], [{ "aria-keyshortcuts": key }]);
const enter = (line) => line?.querySelector("button")?.focus();
const spellingsOf = (group) =>
  byCount(group.rows.filter((row) => row.item === row.variant || row.count));

function part(build) {
  const node = build();
  builders.set(node, build);
  return node;
}

// A card may have hundreds of lines, so only the part with this control is drawn again.
function redraw(key) {
  const old = control(key).closest("tbody");
  const node = part(builders.get(old));
  old.replaceWith(node);
  (control(key) ?? node.querySelector("button"))?.focus({ preventScroll: true });
  showProgress();
}

function showProgress() {
  const total = sum(allCards().map((card) => card.suggested.length));
  const more = [
    [decisions.out.size, "taken out"],
    [decisions.split.size, "split off"],
    [decisions.joins.size, "joined"],
    [decisions.names.size + decisions.splitNames.size, "renamed"],
  ].filter(([n]) => n);
  const decided = allCards()
    .flatMap((card) => card.suggested)
    .filter((group) => !isPending(group));
  found.replaceChildren(
    [
      `${count(decided.length)} of ${plural(total, "suggestion")} decided`,
      ...more.map(([n, what]) => `${count(n)} ${what}`),
    ].join(", "),
  );
  const unsaved = nUndownloaded();
  document
    .getElementById("unsaved")
    ?.replaceChildren(unsaved ? `${plural(unsaved, "decision")} not downloaded yet` : "");
  control("show-decided")
    ?.querySelector(".tally")
    .replaceChildren(count(searchedCards().filter(SHOWS.decided.has).length));
  for (const field of panel.querySelectorAll("textarea")) field.dispatchEvent(new Event("renamed"));
}

const isPending = (group) =>
  ["verdicts", "names", "joins"].every((kind) => !decisions[kind].has(group.name));

// The focus goes on to the next suggestion that is open, on this page or a later one.
function judge(group, verdict, key) {
  const undoing = decisions.verdicts.get(group.name) === verdict;
  decide("verdicts", group.name, undoing ? undefined : verdict);
  if (verdict && !undoing) decide("names", group.name, undefined);
  redraw(key);
  if (undoing) return;
  const lines = [...panel.querySelectorAll(".line")];
  const after = lines.slice(lines.indexOf(control(key).closest(".line")) + 1);
  let next = after.find((line) => line.matches(".pending"));
  if (!next && control("page-Next")?.ariaDisabled === "false") {
    control("page-Next").click();
    next = panel.querySelector(".pending") ?? panel.querySelector(".line");
  }
  enter(next ?? panel.querySelector(".pending"));
}

// The first press picks a card, and the second joins it to another. The larger keeps its name.
function join(card) {
  if (decisions.joins.has(card.name)) decide("joins", card.name, undefined);
  else if (!joining) {
    joining = card;
    announce("Now press Join on the other card.");
  } else {
    const [to, from] = [joining, card].map((it) => rootOf(it)).sort((a, b) => b.size - a.size);
    if (to !== from) {
      // A typed name outlasts one that was not typed.
      if (!decisions.names.has(to.name)) decide("names", to.name, decisions.names.get(from.name));
      decide("joins", from.name, to.name);
      announce(`Joined as ${safe(clip(canonicalOf(to), 80))}.`);
    }
    joining = undefined;
  }
  draw();
}

function reviewKeys(event) {
  const line = event.target.closest(".line");
  if (!line || event.ctrlKey || event.metaKey || event.altKey) return;
  const [step, card] = [{ j: 1, k: -1 }[event.key], line.closest(".card")];
  const keyed = `[aria-keyshortcuts="${event.key}"]`;
  if (step) {
    const lines = [...panel.querySelectorAll(".line")].filter((it) => it.querySelector("button"));
    enter(lines[lines.indexOf(line) + step]);
  } else if (event.key === "e") {
    // A line that has a canonical of its own opens a field for it.
    if (line.dispatchEvent(new Event("edit", { cancelable: true })))
      edit(card.querySelector("textarea"));
  } else if (event.key === "m") card.querySelector(keyed).click();
  else if (["a", "r", "x", "s"].includes(event.key)) line.querySelector(keyed)?.click();
  else return;
  event.preventDefault();
}

const edit = (field) => (field.focus(), field.select());

function reviewCard(card) {
  const own = spellingsOf(card).sort((a, b) => (b.variant === card.name) - (a.variant === card.name));
  const places = columnsFor(own.map((row) => row.member));
  const letters = (row) =>
    cellsOf(members.text[row?.member] ?? "").map((cell) =>
      plain(cell).replace(/[^\p{L}\p{N}]/gu, ""),
    );
  const reference = letters(own[0]);
  const width = 2 + (columns.length ? places.length : 1);
  const keyOf = (action, row) => `${action}-${card.name}-${row.variant}`;
  const under = (...content) =>
    el("tr.under", el("td", { colspan: 2 }), el("td", { colspan: width - 2 }, content));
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
  // `naming` is for a line whose canonical is not the card's.
  const line = (kind, row, buttons, note, naming) => {
    const key = keyOf("own", row);
    const leave = () => {
      editing = undefined;
      redraw(node.querySelector("button").dataset.key);
    };
    const open = (event) => {
      event.preventDefault();
      editing = key;
      redraw(node.querySelector("button").dataset.key);
      edit(control(key));
    };
    const node = el(
      `tr.line.${kind}`,
      naming && { edit: open },
      el("td.choice", group(safe(clip(row.variant, 80)), buttons)),
      el("td.number", row.count ? count(row.count) : "–"),
      content(row, note),
    );
    return [
      node,
      note && row.member !== undefined && under(note),
      naming &&
        (editing === key || naming.isTyped()) &&
        under(canonicalField(key, naming, leave, "Its canonical")),
    ];
  };
  const move = (kind, key, title, row) => {
    const moved = decisions[kind].has(row.item);
    const click = () => {
      decide(kind === "out" ? "split" : "out", row.item, undefined);
      decide(kind, row.item, moved ? undefined : true);
      redraw(keyOf(kind, row));
    };
    return shortcut(key, toggle(keyOf(kind, row), moved, click, title));
  };
  const moves = (row, n) => [
    (n > 1 || row.item !== row.group.name || isOut(row)) && move("out", "x", "Take out", row),
    (n > 2 || isSplit(row)) && move("split", "s", "Split off", row),
  ];
  const namingOf = (row) =>
    !stays(row) &&
    (isOut(row)
      ? naming("out", row.item, () => ownCanonical(row), true)
      : naming("splitNames", row.group.name, () => ownCanonical(row)));
  const joinButton = () =>
    shortcut(
      "m",
      toggle(
        `join-${card.name}`,
        joining === card || decisions.joins.has(card.name),
        () => join(card),
        "Join",
      ),
    );
  const member = (row, n) =>
    line(
      isOut(row) ? "out" : isSplit(row) ? "split" : "in",
      row,
      [moves(row, n), row === own[0] && joinButton()],
      undefined,
      namingOf(row),
    );
  // The first rows of a group, and any that have left it or were searched for; the others on request.
  const some = (group, rows, most, name) => {
    const first = new Set(
      rows.filter(
        (row, at) => at < most || !stays(row) || (state.q && matchesQuery(plain(row.variant))),
      ),
    );
    const [open, key] = [unfolded.has(group), `more-${card.name}-${group.name}`];
    const unfold = () => (open ? unfolded.delete(group) : unfolded.add(group), redraw(key));
    const more = button(key, unfold, { "aria-expanded": open }, name(rows.length - first.size));
    const n = spellingsOf(group).length;
    return [
      [...first].map((row) => member(row, n)),
      first.size < rows.length && classed(under(classed(more, "more")), "line"),
      open && rows.filter((row) => !first.has(row)).map((row) => member(row, n)),
    ];
  };
  const suggestion = (group) => {
    const [{ row, reason, distance }, verdict] = [group.doubt, decisions.verdicts.get(group.name)];
    const choice = (letter, name, value) => {
      const key = `${name}-${group.name}`;
      return shortcut(
        letter,
        toggle(key, verdict === value, () => judge(group, value, key), name),
      );
    };
    const others = spellingsOf(group).filter((other) => other.item !== row.item);
    const [state, kind] = isPending(group)
      ? ["undecided", "pending"]
      : verdict
        ? ["accepted", "in"]
        : ["rejected", "out"];
    return el(
      `tbody.suggestion.${state}`,
      line(
        isOut(row) ? `${kind}.out` : kind,
        row,
        [
          choice("a", "Accept", card.name),
          choice("r", "Reject", false),
          others.length > 0 && move("out", "x", "Take out", row),
        ],
        el("span.aside.note", `${safe(reason)}; distance ${safe(distance)}`),
        namingOf(row) || groupNaming(group),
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
    part(() =>
      el(
        "tbody",
        some(card, own, ROWS_SHOWN, (n) => plural(n, "more member")),
        !own.length && el("tr.line", el("td.choice", joinButton())),
      ),
    ),
    card.suggested.map((group) => part(() => suggestion(group))),
  );
  const leave = () => enter(table.querySelector(".pending") ?? table.querySelector(".line"));
  const root = rootOf(card);
  return el(
    "section.card.review",
    { "aria-label": safe(clip(card.name, 80)) || "Blanked out", focusin: () => keepPlace(card) },
    canonicalField(
      `name-${card.name}`,
      naming("names", () => rootOf(card).name, () => canonicalOf(card)),
      leave,
      root === card ? "Canonical" : "Canonical, shared with another card",
    ),
    columns.length ? scrolling("Rows", table) : table,
  );
}

// How a field reads and decides a name. `untyped` is the decision without one. `restorer` gives a
// function that brings back the present state.
function naming(kind, key, current, untyped) {
  const at = () => (typeof key === "function" ? key() : key);
  return {
    current,
    isTyped: () => typeof decisions[kind].get(at()) === "string",
    set(typed) {
      decide(kind, at(), untyped);
      if (typed !== current()) decide(kind, at(), typed);
    },
    restorer() {
      const before = decisions[kind].get(at());
      return () => decide(kind, at(), before);
    },
  };
}

// To name a suggestion is to take back its acceptance.
function groupNaming(group) {
  const own = naming("names", group.name, () => canonicalOf(group));
  return {
    ...own,
    set(typed) {
      if (decisions.verdicts.get(group.name)) decide("verdicts", group.name, undefined);
      own.set(typed);
    },
    restorer() {
      const [restore, verdict] = [own.restorer(), decisions.verdicts.get(group.name)];
      return () => (restore(), decide("verdicts", group.name, verdict));
    },
  };
}

// Typing decides at once, so that no click or key can lose it. Enter and Escape `leave`.
function canonicalField(key, naming, leave, title) {
  let restore, before;
  const show = (text) => {
    field.value = text;
    field.rows = Math.min(text.split("\n").length, 6);
  };
  const reset = () => show(safeLines(naming.current()));
  // Invisible characters are shown as escapes, which stand for them again when they are kept.
  const typed = () =>
    [...new Set(before.match(UNSEEN))]
      .filter((character) => !"\n\t".includes(character))
      .reduce((text, it) => text.replaceAll(escaped(it), it), field.value)
      .trim();
  const field = el("textarea.text", {
    placeholder: "Type a name",
    spellcheck: false,
    "data-key": key,
    focus: () => ([restore, before] = [naming.restorer(), naming.current()]),
    blur: reset,
    renamed: () => field !== document.activeElement && reset(),
    input: () => {
      restore();
      if (typed()) naming.set(typed());
      field.rows = Math.min(field.value.split("\n").length, 6);
      showProgress();
    },
    keydown: (event) => {
      event.stopPropagation(); // What is typed here is no shortcut.
      if (!["Enter", "Escape"].includes(event.key) || event.isComposing || event.shiftKey) return;
      event.preventDefault(); // Or Enter would go on to press the button that gets the focus.
      if (event.key === "Escape") restore();
      else if (!typed() && before)
        return announce("A canonical cannot be empty. Type a name, or press Escape.");
      leave();
      showProgress();
    },
  });
  reset();
  return el("label.canonical", el("span.aside", title), field);
}

function keepPlace(card) {
  const { key } = document.activeElement.dataset;
  remember("place", { show: state.show, q: state.q, card: card.name, key });
}

// The first time, the tab opens where the last review left off, unless the address says otherwise.
let hasResumed = false;
function resume(listed) {
  const place = !hasResumed && recall("place");
  hasResumed = true;
  if (!place || (state.q && state.q !== place.q) || (state.show && state.show !== place.show)) return;
  const [group, show] = [groupNamed(place.card), place.show];
  const at = listed(show).findIndex((card) => card === group || card.suggested.includes(group));
  const page = Math.floor(at / CARDS) + 1;
  if (at < 0 || (state.page && Number(state.page) !== page)) return;
  history.replaceState(null, "", address({ show, page: page > 1 && page }));
  readAddress();
  queueMicrotask(() => {
    const card = panel.querySelectorAll(".review")[at % CARDS];
    const known = control(place.key);
    enter(known?.closest(".line") ?? card?.querySelector(".line"));
  });
}

const searchedCards = () =>
  state.q
    ? allCards().filter(
        (card) =>
          card.texts.some(matchesQuery) ||
          matchesQuery(plain(decisions.names.get(card.name) ?? "")),
      )
    : allCards();

function reviewTab() {
  const searched = searchedCards();
  const lists = Object.fromEntries(
    Object.entries(SHOWS).map(([name, { has }]) => [name, searched.filter(has)]),
  );
  const usual = state.q
    ? "all"
    : (["suggestions", "merged"].find((name) => lists[name].length) ?? "all");
  const chosen = (show) => (Object.hasOwn(SHOWS, show ?? "") ? show : usual);
  resume((show) => lists[chosen(show)]);
  const show = chosen(state.show);
  const nDormant = sum(KINDS.map((kind) => dormant[kind].size));
  const [page, pager] = paged(lists[show], "page", "group", CARDS);
  const key = (letter, meaning) => el("span", el("kbd", letter), ` ${meaning}`);
  const save = () => (downloadMapping(), showProgress());
  downloads.replaceChildren(
    el("span.unsaved", { id: "unsaved", role: "status" }),
    classed(action("download", save, "Download the mapping"), "main"),
  );
  showProgress();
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
    nDormant > 0 &&
      el(
        "p.hint",
        `This report lacks the rows of ${plural(nDormant, "earlier decision")}, which the browser keeps. `,
        action("forget", () => (forgetDormant(), draw()), "Forget them"),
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
      key("s", "split off"),
      key("m", "join two cards"),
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
