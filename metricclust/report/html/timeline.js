// Activity over time, and the span of it that the address selects.

const LEVELS = ["FATAL", "ERROR", "WARN", "NOTICE", "INFO", "DEBUG", "TRACE", "none"];
const levelOf = (cluster) => clusters.severity?.[cluster] ?? "none";
const tone = (level) => level.toLowerCase();
const edge = (bin) => time.start + bin * time.step;

// The bins [from, to) that are selected, or null.
function selectedSpan() {
  if (!time || !(state.from || state.to)) return null;
  const edges = range(0, time.n_bins + 1).map((bin) => spanText(bin));
  const [from, to] = [Math.max(edges.indexOf(state.from), 0), edges.lastIndexOf(state.to)];
  return [from, to > from ? to : time.n_bins];
}

const spanText = (bin) => stamp(edge(bin)).replace(" ", "T");
const selectSpan = (from, to) =>
  refilter({ from: from > 0 && spanText(from), to: to < time.n_bins && spanText(to) });

function rowsWithin(cluster, [from, to]) {
  const pairs = time.bins[cluster];
  let rows = 0;
  for (let at = 0; at < pairs.length; at += 2)
    if (pairs[at] >= from && pairs[at] < to) rows += pairs[at + 1];
  return rows;
}

// For each level that these clusters have, the worst first: [level, its rows in each bin].
function layersOf(found) {
  const layers = new Map(LEVELS.map((level) => [level, new Array(time.n_bins).fill(0)]));
  for (const cluster of found) {
    const [pairs, counts] = [time.bins[cluster], layers.get(levelOf(cluster))];
    for (let at = 0; at < pairs.length; at += 2) counts[pairs[at]] += pairs[at + 1];
  }
  return [...layers].filter(([, counts]) => counts.some(Boolean));
}

const totalsOf = (layers) =>
  range(0, time.n_bins).map((bin) => sum(layers.map(([, counts]) => counts[bin])));

// A lone error stays visible beside thousands of routine lines.
function stacked(layers, left, width, bottom, perRow) {
  const [step, reached] = [width / time.n_bins, new Array(time.n_bins).fill(bottom)];
  return layers.map(([level, counts]) => {
    const bars = counts.map((n, bin) => {
      if (!n) return "";
      const tall = Math.max(n * perRow, 2);
      return `M${left + bin * step} ${(reached[bin] -= tall)}h${Math.max(step * 0.85, 1)}v${tall}H${left + bin * step}z`;
    });
    return svg(`path.bar.${tone(level)}`, { d: bars.join("") });
  });
}

function sparkline(cluster) {
  const layers = layersOf([cluster]);
  const bars = stacked(layers, 0, 140, 20, 20 / Math.max(...totalsOf(layers)));
  return svg(
    "svg.spark",
    { width: 140, height: 21, "aria-hidden": true },
    svg("path.grid", { d: "M0 20.5H140" }),
    bars,
  );
}

// Round times, each with its date below it wherever that changes.
function timeAxis(x, bottom, width) {
  const [start, end, day] = [edge(0), edge(time.n_bins), 86400];
  const steps = [
    ...[1, 60].flatMap((seconds) => [1, 2, 5, 10, 15, 30].map((n) => n * seconds)),
    ...[1, 2, 3, 6, 12, 24].map((hours) => hours * 3600),
  ];
  const least = ((end - start) * 84) / width;
  const step = steps.find((seconds) => seconds >= least) ?? Math.ceil(least / day) * day;
  const first = Math.ceil(start / Math.min(step, day)) * Math.min(step, day);
  let dated;
  return range(0, Math.floor((end - first) / step) + 1).map((n) => {
    const [seconds, at] = [first + n * step, x((first + n * step - start) / time.step)];
    const [date, clock] = stamp(seconds).split(" ");
    const lines =
      step >= day ? [date] : [step < 60 ? clock : clock.slice(0, 5), date !== dated && date];
    dated = date;
    const centre = Math.min(at, x(time.n_bins) - 18);
    return [
      svg("path.tick", { d: `M${at} ${bottom}v4` }),
      lines.map((text, row) => text && label(text, centre, bottom + 17 + 14 * row)),
    ];
  });
}

// In a comparison, the time that each side covers.
function sides(x) {
  const place = (seconds) =>
    x(Math.min(Math.max((seconds - time.start) / time.step, 0), time.n_bins));
  const spans = (data.changes?.periods ?? []).map(([name, first, last]) => [
    name,
    place(first),
    place(last),
  ]);
  const apart =
    spans.length < 2 || Math.abs(spans[0][1] + spans[0][2] - spans[1][1] - spans[1][2]) > 100;
  return spans
    .filter(([, from, to]) => apart && to > from)
    .map(([name, from, to]) => [
      svg("path.tick", { fill: "none", d: `M${from + 1} 20v-4H${to - 1}v4` }),
      label(name, (from + to) / 2, 11),
    ]);
}

function activityChart(found, width, height, selectable = false) {
  const layers = layersOf(found);
  const totals = totalsOf(layers);
  const up = ticks(Math.max(...totals), true).filter(
    (_, at, all) => at === 0 || at === all.length - 1,
  );
  const [left, bottom] = [12 + 7.5 * Math.max(count(up[1]).length, 3), height - 36];
  const [wide, perRow] = [width - left - 20, (bottom - (data.changes ? 24 : 10)) / up[1]];
  const x = (bin) => left + (wide * bin) / time.n_bins;
  const band = svg("rect.band", { y: 4, height: bottom - 4 });
  const select = (from, to) => fill(band, [], [{ x: x(from), width: x(to) - x(from) }]);
  select(...(selectedSpan() ?? [0, 0]));
  const peak = totals.indexOf(Math.max(...totals));
  const spoken = `${capital(unit)}s in every ${time.span}. The most are ${count(totals[peak])}, at ${stamp(edge(peak))}.`;
  const chart = canvas(
    "svg.plot",
    width,
    height,
    spoken,
    band,
    up.map((n) => [
      svg("path.grid", { d: `M${left} ${bottom - n * perRow}h${wide}` }),
      label(count(n), left - 8, bottom - n * perRow + 4, "end"),
    ]),
    stacked(layers, left, wide, bottom, perRow),
    timeAxis(x, bottom, wide),
    sides(x),
  );
  if (!selectable) return chart;

  let anchor = null;
  const binAt = (event) => {
    const bin = Math.floor(
      ((event.clientX - chart.getBoundingClientRect().left - left) * time.n_bins) / wide,
    );
    return Math.min(Math.max(bin, 0), time.n_bins - 1);
  };
  const dragged = (event) => [Math.min(anchor, binAt(event)), Math.max(anchor, binAt(event)) + 1];
  return fill(
    chart,
    ["selectable"],
    [
      {
        pointerdown: (event) => {
          if (event.button) return;
          anchor = binAt(event);
          chart.setPointerCapture(event.pointerId);
        },
        pointermove: (event) => anchor !== null && select(...dragged(event)),
        pointerup: (event) => anchor !== null && selectSpan(...dragged(event)),
        pointercancel: () => draw(),
      },
    ],
  );
}

function timeline(found) {
  const [from, to] = selectedSpan() ?? [0, time.n_bins];
  const menu = (name, bins, chosen, choose) =>
    el(
      "label",
      `${name} `,
      el(
        "select",
        { "data-key": name, change: (event) => choose(Number(event.target.value)) },
        bins.map((bin) =>
          el("option", { value: bin, selected: bin === chosen ? "" : undefined }, stamp(edge(bin))),
        ),
      ),
    );
  const untimed = found.reduce(
    (rows, cluster) => rows + clusters.size[cluster] - rowsWithin(cluster, [0, time.n_bins]),
    0,
  );
  const counted =
    found.length < ids.length ? `All ${unit}s of these clusters,` : `${capital(unit)}s`;
  const notes = [
    untimed > 0 && `The chart and any span leave out ${plural(untimed, unit)} without a time.`,
    selectedSpan() && "Members, values and what the search finds are counted over all times.",
  ].filter(Boolean);
  return el(
    "div.card.chart",
    el(
      "div.tools",
      el(
        "span.aside.grow",
        `${counted} in every ${time.span}. Drag across the chart to select a span of time.`,
      ),
      menu("From", range(0, to), from, (bin) => selectSpan(bin, to)),
      menu("To", range(from + 1, time.n_bins + 1), to, (bin) => selectSpan(from, bin)),
      selectedSpan() && action("all-times", () => selectSpan(0, time.n_bins), "All times"),
    ),
    activityChart(found, chartWidth(), 130, true),
    notes.length > 0 && aside(notes.join(" ")),
  );
}
