// Copying, and downloading CSV by the rules of io/writers/delimited.py.

// What is copied is what is shown, so no control code reaches a terminal.
const copyButton = (key, name, text, spoken) =>
  action(
    key,
    () =>
      Promise.resolve()
        .then(() => navigator.clipboard.writeText(text()))
        .then(
          () => announce("Copied."),
          () => announce("The browser did not let this page copy. Select the text instead."),
        ),
    { "aria-label": spoken },
    name,
  );

const FORMULA =
  /^'*(?:[\t\r]|[\s\x1c-\x1f\x85]*(?![-+]?[\p{Nd}.,]*(?:(?<=\p{Nd})[eE][-+]?\p{Nd}+)?%?$)[-+=@＝＋－＠])/u;
const guard = (cell) => (FORMULA.test(cell) ? `'${cell}` : cell);
const unguard = (cell) => (cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell);

// The cells must be guarded already.
function download(name, rows, { separator = ",", start = "", end = "\n" } = {}) {
  const quoted = (cell) =>
    /[",;\t\r\n]/.test(cell) || cell.includes(separator) ? `"${cell.replaceAll('"', '""')}"` : cell;
  const lines = rows.map(
    (row) =>
      row
        .map(quoted)
        .join(separator)
        .replace(/\p{Cs}/gu, escaped) + end,
  );
  const href = URL.createObjectURL(new Blob([start, lines.join("")], { type: "text/csv" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  announce(`Downloaded ${plural(rows.length - 1, "row")} as ${safe(name)}.`);
}

// A field is [name, a function from a row to its cell].
function downloadTable(name, fields, rows) {
  const cells = (row) => fields.map(([, cell]) => guard(String(cell(row) ?? "")));
  download(name, [fields.map(([title]) => guard(title)), ...Array.from(rows, cells)]);
}

function downloadClusters(found) {
  const seen = (end) => (cluster) => (end(cluster) === null ? "" : stamp(end(cluster)));
  const clustered = (text) => (cluster) => (ids[cluster] < 0 ? "" : inline(text(cluster)));
  const top = (column) => (cluster) => {
    const [all, total] = chosenValues(column, cluster);
    const values = all.slice(0, 5).map(([value, n]) => `${value} (${n})`);
    const rest = total - values.length;
    return [...values, ...(rest ? [`+${rest} more`] : [])].join("; ");
  };
  const own = ["severity", "failure"].filter((name) => clusters[name]);
  downloadTable(
    "clusters.csv",
    [
      ["cluster", (cluster) => ids[cluster]],
      ["size", sizeOf],
      ["distinct", distinctOf],
      ...own.map((name) => [name, (cluster) => clusters[name][cluster]]),
      ...(view.chosen ? [["whole_size", (cluster) => clusters.size[cluster]]] : []),
      ...(changes
        ? [
            ["change", kindOf],
            ["before", beforeOf],
            ["after", afterOf],
          ]
        : []),
      ...(hasBursts
        ? [
            ["burst", (cluster) => burstOf(cluster) && stamp(burstOf(cluster).start)],
            ["peak", (cluster) => burstOf(cluster) && stamp(burstOf(cluster).peak)],
          ]
        : []),
      ["representative", clustered(representativeOf)],
      ["pattern", clustered(patternOf)],
      ...(time
        ? [
            ["first_seen", seen(firstSeen)],
            ["last_seen", seen(lastSeen)],
          ]
        : []),
      ...data.context.map((column) => [`top_${column.name}`, top(column)]),
    ],
    found,
  );
}

function downloadLines(found) {
  const lineOf = lineWriter();
  downloadTable(
    "lines.csv",
    [
      ["line", ([, row]) => lineOf(row)],
      ["count", ([, row]) => heldRows.weight[row]],
      ["cluster", ([cluster]) => ids[cluster]],
      ...shownCells.map(({ text, code }, at) => [
        data.context[at].name,
        ([, row]) => text[code[row]],
      ]),
    ],
    [...found].flatMap((cluster) => chosenLines(cluster).map((row) => [cluster, row])),
  );
}

// Each row is [cluster, member].
function downloadItems(rows) {
  const cells = remembering((member) => cellsOf(members.text[member]));
  const item = columns.length
    ? columns.map((name, at) => [name, ([, member]) => cells(member)[at]])
    : [["item", ([, member]) => members.text[member]]];
  downloadTable(
    "items.csv",
    [
      ...item,
      ["cluster", ([cluster]) => ids[cluster]],
      ["count", ([, member]) => countOf(member)],
      ["distance", ([cluster, member]) => (ids[cluster] < 0 ? "" : members.distance[member])],
    ],
    rows,
  );
}
