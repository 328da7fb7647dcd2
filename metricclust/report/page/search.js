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

const termsOf = remembering((query = "") =>
  [...query.matchAll(/(?<!\S)"([^"]+)"(?!\S)|\S+/g)]
    .map(([word, phrase]) => plain(phrase ?? word))
    .filter(Boolean),
);
const hasAll = (text, terms) => terms.every((term) => text.includes(term));

const memberTexts = remembering(() => {
  const texts = members.text.map(plain);
  for (const [member, readable] of Object.entries(members.readable))
    texts[member] += `\n${plain(readable)}`;
  return texts;
});

// What a cluster shows besides its members.
const clusterTexts = remembering(() => {
  const texts = clusters.pattern.map((pattern) => (pattern ? plain(pattern) : ""));
  const add = (cluster, text) => text && (texts[cluster] += `\n${plain(text)}`);
  for (const column of [clusters.severity, clusters.failure, clusters.brief])
    column?.forEach((text, at) => add(at, text));
  for (const cluster of data.context.length || data.of_events ? everyCluster : []) {
    const values = [
      ...data.context.flatMap((column) => valuesOf(column, cluster)),
      ...slotsOf(cluster).flatMap((slot) => slot.values),
    ];
    values.forEach(([value]) => add(cluster, value));
    odd.get(ids[cluster])?.lines?.forEach((line) => add(cluster, line.text));
  }
  return texts;
});

// Null without a query. `hits` counts each cluster's members that match.
const search = remembering((query) => {
  const terms = termsOf(query);
  if (!terms.length) return null;
  const [texts, others] = [memberTexts(), clusterTexts()];
  const [isHit, hits] = [new Uint8Array(texts.length), new Int32Array(ids.length)];
  for (const cluster of everyCluster) {
    for (let member = starts[cluster]; member < starts[cluster + 1]; member++) {
      if (hasAll(texts[member], terms)) [isHit[member], hits[cluster]] = [1, hits[cluster] + 1];
    }
  }
  return { isHit, hits, matches: (cluster) => hits[cluster] > 0 || hasAll(others[cluster], terms) };
});

// The members that match; all of them where the cluster matches by something else.
function matchingMembers(cluster) {
  const found = search(state.q);
  return found?.hits[cluster]
    ? membersOf(cluster).filter((member) => found.isHit[member])
    : membersOf(cluster);
}

// Those values that have any of the query's words, or else all.
function matchingValues(values) {
  const terms = termsOf(state.q);
  const matching = terms.length
    ? values.filter(([value]) => terms.some((term) => plain(value).includes(term)))
    : [];
  return matching.length ? matching : values;
}

const termsExpression = remembering((query) => {
  const literals = termsOf(query).map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`(${literals.join("|") || "(?!)"})`, "i");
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
