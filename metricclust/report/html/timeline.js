// Activity over time, and the span of it that the address selects.

const LEVELS = ["FATAL", "ERROR", "WARN", "NOTICE", "INFO", "DEBUG", "TRACE", "none"];
const levelOf = (cluster) => clusters.severity?.[cluster] ?? "none";
const tone = (level) => level.toLowerCase();

// Bins of time: `n` of `step` seconds from `start` on.
const binsOver = (from, to, step) => {
  const start = Math.floor(from / step) * step;
  return { start, step, n: Math.ceil((to - start) / step) };
};
const ALL_TIME = time && [time.start, time.start + time.n_bins * time.step];
const MOST_BINS = 96;
// Rows that the page only counts are known to the bin, so it cannot zoom in on those.
const STEPS = time && time.steps.slice(data.rows.complete ? 0 : -1);

// The finest bins that cover the selected span.
function axisOfSpan() {
  const axes = STEPS.map(([step, name]) => ({ ...binsOver(...(view.span ?? ALL_TIME), step), name }));
  return (view.span && axes.find(({ n }) => n <= MOST_BINS)) || axes.at(-1);
}

const edge = (axis, bin) => axis.start + bin * axis.step;
const spanText = (seconds) => stamp(seconds).replace(" ", "T");

// NaN for what is no time.
function spanSeconds(text = "") {
  if (!/^\d\d-/.test(text)) return Date.parse(`${text}Z`) / 1000;
  const year = new Date(time.yearless * 1000).getUTCFullYear();
  const seconds = Date.parse(`${year}-${text}Z`) / 1000;
  return seconds + Math.ceil((time.start - seconds) / time.leap_year) * time.leap_year;
}

// The seconds [from, to) that are selected, or null.
function selectedSpan() {
  if (!time || !(state.from || state.to)) return null;
  const within = (seconds, usual) => (seconds > ALL_TIME[0] && seconds < ALL_TIME[1] ? seconds : usual);
  const from = within(spanSeconds(state.from), ALL_TIME[0]);
  const to = within(spanSeconds(state.to), ALL_TIME[1]);
  const bins = binsOver(from, to > from ? to : ALL_TIME[1], STEPS[0][0]);
  return [bins.start, edge(bins, bins.n)];
}

const selectSpan = (from, to) =>
  refilter({ from: from > ALL_TIME[0] && spanText(from), to: to < ALL_TIME[1] && spanText(to) });

// For each level that these clusters have, the worst first: [level, its selected rows in each bin].
function layersOf(found, axis) {
  const layers = new Map(LEVELS.map((level) => [level, new Array(axis.n).fill(0)]));
  const isChosen = view.chosen?.isChosen;
  for (const cluster of found) {
    const counts = layers.get(levelOf(cluster));
    for (let row = rowStarts[cluster]; row < rowStarts[cluster + 1]; row++) {
      const bin = Math.floor((rowTimes[row] - axis.start) / axis.step);
      if (bin >= 0 && (!isChosen || isChosen[row])) counts[bin] += heldRows.weight[row];
    }
  }
  return [...layers].filter(([, counts]) => counts.some(Boolean));
}

const totalsOf = (layers, axis) =>
  range(0, axis.n).map((bin) => sum(layers.map(([, counts]) => counts[bin])));

// A lone error stays visible beside thousands of routine lines.
function stacked(layers, axis, left, width, bottom, perRow) {
  const [step, reached] = [width / axis.n, new Array(axis.n).fill(bottom)];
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
  const axis = axisOfSpan();
  const layers = layersOf([cluster], axis);
  const bars = stacked(layers, axis, 0, 140, 20, 20 / Math.max(...totalsOf(layers, axis)));
  return svg(
    "svg.spark",
    { width: 140, height: 21, "aria-hidden": true },
    svg("path.grid", { d: "M0 20.5H140" }),
    bars,
  );
}

// Round times, each with its date below it wherever that changes.
function timeAxis(axis, x, bottom, width) {
  const [start, end, day] = [axis.start, edge(axis, axis.n), 86400];
  const steps = [
    ...[1, 60].flatMap((seconds) => [1, 2, 5, 10, 15, 30].map((n) => n * seconds)),
    ...[1, 2, 3, 6, 12, 24].map((hours) => hours * 3600),
  ];
  const least = ((end - start) * 84) / width;
  const step = steps.find((seconds) => seconds >= least) ?? Math.ceil(least / day) * day;
  const first = Math.ceil(start / Math.min(step, day)) * Math.min(step, day);
  let dated;
  return range(0, Math.floor((end - first) / step) + 1).map((n) => {
    const [seconds, at] = [first + n * step, x((first + n * step - start) / axis.step)];
    const [date, clock] = stamp(seconds).split(" ");
    const lines =
      step >= day ? [date] : [step < 60 ? clock : clock.slice(0, 5), date !== dated && date];
    dated = date;
    const centre = Math.min(at, x(axis.n) - 18);
    return [
      svg("path.tick", { d: `M${at} ${bottom}v4` }),
      lines.map((text, row) => text && label(text, centre, bottom + 17 + 14 * row)),
    ];
  });
}

// In a comparison, the time that each side covers.
function sides(axis, x) {
  const place = (seconds) =>
    x(Math.min(Math.max((seconds - axis.start) / axis.step, 0), axis.n));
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
  const axis = axisOfSpan();
  const layers = layersOf(found, axis);
  const totals = totalsOf(layers, axis);
  const up = ticks(Math.max(...totals), true).filter(
    (_, at, all) => at === 0 || at === all.length - 1,
  );
  const [left, bottom] = [12 + 7.5 * Math.max(count(up[1]).length, 3), height - 36];
  const [wide, perRow] = [width - left - 20, (bottom - (data.changes ? 24 : 10)) / up[1]];
  const x = (bin) => left + (wide * bin) / axis.n;
  const band = svg("rect.band", { y: 4, height: bottom - 4 });
  const select = (from, to) => fill(band, [], [{ x: x(from), width: x(to) - x(from) }]);
  const peak = totals.indexOf(Math.max(...totals));
  const spoken = `${capital(unit)}s in every ${axis.name}. The most are ${count(totals[peak])}, at ${stamp(edge(axis, peak))}.`;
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
    stacked(layers, axis, left, wide, bottom, perRow),
    timeAxis(axis, x, bottom, wide),
    sides(axis, x),
  );
  if (!selectable) return chart;

  let anchor = null;
  const binAt = (event) => {
    const bin = Math.floor(
      ((event.clientX - chart.getBoundingClientRect().left - left) * axis.n) / wide,
    );
    return Math.min(Math.max(bin, 0), axis.n - 1);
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
        pointerup: (event) =>
          anchor !== null && selectSpan(...dragged(event).map((bin) => edge(axis, bin))),
        pointercancel: () => draw(),
      },
    ],
  );
}

function timeline(found) {
  const [axis, [from, to]] = [axisOfSpan(), view.span ?? ALL_TIME];
  // The menus have the edges of the chart, and those of all times by which to widen it.
  const edges = [axis, binsOver(...ALL_TIME, time.step)].flatMap((bins) =>
    range(0, bins.n + 1).map((bin) => edge(bins, bin)),
  );
  const offered = [...new Set([from, to, ...edges])].sort((a, b) => a - b);
  const menu = (name, fits, chosen, choose) =>
    el(
      "label",
      `${name} `,
      el(
        "select",
        { "data-key": name, change: (event) => choose(Number(event.target.value)) },
        offered
          .filter(fits)
          .map((value) =>
            el("option", { value, selected: value === chosen ? "" : undefined }, stamp(value)),
          ),
      ),
    );
  let untimed = 0;
  for (const cluster of found) {
    // A cluster's rows without a time are its last.
    for (let row = rowStarts[cluster + 1] - 1; row >= rowStarts[cluster]; row--) {
      if (!Number.isNaN(rowTimes[row])) break;
      if (view.span || !view.chosen || view.chosen.isChosen[row]) untimed += heldRows.weight[row];
    }
  }
  const counted = view.chosen || found.length < ids.length ? `Selected ${unit}s` : `${capital(unit)}s`;
  const notes = [
    untimed > 0 && `The chart and any span leave out ${plural(untimed, unit)} without a time.`,
    view.span && "Bursts and rare variants are those of all times.",
  ].filter(Boolean);
  return el(
    "div.card.chart",
    el(
      "div.tools",
      el(
        "span.aside.grow",
        `${counted} in every ${axis.name}. Drag across the chart to select a span of time.`,
      ),
      menu("From", (it) => it < to, from, (seconds) => selectSpan(seconds, to)),
      menu("To", (it) => it > from, to, (seconds) => selectSpan(from, seconds)),
      view.span && action("all-times", () => selectSpan(...ALL_TIME), "All times"),
    ),
    activityChart(found, chartWidth(), 130, true),
    notes.length > 0 && aside(notes.join(" ")),
  );
}
