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

const termsOf = remembering((query = "") =>
  [...query.matchAll(/(?<!\S)"([^"]+)"(?!\S)|\S+/g)].flatMap(([word, phrase]) => {
    const text = plain(phrase ?? word);
    return text ? { text, exact: phrase && new RegExp(whole(literal(text)), "u") } : [];
  }),
);
const has = (text, term) => text.includes(term.text) && (!term.exact || term.exact.test(text));
const hasAll = (text, terms) => terms.every((term) => has(text, term));

const clusterValues = (cluster) => data.context.flatMap((column) => valuesOf(column, cluster));
const plainValues = (values) => values.map(([value]) => `\n${plain(value)}`).join("");

// A member is also found by its other spelling, and by the shown values of its own rows.
const memberTexts = remembering(() => {
  const texts = members.text.map(plain);
  for (const [member, readable] of Object.entries(members.readable))
    texts[member] += `\n${plain(readable)}`;
  for (const [member, { context }] of Object.entries(members.seen))
    texts[member] += plainValues(Object.values(context).flat());
  for (const cluster of data.context.length ? everyCluster : []) {
    if (clusters.distinct[cluster] === 1)
      texts[starts[cluster]] += plainValues(clusterValues(cluster));
  }
  return texts;
});

const lineTexts = remembering(() => logLines.text.map(plain));

// What a cluster shows besides its members.
const clusterTexts = remembering(() => {
  const texts = clusters.pattern.map((pattern) => (pattern ? plain(pattern) : ""));
  const add = (cluster, text) => text && (texts[cluster] += `\n${plain(text)}`);
  for (const [id, name] of Object.entries(data.names)) add(clusterWith(id), name);
  for (const column of [clusters.severity, clusters.failure, clusters.brief])
    column?.forEach((text, at) => add(at, text));
  for (const cluster of data.of_events ? everyCluster : [])
    odd.get(ids[cluster])?.lines?.forEach((line) => add(cluster, line.text));
  return texts;
});

// Which of a column's texts match, and how many of each cluster's.
function scan(texts, bounds, terms) {
  const [isHit, hits] = [new Uint8Array(texts.length), new Int32Array(ids.length)];
  for (const cluster of everyCluster) {
    for (let at = bounds[cluster]; at < bounds[cluster + 1]; at++) {
      if (hasAll(texts[at], terms)) [isHit[at], hits[cluster]] = [1, hits[cluster] + 1];
    }
  }
  return { isHit, hits };
}

// The values that a cluster shows, of each <*> and of each shown column.
const shownValues = (cluster) => [
  ...slotsOf(cluster).flatMap((slot) => slot.values),
  ...clusterValues(cluster),
];
const valueTexts = remembering(() =>
  data.context.length || data.of_events
    ? Array.from(everyCluster, (cluster) => shownValues(cluster).map(([value]) => plain(value)))
    : [],
);

// Null without a query. All words must be in one text, or two rows would pass for one.
const search = remembering((query) => {
  const terms = termsOf(query);
  if (!terms.length) return null;
  const own = scan(memberTexts(), starts, terms);
  const lines = logLines && scan(lineTexts(), logLines.starts, terms);
  const [others, values] = [clusterTexts(), valueTexts()];
  const matches = (cluster) =>
    own.hits[cluster] > 0 ||
    lines?.hits[cluster] > 0 ||
    hasAll(others[cluster], terms) ||
    values[cluster]?.some((value) => hasAll(value, terms));
  return { ...own, lines, matches };
});

// A log's lines that match, as [text, rows].
function matchingLines(cluster) {
  const { lines } = search(state.q) ?? {};
  const start = logLines?.starts[cluster];
  return lines?.hits[cluster]
    ? valuesOf(logLines, cluster).filter((_, at) => lines.isHit[start + at])
    : [];
}

const rowsOf = (values) => sum(values.map(([, n]) => n));

// The members that match; all of them where the cluster matches by something else.
function matchingMembers(cluster) {
  const found = search(state.q);
  return found?.hits[cluster]
    ? membersOf(cluster).filter((member) => found.isHit[member])
    : membersOf(cluster);
}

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
