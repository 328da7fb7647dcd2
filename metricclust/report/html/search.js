// The search. An item matches if it has every word of the query, or every "phrase in quotes".

// Case and accents do not count, and a hidden character is found by its escape.
function plain(text) {
  if (!/[^ -~]/.test(text)) return text.toLowerCase();
  const visible = safe(text.replace(/[\x1f\n\r\t]/g, " "));
  return visible
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .replaceAll("ς", "σ");
}

const LETTER = "[\\p{L}\\p{N}]";
const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

// A phrase neither starts nor ends inside a word, so "10.0.0.1" does not find 10.0.0.12.
const whole = (source) => `(?<!${LETTER}(?=${LETTER}))${source}(?!(?<=${LETTER})${LETTER})`;

const WORDS = /(?<!\S)"([^"]+)"(?!\S)|\S+/g;
const termsIn = (query = "") =>
  [...query.matchAll(WORDS)].flatMap(([word, phrase]) => {
    const text = plain(phrase ?? word);
    return text ? { text, exact: phrase && new RegExp(whole(literal(text)), "u") } : [];
  });
const termsOf = remembering(termsIn);
const has = (text, term) => text.includes(term.text) && (!term.exact || term.exact.test(text));
const hasAll = (text, terms) => terms.every((term) => has(text, term));

const clusterValues = (cluster) => data.context.flatMap((column) => valuesOf(column, cluster));

// A member is also found by its other spelling.
const memberTexts = remembering(() => {
  const texts = members.text.map(plain);
  for (const [member, readable] of Object.entries(members.readable))
    texts[member] += `\n${plain(readable)}`;
  return texts;
});

const shownTexts = remembering(() => shownCells.map((column) => column.text.map(plain)));

// What is said of all the rows of a cluster.
const clusterTexts = remembering(() => {
  const texts = clusters.pattern.map((pattern) => (pattern ? plain(pattern) : ""));
  const add = (cluster, text) => text && (texts[cluster] += `\n${plain(text)}`);
  for (const [id, name] of Object.entries(data.names)) add(clusterWith(id), name);
  for (const column of [clusters.severity, clusters.failure, clusters.brief])
    column?.forEach((text, at) => add(at, text));
  for (const cluster of changes ? everyCluster : [])
    changeOf(cluster)?.values.forEach((value) => add(cluster, value));
  return texts;
});

// The values and the variants that a cluster shows, whose rows a sample may lack.
const valueTexts = remembering(() =>
  Array.from(data.rows.complete ? [] : everyCluster, (cluster) =>
    [
      ...[...slotsOf(cluster).flatMap((slot) => slot.values), ...clusterValues(cluster)].map(
        ([value]) => value,
      ),
      ...(odd.get(ids[cluster])?.lines ?? []).map((line) => line.text),
    ].map(plain),
  ),
);

// Null for a template that `plain` does more to than change its case and its white space.
const templateTexts = remembering(() =>
  logLines.templates.map((text) =>
    /[^\0\t\n\r -~]/.test(text) ? null : text.toLowerCase().replace(/[\t\n\r]/g, " "),
  ),
);
const plainLineValues = remembering(() => logLines.values.toLowerCase().split("\n"));

// Whether a row's line has the term. Each run of letters and digits in the term lies either in the
// template or in one value, so few lines need to be written out.
function lineTest(term) {
  const runs = term.text.match(/[a-z0-9]+/g) ?? [];
  const [templates, values, lineOf] = [templateTexts(), plainLineValues(), lineWriter()];
  const isSure = templates.map((text) => !term.exact && text?.includes(term.text));
  const lacking = templates.map((text) => runs.filter((run) => text && !text.includes(run)));
  return (row) => {
    const template = heldRows.template[row];
    if (template < 0) return false;
    if (isSure[template]) return true;
    const may = lacking[template].every((run) => values[row].includes(run));
    return (may || values[row].includes("\0")) && has(plain(lineOf(row)), term);
  };
}

// Whether a row has the term: in a shown value, or in its line or else its member.
function rowTest(term) {
  const having = (texts) => texts.map((text) => has(text, term));
  const [inValues, inMembers] = [shownTexts().map(having), !logLines && having(memberTexts())];
  const inItem = logLines ? lineTest(term) : (row) => inMembers[heldRows.member[row]];
  return (row) => inValues.some((hit, at) => hit[shownCells[at].code[row]]) || inItem(row);
}

// Null without a query. All words must be in one row, or two rows would pass for one. A cluster
// without such a row is found whole by what is said of it, or is hinted at by a value that it shows.
const search = remembering((query) => {
  const terms = termsOf(query);
  if (!terms.length) return null;
  const [isHit, isRowHit] = [new Uint8Array(starts.at(-1)), new Uint8Array(rowTimes.length)];
  const [isWhole, isHinted] = [new Uint8Array(ids.length), new Uint8Array(ids.length)];
  const [texts, others, values] = [memberTexts(), clusterTexts(), valueTexts()];
  const tests = hasRows ? terms.map(rowTest) : [];
  for (const cluster of everyCluster) {
    let any = false;
    for (let row = rowStarts[cluster]; row < rowStarts[cluster + 1]; row++)
      if (tests.every((test) => test(row))) [isRowHit[row], any] = [1, true];
    if (logLines && any) continue;
    for (let member = starts[cluster]; member < starts[cluster + 1]; member++) {
      if (!hasAll(texts[member], terms)) continue;
      // In a log a member is one line, which stands for others that may lack the words.
      isHinted[cluster] = 1;
      if (!logLines) [isHit[member], any] = [1, true];
    }
    if (any) continue;
    if (hasAll(others[cluster], terms)) isWhole[cluster] = 1;
    else if (values[cluster]?.some((value) => hasAll(value, terms))) isHinted[cluster] = 1;
  }
  return { isHit, isRowHit, isWhole, isHinted };
});

// Whether the search has found rows of the cluster by their own text or values.
const hasHits = (cluster) =>
  Boolean(search(state.q)) && !search(state.q).isWhole[cluster] && sizeOf(cluster) > 0;

// The values that have any of the query's words.
function matchingValues(values) {
  const terms = termsOf(state.q);
  return values.filter(([value]) => terms.some((term) => has(plain(value), term)));
}

// Chips, with the values that the search finds first.
const valueChips = (values, total, most) =>
  chips([...new Set([...matchingValues(values), ...values])], total, most);

const termsExpression = remembering((query) => {
  const sources = termsOf(query).map(({ text, exact }) => exact?.source ?? literal(text));
  return new RegExp(`(${sources.join("|") || "(?!)"})`, "iu");
});

// Safe text, with the query's words picked out.
const highlighted = (text) =>
  text.split(termsExpression(state.q)).map((piece, at) => (at % 2 ? el("b.hit", piece) : piece));

// A short stretch of an item, around the first of the query's words.
function excerpt(text, limit) {
  const start = text.length > limit ? text.search(termsExpression(state.q)) - limit / 3 : 0;
  const rest = start > 0 ? `…${text.slice(start).replace(/^[\udc00-\udfff]/, "")}` : text;
  return highlighted(safe(clip(rest, limit).replace(/\s*\n\s*/g, " ⏎ ")));
}
