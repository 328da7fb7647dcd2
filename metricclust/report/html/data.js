// The page's data, which data.py describes. A cluster or a member is a place in its columns.

async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const unzipped = new Response(
    new Response(bytes).body.pipeThrough(new DecompressionStream("gzip")),
  );
  return JSON.parse(new TextDecoder().decode(await unzipped.arrayBuffer()));
}

// A column comes without the repeats of its last value.
function lengthen(table, length) {
  for (const column of Object.values(table).filter(Array.isArray)) {
    const [known, last] = [column.length, column.at(-1)];
    column.length = length;
    column.fill(last, known);
  }
}

const data = await unpack(document.getElementById("data").textContent);
const { clusters, members, columns, time, unit } = data;
lengthen(clusters, clusters.size.length);
lengthen(members, members.text.length);
const CELL = "\x1f";
const hasBursts = Object.keys(data.bursts).length > 0;
const STRAYS = { "-1": "Noise", "-2": "Novel" };

// The sums before each number, and then the total.
function running(numbers) {
  const sums = new Int32Array(numbers.length + 1);
  numbers.forEach((n, at) => (sums[at + 1] = sums[at] + n));
  return sums;
}

const ids = running(clusters.id_steps).subarray(1);
const everyCluster = ids.map((_, at) => at);
const starts = running(clusters.held);
for (const column of data.context) column.starts = running(column.held);
const odd = new Map(data.rare.odd.map((entry) => [entry.id, entry]));

// -1 where the page has no such cluster.
const clusterWith = (id) => (id === undefined || id === "" ? -1 : ids.indexOf(Number(id)));
const nameOf = (cluster) => STRAYS[ids[cluster]] ?? `Cluster ${ids[cluster]}`;
const detailsOf = (cluster) => data.details[ids[cluster]] ?? {};
const slotsOf = (cluster) => data.slots[ids[cluster]] ?? [];
const patternOf = (cluster) => clusters.pattern[cluster] || members.text[starts[cluster]];
const cellsOf = (text) => text.split(CELL);

function representativeOf(cluster) {
  const given = clusters.representative[cluster];
  return typeof given === "string" ? given : members.text[starts[cluster] + given];
}

// The commonest first, and of those the nearest to the representative.
const ordered = new Map();
function membersOf(cluster) {
  if (clusters.held[cluster] === 1) return [starts[cluster]];
  const order = (a, b) =>
    members.count[b] - members.count[a] || members.distance[a] - members.distance[b];
  if (!ordered.has(cluster))
    ordered.set(cluster, range(starts[cluster], starts[cluster + 1]).sort(order));
  return ordered.get(cluster);
}

function valuesOf(column, cluster, most = Infinity) {
  const start = column.starts[cluster];
  return range(start, start + Math.min(column.held[cluster], most)).map((at) => [
    column.text[at],
    column.count[at],
  ]);
}

// An item on one line, with the names of a record's cells.
function inline(text) {
  if (!text.includes(CELL) || !columns.length) return text;
  const cells = cellsOf(text).map(
    (cell, at) => cell && (data.views.includes("entities") ? cell : `${columns[at]}=${cell}`),
  );
  return cells.filter(Boolean).join(", ");
}

// What stands for a cluster in a list.
function headingOf(cluster) {
  if (ids[cluster] < 0)
    return ids[cluster] === -1 ? "In clusters that are too small" : "Near no cluster";
  if (data.names[ids[cluster]]) return data.names[ids[cluster]];
  const lone = clusters.distinct[cluster] === 1 && members.readable[starts[cluster]];
  return (
    clusters.brief?.[cluster] || lone || inline(detailsOf(cluster).golden ?? patternOf(cluster))
  );
}

// Times without a year lie in years that are all alike.
function stamp(seconds) {
  const { yearless, leap_year: year } = time;
  const dated = Math.abs(seconds - yearless) >= 100 * year;
  const shifted = dated ? seconds : yearless + ((seconds - yearless + 100 * year) % year);
  return new Date(shifted * 1000)
    .toISOString()
    .slice(dated ? 0 : 5, 19)
    .replace("T", " ");
}

// Without the date, if all the rows are of one day.
function moment(seconds) {
  const [first, last] = [time.start, time.start + time.n_bins * time.step - 1].map((end) =>
    stamp(end).slice(0, -8),
  );
  return first === last ? stamp(seconds).slice(-8) : stamp(seconds);
}

function period(first, last) {
  const [from, to] = [stamp(first), stamp(last)];
  if (from === to) return from;
  return `${from} to ${from.slice(0, -8) === to.slice(0, -8) ? to.slice(-8) : to}`;
}
