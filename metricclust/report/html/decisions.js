// A mapping under review: its rows, what a person decided, and the file that keeps that.

// As `clean` in _core/text.py.
const cleaned = (text) =>
  text
    .replace(/\r\n?/g, "\n")
    .replace(/[\u00a0\u2007\u202f]/g, " ")
    .replace(/[\ufeff\0]/g, "")
    .normalize("NFC")
    .trim();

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
      edited: read("automatic") !== read("canonical"),
      count: Number(read("count")),
      group: groupOf(read("canonical")),
    };
    // A cell with spaces around it goes wherever its item goes.
    row.item = cleaned(row.variant);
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
  return { place, rows, groups, byVariant: new Map(rows.map((row) => [row.variant, row])) };
});

// `out` and `split` are by item, and the others by a group's canonical. A verdict is the canonical
// that was accepted, or false. An item that is out has its typed name, or true.
const KINDS = ["verdicts", "names", "joins", "splitNames", "out", "split"];
const mapsOf = (saved) => Object.fromEntries(KINDS.map((kind) => [kind, new Map(saved?.[kind])]));
const asJson = (value) => JSON.stringify(value, (_, it) => (it instanceof Map ? [...it] : it));
const storageKey = `metricclust ${data.review?.key}`;

let decisions = mapsOf();
// The decisions of the last download, and the rows that they changed in its file.
let downloaded = { decisions: mapsOf(), rows: [] };
// Decisions about rows that this report lacks. A later one may have them again.
let dormant = mapsOf();
let stored = true;

function remember(key, value) {
  try {
    localStorage.setItem(`${storageKey} ${key}`, asJson(value));
  } catch {
    stored = false;
  }
}

function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(`${storageKey} ${key}`));
  } catch {
    stored = false;
  }
}

// When the data change, another spelling may come to head a group.
const groupNamed = (name) => mapping().groups.get(name) ?? mapping().byVariant.get(name)?.group;

// The key and the value of a decision in this report; nothing if it does not apply here.
function resolved(kind, key, value) {
  if (kind === "out" || kind === "split") return mapping().byVariant.has(key) && [key, value];
  const [group, target] = [groupNamed(key), groupNamed(value)];
  if (kind === "joins") return group && target && group !== target && [group.name, target.name];
  if (kind !== "verdicts") return group && [group.name, value];
  const applies = group?.doubt && (value === false || target === group.doubt.target);
  return applies && [group.name, value && target.name];
}

function loadDecisions() {
  const saved = recall("decisions");
  const [all, given] = [mapsOf(saved?.decisions), mapsOf(saved?.downloaded?.decisions)];
  const rows = saved?.downloaded?.rows ?? [];
  // Once a run has read the download, its decisions are rows of the file.
  const isRead = rows.some(([variant, canonical]) => {
    const row = mapping().byVariant.get(variant);
    return row?.edited && row.group.name === canonical;
  });
  [decisions, dormant] = [mapsOf(), mapsOf()];
  downloaded = { decisions: mapsOf(), rows: isRead ? [] : rows };
  for (const kind of KINDS) {
    for (const [key, value] of all[kind]) {
      if (isRead && given[kind].get(key) === value) continue;
      const here = resolved(kind, key, value);
      (here ? decisions : dormant)[kind].set(...(here || [key, value]));
    }
    for (const entry of isRead ? [] : given[kind]) {
      const here = resolved(kind, ...entry);
      if (here) downloaded.decisions[kind].set(...here);
    }
  }
}

function saveDecisions() {
  const both = KINDS.map((kind) => [kind, new Map([...dormant[kind], ...decisions[kind]])]);
  remember("decisions", { decisions: Object.fromEntries(both), downloaded });
}

function forgetDormant() {
  dormant = mapsOf();
  saveDecisions();
}

// An undefined value takes the decision back.
function decide(kind, key, value) {
  if (value === undefined) decisions[kind].delete(key);
  else decisions[kind].set(key, value);
  saveDecisions();
}

// What was decided or taken back since the last download.
const nUndownloaded = () =>
  sum(
    KINDS.map((kind) => {
      const [now, then] = [decisions[kind], downloaded.decisions[kind]];
      const keys = [...new Set([...now.keys(), ...then.keys()])];
      return keys.filter((key) => now.get(key) !== then.get(key)).length;
    }),
  );

const isOut = (row) => decisions.out.has(row.item);
const isSplit = (row) => decisions.split.has(row.item);
const stays = (row) => !isOut(row) && !isSplit(row);
const isDecided = (group) =>
  ["verdicts", "names", "joins"].some((kind) => decisions[kind].has(group.name)) ||
  !group.rows.every(stays);
const byCount = (rows) => [...rows].sort((a, b) => b.count - a.count);

// The group that this one was joined to or accepted into, if any.
const parentOf = (group) =>
  mapping().groups.get(decisions.joins.get(group.name) ?? decisions.verdicts.get(group.name));

function rootOf(group, passed = []) {
  const parent = parentOf(group);
  return parent && !passed.includes(group) ? rootOf(parent, [...passed, group]) : group;
}

// What a group is called now. One whose head has left goes by its commonest other member, or else
// by the commonest of those that were added to it.
function canonicalOf(group) {
  const root = rootOf(group);
  if (decisions.names.has(root.name)) return decisions.names.get(root.name);
  if (!root.rows.some((row) => row.item === root.name && !stays(row))) return root.name;
  const own = root.rows.filter(stays);
  const rows = own.length
    ? own
    : mapping().rows.filter((row) => stays(row) && rootOf(row.group) === root);
  return byCount(rows)[0]?.item ?? root.name;
}

// The canonical of a row that has left its group.
function ownCanonical(row) {
  if (isOut(row)) return decisions.out.get(row.item) === true ? row.item : decisions.out.get(row.item);
  return (
    decisions.splitNames.get(row.group.name) ?? byCount(row.group.rows.filter(isSplit))[0].item
  );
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
      if (!settled.has(row.group) || (open && stays(row))) return row.cells;
      const cells = [...row.cells];
      cells[place.canonical] = guard(stays(row) ? settled.get(row.group) : ownCanonical(row));
      for (const name of ["automatic", "suggestion", "distance", "reason"]) cells[place[name]] = "";
      return cells;
    }),
  ];
}

function downloadMapping() {
  const [{ place, rows }, lines] = [mapping(), reviewedLines()];
  download(data.review.name, lines, data.review);
  const changed = rows.flatMap((row, at) => {
    const canonical = unguard(lines[at + 1][place.canonical]);
    const isNews = lines[at + 1] !== row.cells && (!row.edited || canonical !== row.group.name);
    return isNews ? [[row.variant, canonical]] : [];
  });
  downloaded = { decisions: mapsOf(decisions), rows: changed };
  saveDecisions();
}

if (data.review) {
  loadDecisions();
  // The same report in another tab.
  addEventListener("storage", ({ key }) => key?.endsWith(" place") || (loadDecisions(), draw()));
}
