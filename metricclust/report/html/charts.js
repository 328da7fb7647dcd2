// Charts, as SVG. Each is drawn at the width that it gets, so that its text keeps its size.

const panel = document.getElementById("panel");
// Inside a card. A page in a hidden frame has no width at all.
const chartWidth = () => Math.max(panel.clientWidth - 30, 240);

function canvas(name, width, height, label, ...content) {
  return svg(
    name,
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    content,
  );
}

function label(text, x, y, anchor = "middle") {
  return svg("text", { x, y, "text-anchor": anchor }, text);
}

// About five round values from 0, the last of them no less than `top`.
function ticks(top, whole) {
  const power = 10 ** Math.floor(Math.log10((top || 1) / 5));
  const round = [1, 2, 5, 10].map((m) => m * power).find((step) => 5 * step >= top);
  const step = whole ? Math.max(round, 1) : round;
  return Array.from(
    { length: Math.max(Math.ceil(top / step - 1e-9), 1) + 1 },
    (_, at) => at * step,
  );
}

function sizeChart(bins, width) {
  const [left, half] = [112, (width - 112) / 2];
  const longest = half - 58;
  const most = Math.max(...bins.map((bin) => bin.clusters), 1);
  const total = bins.reduce((sum, bin) => sum + bin.rows, 0);
  const rows = bins.map((bin, at) => {
    const y = 24 + at * 24;
    const bar = (kind, x, part, text) => [
      svg(kind, { x, y, width: part && Math.max(longest * part, 1), height: 16 }),
      label(text, x + longest * part + 6, y + 12, "start"),
    ];
    return [
      label(bin.name, left - 12, y + 12, "end"),
      bar("rect.bar", left, bin.clusters / most, count(bin.clusters)),
      bar("rect.bar.second", left + half, bin.rows / total, percent(bin.rows, total)),
    ];
  });
  const heads = [
    label("Size", left - 12, 12, "end"),
    label("Clusters", left, 12, "start"),
    label(`${capital(unit)}s`, left + half, 12, "start"),
  ];
  return canvas("svg.plot", width, 28 + bins.length * 24, "Cluster sizes", heads, rows);
}

function heightChart({ points, top, cut }, width) {
  const [left, right, bottom] = [68, width - 20, 226];
  const [across, up] = [ticks(top), ticks(points[0][1], true)];
  const x = (height) => left + ((right - left) * height) / across.at(-1);
  const y = (n) => bottom - ((bottom - 10) * n) / up.at(-1);
  const steps = points.map(([height, n]) => `H${x(height)}V${y(n)}`).join("");
  const anchor = x(cut[0]) > 0.7 * width ? "end" : "start";
  const beside = x(cut[0]) + (anchor === "end" ? -8 : 8);
  return canvas(
    "svg.plot",
    width,
    250,
    "Clusters against height",
    up.map((n) => [
      svg("path.grid", { d: `M${left} ${y(n)}H${right}` }),
      label(count(n), left - 8, y(n) + 4, "end"),
    ]),
    across.map((height) => label(short(height), x(height), bottom + 18)),
    svg("path.line", { d: `M${left} ${y(points[0][1])}${steps}H${x(top)}` }),
    svg("path.cut", { d: `M${x(cut[0])} 10V${bottom}` }),
    label(
      `${count(cut[1])} at ${short(cut[0])}`,
      beside,
      y(cut[1]) + (y(cut[1]) < (anchor === "end" ? bottom - 30 : 60) ? 22 : -14),
      anchor,
    ),
  );
}

// Leaves are [text, cluster]; a merge is [a, b, height], and becomes the next node after the leaves.
function dendrogram({ leaves, merges, top, cut }, width) {
  const [right, step] = [Math.min(420, 0.4 * width), 17];
  const room = Math.floor((width - right - 46) / 6.7) - 1;
  const across = ticks(top);
  const x = (height) => right - ((right - 16) * height) / across.at(-1);
  const nodes = leaves.map(([, cluster], at) => ({ x: right, y: 34 + at * step, cluster }));
  const tint = (cluster) => (cluster >= 0 ? `tint${cluster % 6}` : "plain");
  const texts = leaves.map(([text, cluster], at) => [
    svg(
      `text.${tint(cluster)}`,
      { x: right + 8, y: nodes[at].y + 4 },
      cluster >= 0 ? String(cluster) : "–",
    ),
    svg("text.leaf", { x: right + 46, y: nodes[at].y + 4 }, clip(text, room)),
  ]);
  const links = merges.map(([first, second, height]) => {
    const [a, b] = [nodes[first], nodes[second]];
    const cluster = a.cluster === b.cluster ? a.cluster : -1;
    nodes.push({ x: x(height), y: (a.y + b.y) / 2, cluster });
    const d = `M${a.x} ${a.y}H${x(height)}V${b.y}H${b.x}`;
    return svg(`path.link.${tint(cluster)}`, { d }, svg("title", `Height ${short(height)}`));
  });
  const height = 34 + leaves.length * step;
  return canvas(
    "svg.plot",
    width,
    height,
    "Dendrogram",
    across.map((at, n) => [
      svg("path.grid", { d: `M${x(at)} 20V${height}` }),
      (right > 250 || n % 2 === 0) && label(short(at), x(at), 12),
    ]),
    svg("path.cut", { d: `M${x(cut)} 20V${height}` }),
    links,
    texts,
  );
}

function chartsTab() {
  const card = (...content) => el("div.card.chart", section(...content));
  const [whole, paired] = [chartWidth(), chartWidth() > 860];
  const width = paired ? (whole - 46) / 2 : whole;
  return [
    el(
      paired ? "div.pair" : "div",
      card(
        "Cluster sizes",
        "Clusters of each size, and their share of the data.",
        sizeChart(data.sizes, width),
      ),
      card("Clusters against height", data.curve.note, heightChart(data.curve, width)),
    ),
    data.tree && card("Dendrogram", data.tree.note, dendrogram(data.tree, whole)),
  ];
}
