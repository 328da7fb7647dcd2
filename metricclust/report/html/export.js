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

function downloadClusters(found, more = []) {
  const seen = (ends) => (cluster) => (ends[cluster] === null ? "" : stamp(ends[cluster]));
  const clustered = (text) => (cluster) => (ids[cluster] < 0 ? "" : inline(text(cluster)));
  const top = (column) => (cluster) => {
    const values = valuesOf(column, cluster, 5).map(([value, n]) => `${value} (${n})`);
    const rest = column.total[cluster] - values.length;
    return [...values, ...(rest ? [`+${rest} more`] : [])].join("; ");
  };
  const own = ["size", "distinct", "severity", "failure"].filter((name) => clusters[name]);
  downloadTable(
    "clusters.csv",
    [
      ["cluster", (cluster) => ids[cluster]],
      ...own.map((name) => [name, (cluster) => clusters[name][cluster]]),
      ...more,
      ...(changes
        ? [
            ["change", kindOf],
            ["before", (c) => changes.before[c]],
            ["after", (c) => changes.after[c]],
          ]
        : []),
      ...(hasBursts
        ? [["peak", (cluster) => burstOf(cluster) && stamp(burstOf(cluster).peak)]]
        : []),
      ["representative", clustered(representativeOf)],
      ["pattern", clustered(patternOf)],
      ...(time
        ? [
            ["first_seen", seen(time.first)],
            ["last_seen", seen(time.last)],
          ]
        : []),
      ...data.context.map((column) => [`top_${column.name}`, top(column)]),
    ],
    found,
  );
}

function downloadLines(found) {
  downloadTable(
    "lines.csv",
    ["line", "count", "cluster"].map((name, at) => [name, (row) => row[at]]),
    [...found].flatMap((cluster) => matchingLines(cluster).map((line) => [...line, ids[cluster]])),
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
      ["count", ([, member]) => members.count[member]],
      ["distance", ([cluster, member]) => (ids[cluster] < 0 ? "" : members.distance[member])],
    ],
    rows,
  );
}
