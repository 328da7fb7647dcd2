// The report's charts, as SVG. They use the helpers and the data of page.js.
"use strict";

function canvas(name, width, height, label, ...content) {
  return svg(name, { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, content);
}

function label(text, x, y, anchor = "middle") {
  return svg("text", { x, y, "text-anchor": anchor }, text);
}

// About five round values from 0, the last of them no less than `top`.
function ticks(top, whole) {
  const power = 10 ** Math.floor(Math.log10((top || 1) / 5));
  const round = [1, 2, 5, 10].map((m) => m * power).find((step) => 5 * step >= top);
  const step = whole ? Math.max(round, 1) : round;
  return Array.from({ length: Math.max(Math.ceil(top / step - 1e-9), 1) + 1 }, (_, at) => at * step);
}

// Bars for the bins that have rows. A lone row stays visible beside thousands.
function bars(counts, left, width, bottom, height, describe) {
  const [top, step] = [Math.max(...counts), width / counts.length];
  return counts.map((n, at) => {
    const tall = Math.max((height * n) / top, 2);
    const box = { x: left + at * step, y: bottom - tall, width: Math.min(step * 0.85, 40), height: tall };
    return n > 0 && svg("rect.bar", box, describe && svg("title", describe(n, at)));
  });
}

function sparkline(counts) {
  const base = svg("path.grid", { d: "M0 20.5H140" });
  return canvas("svg.spark", 140, 21, "Activity over time", base, bars(counts, 0, 140, 20, 20));
}

function activityChart(counts, width, height) {
  const { start, step } = data.time;
  const [left, bottom] = [56, height - 22];
  const describe = (n, at) => `${stamp(start + at * step)}: ${count(n)}`;
  return canvas("svg.plot", width, height, "Activity over time",
    svg("path.grid", { d: `M${left} 8H${width}M${left} ${bottom}H${width}` }),
    label(count(Math.max(...counts)), left - 8, 12, "end"),
    label("0", left - 8, bottom + 4, "end"),
    bars(counts, left, width - left, bottom, bottom - 8, describe),
    label(stamp(start), left, height - 4, "start"),
    label(stamp(start + counts.length * step), width, height - 4, "end"));
}

function sizeChart(bins) {
  const most = Math.max(...bins.map((bin) => bin.clusters), 1);
  const total = bins.reduce((sum, bin) => sum + bin.rows, 0);
  const rows = bins.map((bin, at) => {
    const y = 24 + at * 24;
    const bar = (kind, x, part, text) => [
      svg(kind, { x, y, width: part && Math.max(150 * part, 1), height: 16 }),
      label(text, x + 150 * part + 6, y + 12, "start"),
    ];
    const percent = (100 * bin.rows) / total;
    return [
      label(bin.name, 104, y + 12, "end"),
      bar("rect.bar", 116, bin.clusters / most, count(bin.clusters)),
      bar("rect.bar.second", 336, bin.rows / total, percent && percent < 0.1 ? "<0.1%" : `${percent.toFixed(1)}%`),
    ];
  });
  const heads = [label("Size", 104, 12, "end"), label("Clusters", 116, 12, "start"), label(data.unit, 336, 12, "start")];
  return canvas("svg.plot", 540, 28 + bins.length * 24, "Cluster sizes", heads, rows);
}

function heightChart({ points, top, cut }) {
  const [left, right, bottom] = [68, 520, 226];
  const [across, up] = [ticks(top), ticks(points[0][1], true)];
  const x = (height) => left + ((right - left) * height) / across.at(-1);
  const y = (n) => bottom - ((bottom - 10) * n) / up.at(-1);
  const steps = points.map(([height, n]) => `H${x(height)}V${y(n)}`).join("");
  const anchor = x(cut[0]) > 380 ? "end" : "start";
  const beside = x(cut[0]) + (anchor === "end" ? -8 : 8);
  return canvas("svg.plot", 540, 250, "Clusters against height",
    up.map((n) => [svg("path.grid", { d: `M${left} ${y(n)}H${right}` }), label(count(n), left - 8, y(n) + 4, "end")]),
    across.map((height) => label(short(height), x(height), bottom + 18)),
    svg("path.line", { d: `M${left} ${y(points[0][1])}${steps}H${x(top)}` }),
    svg("path.cut", { d: `M${x(cut[0])} 10V${bottom}` }),
    label(`${count(cut[1])} at ${short(cut[0])}`, beside, y(cut[1]) + (y(cut[1]) > 60 ? -14 : 22), anchor));
}

// Leaves are [text, cluster]; a merge is [a, b, height], and becomes the next node after the leaves.
function dendrogram({ leaves, merges, top, cut }) {
  const [right, step] = [420, 17];
  const across = ticks(top);
  const x = (height) => right - ((right - 16) * height) / across.at(-1);
  const nodes = leaves.map(([, cluster], at) => ({ x: right, y: 34 + at * step, cluster }));
  const tint = (cluster) => (cluster >= 0 ? `tint${cluster % 6}` : "plain");
  const texts = leaves.map(([text, cluster], at) => [
    svg(`text.${tint(cluster)}`, { x: right + 8, y: nodes[at].y + 4 }, cluster >= 0 ? String(cluster) : "–"),
    svg("text.leaf", { x: right + 46, y: nodes[at].y + 4 }, text),
  ]);
  const links = merges.map(([first, second, height]) => {
    const [a, b] = [nodes[first], nodes[second]];
    const cluster = a.cluster === b.cluster ? a.cluster : -1;
    nodes.push({ x: x(height), y: (a.y + b.y) / 2, cluster });
    const d = `M${a.x} ${a.y}H${x(height)}V${b.y}H${b.x}`;
    return svg(`path.link.${tint(cluster)}`, { d }, svg("title", `Height ${short(height)}`));
  });
  const height = 34 + leaves.length * step;
  return canvas("svg.plot", 1100, height, "Dendrogram",
    across.map((at) => [svg("path.grid", { d: `M${x(at)} 20V${height}` }), label(short(at), x(at), 12)]),
    svg("path.cut", { d: `M${x(cut)} 20V${height}` }), links, texts);
}
