// The rows that the page holds, which rows.py describes. A row is a place in their columns.

const heldRows = data.rows.columns;
const rowStarts = running(data.rows.held);
const shownCells = data.rows.shown;
lengthen(heldRows, rowStarts.at(-1));
const hasRows = rowStarts.at(-1) > 0;

// Seconds since 1970, or NaN.
const rowTimes = new Float64Array(rowStarts.at(-1));
for (let row = 0, reached = 0; row < rowTimes.length; row++) {
  const step = heldRows.time_steps[row];
  rowTimes[row] = step === null ? NaN : time.start + (reached += step) / 1000;
}

// A line of a log is a template, with a value in place of each mask.
const logLines = data.rows.lines;
const lineValues = remembering(() => logLines.values.split("\n"));
const templateParts = remembering(() => logLines.templates.map((text) => text.split("\0")));
const hasLine = (row) => Boolean(logLines) && heldRows.template[row] >= 0;

// A function from a row to its line.
function lineWriter() {
  const [templates, values] = [templateParts(), lineValues()];
  return (row) => {
    const [parts, own] = [templates[heldRows.template[row]], values[row].split(" ")];
    let line = parts[0];
    for (let at = 1; at < parts.length; at++) line += own[at - 1] + parts[at];
    return line;
  };
}

// The times and the shown values of some rows, in the form of a rare variant's.
function factsOfRows(rows) {
  const seen = { first_seen: null, last_seen: null, context: new Map() };
  for (const row of rows) {
    if (Number.isNaN(rowTimes[row])) break; // They are in order of time.
    [seen.first_seen, seen.last_seen] = [seen.first_seen ?? rowTimes[row], rowTimes[row]];
  }
  shownCells.forEach(({ text, code }, at) => {
    const tally = new Map();
    for (const row of rows)
      if (code[row] >= 0) tally.set(code[row], (tally.get(code[row]) ?? 0) + heldRows.weight[row]);
    const values = Array.from(tally, ([value, n]) => [text[value], n]);
    seen.context.set(
      data.context[at].name,
      values.sort((a, b) => b[1] - a[1] || compare(a[0], b[0])),
    );
  });
  return seen;
}
