// What a comparison of two inputs, and a burst, add to a cluster.

const { changes } = data;
const kindOf = (cluster) => changes.kinds[changes.kind[cluster]];
const changeOf = (cluster) => changes?.details[ids[cluster]];
// A model has no rows to select from.
const afterOf = (cluster) =>
  isNarrowed(cluster) ? view.chosen.after[cluster] : changes.after[cluster];
const beforeOf = (cluster) =>
  changes.of_model ? changes.before[cluster] : sizeOf(cluster) - afterOf(cluster);
const burstOf = (cluster) => data.bursts[ids[cluster]];
const times = (factor) => `${count(Number(factor.toFixed(factor < 10 ? 1 : 0)))}×`;

function changeCell(cluster) {
  const [kind, { factor, began } = {}] = [kindOf(cluster), changeOf(cluster)];
  const moved =
    factor && (kind === "up" || kind === "down") && ` ${times(Math.max(factor, 1 / factor))}`;
  const word = { new: "first at", gone: "last at" }[kind] ?? "since";
  return [
    el(`span.tag.change.${kind}`, kind, moved),
    typeof began === "number" && el("div.aside.when", `${word} ${moment(began)}`),
  ];
}

const changedValues = (cluster) =>
  changeOf(cluster)?.values.map((value) => el("div", code(el("mark", safe(clip(value, 300)))))) ??
  [];

function burstCell(cluster) {
  const burst = burstOf(cluster);
  return (
    burst && [
      el("b", burst.factor ? times(burst.factor) : "only then"),
      el("div.aside.when", `from ${moment(burst.start)}`),
    ]
  );
}

function burstInWords({ rows, start, end, peak, factor }) {
  const rate = factor
    ? `${times(factor)} the rate of the remaining time`
    : "and none at any other time";
  return `${plural(rows, unit)} from ${period(start, end)}, ${rate}. The peak is at ${moment(peak)}.`;
}
