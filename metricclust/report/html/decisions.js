// A mapping under review: its rows, what a person decided, and the file that keeps that.

// The rows of the file, and its groups: for each canonical, the rows that have it.
const mapping = remembering(() => {
  const { columns: names, lines } = data.review;
  const place = Object.fromEntries(names.map((name, at) => [name, at]));
  const memberOf = new Map(data.review.row_texts?.map((text, member) => [text, member]));
  const groups = new Map();
  const groupOf = (name) =>
    groups.get(name) ?? groups.set(name, { name, rows: [], suggested: [], size: 0 }).get(name);
  const rows = lines.slice(1).map((cells) => {
    const read = (name) => unguard(cells[place[name]]);
    const row = {
      cells,
      variant: read("variant"),
      count: Number(read("count")),
      group: groupOf(read("canonical")),
    };
    // A cell with spaces around it goes wherever its item goes.
    row.item = row.variant.trim().normalize("NFC");
    row.member = memberOf.get(row.variant);
    row.group.rows.push(row);
    row.group.size += row.count;
    if (read("suggestion")) {
      row.group.doubt = {
        row,
        target: groupOf(read("suggestion")),
        reason: read("reason"),
        distance: read("distance"),
      };
      row.group.doubt.target.suggested.push(row.group);
    }
    return row;
  });
  return { place, rows, groups };
});

// `verdicts` and `names` are by a group's canonical, and `out` is by item.
const decisions = { verdicts: new Map(), names: new Map(), out: new Map() };
const storageKey = `metricclust ${data.review?.key}`;
let stored = true;

function loadDecisions() {
  try {
    const saved = JSON.parse(localStorage.getItem(storageKey)) ?? {};
    for (const kind in decisions) decisions[kind] = new Map(saved[kind]);
  } catch {
    stored = false;
  }
}

// An undefined value takes the decision back.
function decide(kind, key, value) {
  if (value === undefined) decisions[kind].delete(key);
  else decisions[kind].set(key, value);
  try {
    localStorage.setItem(
      storageKey,
      JSON.stringify(decisions, (_, it) => (it instanceof Map ? [...it] : it)),
    );
  } catch {
    stored = false;
  }
}

const isOut = (row) => decisions.out.has(row.item);
const isDecided = (group) =>
  decisions.verdicts.has(group.name) || decisions.names.has(group.name) || group.rows.some(isOut);
const byCount = (rows) => [...rows].sort((a, b) => b.count - a.count);

// What a group is called now. One whose head was taken out goes by its commonest other member.
function canonicalOf(group, passed = []) {
  if (decisions.verdicts.get(group.name) && !passed.includes(group))
    return canonicalOf(group.doubt.target, [...passed, group]);
  if (decisions.names.has(group.name)) return decisions.names.get(group.name);
  const headless =
    decisions.out.has(group.name) && group.rows.some((row) => row.item === group.name);
  return (headless && byCount(group.rows).find((row) => !isOut(row))?.item) || group.name;
}

// A run keeps a row whose `automatic` is empty. So that no row follows an edit that was not meant
// for it, that goes for all rows of a group that was touched, and of one whose member became a name.
// A suggestion that is still open stays so.
function reviewedLines() {
  const { place, rows, groups } = mapping();
  const named = new Set([...decisions.names.values()]);
  const settled = new Map(
    [...groups.values()]
      .filter((group) => isDecided(group) || group.rows.some((row) => named.has(row.item)))
      .map((group) => [group, canonicalOf(group)]),
  );
  return [
    data.review.lines[0],
    ...rows.map((row) => {
      const open =
        row.group.doubt &&
        !decisions.verdicts.has(row.group.name) &&
        settled.get(row.group) === row.group.name;
      if (!settled.has(row.group) || (open && !isOut(row))) return row.cells;
      const cells = [...row.cells];
      cells[place.canonical] = guard(isOut(row) ? row.item : settled.get(row.group));
      for (const name of ["automatic", "suggestion", "distance", "reason"]) cells[place[name]] = "";
      return cells;
    }),
  ];
}

if (data.review) {
  loadDecisions();
  addEventListener("storage", () => (loadDecisions(), draw())); // The same report in another tab.
}
