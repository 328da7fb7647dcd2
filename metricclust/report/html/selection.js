// The rows that the address selects: those of a span of time, of one shown value and of the search.
// Every list, count and download is of these.

// The shown value that is kept, as [column, code], or null. The address has "column:value".
const keptValue = remembering((only = "") => {
  const [, column, value] = only.match(/^(\d+):(.*)$/s) ?? [];
  const code = shownCells[column]?.text.indexOf(value) ?? -1;
  return code < 0 ? null : [Number(column), code];
});

// `sizes` are by cluster, `counts` by member, and `isChosen` by row. Null selects all.
const selectRows = remembering((query, span, kept) => {
  const hits = search(query);
  if (!hits && !span && !kept) return null;
  const [sizes, after] = [new Float64Array(ids.length), new Float64Array(ids.length)];
  const [counts, isChosen] = [new Float64Array(starts.at(-1)), new Uint8Array(rowTimes.length)];
  const { member: memberOf, weight } = heldRows;
  const [[from, to] = [], keptCodes] = [span ?? undefined, kept && shownCells[kept[0]].code];
  for (const cluster of everyCluster) {
    const whole = !hits || hits.isWhole[cluster];
    for (let row = rowStarts[cluster]; row < rowStarts[cluster + 1]; row++) {
      if (!whole && !hits.isRowHit[row]) continue;
      if (span && !(rowTimes[row] >= from && rowTimes[row] < to)) continue;
      if (kept && keptCodes[row] !== kept[1]) continue;
      isChosen[row] = 1;
      sizes[cluster] += weight[row];
      if (heldRows.after?.[row]) after[cluster] += weight[row];
      if (memberOf[row] >= 0) counts[memberOf[row]] += weight[row];
    }
    // A member's own count also has the rows that the page lacks, but not their times or sides.
    if (span || kept || (changes && !data.rows.complete && !whole)) continue;
    for (let member = starts[cluster]; member < starts[cluster + 1]; member++) {
      if (!whole && !hits.isHit[member]) continue;
      sizes[cluster] += members.count[member] - counts[member];
      counts[member] = members.count[member];
    }
    if (whole) sizes[cluster] = clusters.size[cluster];
  }
  const has = (cluster) => sizes[cluster] > 0 || (!span && !kept && hits.isHinted[cluster] > 0);
  return { sizes, after, counts, isChosen, has };
});

// What the address selects, read once for each drawing.
const view = { span: null, kept: null, chosen: null, key: "" };

function readSelection() {
  [view.span, view.kept] = [selectedSpan(), keptValue(state.only)];
  view.chosen = selectRows(state.q, view.span, view.kept);
  view.key = JSON.stringify([state.q, view.span, view.kept]);
}

const sizeOf = (cluster) => (view.chosen?.sizes ?? clusters.size)[cluster];
const countOf = (member) => (view.chosen?.counts ?? members.count)[member];
const isNarrowed = (cluster) => sizeOf(cluster) < clusters.size[cluster];

function distinctOf(cluster) {
  if (!isNarrowed(cluster)) return clusters.distinct[cluster];
  let n = 0;
  for (let member = starts[cluster]; member < starts[cluster + 1]; member++)
    n += countOf(member) > 0;
  return n;
}

const chosenMembers = (cluster) =>
  isNarrowed(cluster)
    ? membersOf(cluster)
        .filter(countOf)
        .sort((a, b) => countOf(b) - countOf(a))
    : membersOf(cluster);

function chosenRows(cluster) {
  const [rows, isChosen] = [[], view.chosen?.isChosen];
  for (let row = rowStarts[cluster]; row < rowStarts[cluster + 1]; row++)
    if (!isChosen || isChosen[row]) rows.push(row);
  return rows;
}

const chosenLines = (cluster) => (logLines ? chosenRows(cluster).filter(hasLine) : []);
const weightOf = (rows) => rows.reduce((total, row) => total + heldRows.weight[row], 0);

// Both remember their answers for as long as the selection stays.
const clusterFacts = remembering(() => new Map());
const memberRows = remembering((cluster) =>
  Map.groupBy(chosenRows(cluster), (row) => heldRows.member[row]),
);

function chosenFacts(cluster) {
  const known = clusterFacts(view.key);
  if (!known.has(cluster)) known.set(cluster, factsOfRows(chosenRows(cluster)));
  return known.get(cluster);
}

const firstSeen = (cluster) =>
  isNarrowed(cluster) ? chosenFacts(cluster).first_seen : time.first[cluster];
const lastSeen = (cluster) =>
  isNarrowed(cluster) ? chosenFacts(cluster).last_seen : time.last[cluster];

// A shown column's values with their rows, and how many values there are.
function chosenValues(column, cluster) {
  if (!isNarrowed(cluster) || !sizeOf(cluster))
    return [valuesOf(column, cluster), column.total[cluster]];
  const values = chosenFacts(cluster).context.get(column.name);
  return [values, values.length];
}

// Null where the cluster's own times and values say as much.
function memberSighting(cluster, member) {
  const rows = clusters.distinct[cluster] > 1 && memberRows(cluster, view.key).get(member);
  if (!rows || !(time || shownCells.length)) return null;
  const seen = factsOfRows(rows);
  return { ...seen, context: Object.fromEntries(seen.context) };
}

// A word of the search that is a shown value can be kept, so that it restricts later searches.
function keepingTools() {
  const named = (column, code) =>
    `${safe(data.context[column].name)} ${safe(clip(shownCells[column].text[code], 60))}`;
  const keep = (column, code) => {
    const only = `${column}:${shownCells[column].text[code]}`;
    const words = state.q.match(WORDS).filter((it) => termsIn(it)[0]?.text !== shownTexts()[column][code]);
    const change = () => refilter({ only, q: words.join(" ") });
    return action(`keep-${column}-${code}`, change, `Keep only ${named(column, code)}`);
  };
  if (view.kept)
    return toggle("kept", true, () => refilter({ only: "" }), `Only ${named(...view.kept)} ×`);
  const offers = termsOf(state.q).flatMap((term) =>
    shownTexts().flatMap((texts, column) => {
      const code = texts.indexOf(term.text);
      return code < 0 ? [] : keep(column, code);
    }),
  );
  return offers.length > 0 && group("Keep a value", offers);
}
