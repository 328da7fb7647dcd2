// What is wrong with the page as it is drawn now: contrast, width, geometry and users' text.
() => {
  const faults = new Set();
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const luminance = (colour) =>
    channels(colour)
      .slice(0, 3)
      .map((c) => (c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4))
      .reduce((total, c, at) => total + c * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return channels(colour)[3] === 0 ? behind(node.parentElement) : colour;
  };
  const need = (least, node, colour) => {
    const [a, b] = [luminance(colour), luminance(behind(node))];
    if (Math.max(a / b, b / a) < least) faults.add(`contrast of ${node.outerHTML.slice(0, 80)}`);
  };
  for (const node of document.querySelectorAll("body :not(script, option)")) {
    const style = getComputedStyle(node);
    const text = [...node.childNodes]
      .filter((it) => it.nodeType === Node.TEXT_NODE)
      .map((it) => it.data)
      .join("");
    if (text.trim()) need(4.5, node, node.matches(".leaf") ? style.fill : style.color);
    if (node.matches(".bar")) need(3, node, style.fill);
    if (node.matches("input, select")) need(3, node, style.borderTopColor);
    if (/[\0-\x08\x0b-\x1f\u202e\u200b]/.test(text))
      faults.add(`a hidden character in ${JSON.stringify(text)}`);
    if (/NaN|undefined|Infinity|\[object/.test(node.cloneNode().outerHTML + text))
      faults.add(`a bad value in ${node.outerHTML.slice(0, 80)}`);
    if (node.matches("img, iframe, u, [onerror]")) faults.add(`markup: ${node.outerHTML}`);
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.add("wider than the window");
  if (window.hacked || document.scripts.length !== 2) faults.add("a script was added");
  return [...faults];
};
