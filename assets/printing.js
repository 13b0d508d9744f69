// Lays out one chart or graph for print. Lengths are in the figure's own pixels, unless they say otherwise.
const NOT_XML = /[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g;
const PADDING = 2;
const LEAST_PLOT = 0.5; // of a chart's width and height; labels and legends may have the rest
const LEAST_LABEL = 0.75; // of its full size
const MOST_UPRIGHT = 1.3; // a plot's height over its width, unless it has a row for each label

// Draws a chart at the first of these widths that does not crowd it, or else at the last.
async function drawChart(json, widths) {
  const chart = document.createElement("div");
  document.body.replaceChildren(chart);
  const draw = (size) => {
    const { data, layout } = JSON.parse(json);
    // On paper a legend can't scroll.
    const legend = { ...layout.legend, maxheight: 10_000 };
    return Plotly.newPlot(chart, data, { ...layout, legend, ...size }, { staticPlot: true });
  };
  for (const width of widths) {
    await draw({ width });
    if (!isCrowded(chart)) break;
  }
  const { width, height, _size: room } = chart._fullLayout;
  if (room.h < LEAST_PLOT * height) await draw({ width, height: height - room.h + LEAST_PLOT * height });

  const { l, t, w, h } = chart._fullLayout._size;
  const plot = chart._fullLayout.xaxis?.visible === false ? boxes(chart, ".trace") : [new DOMRect(l, t, w, h)];
  const drawn = [...plot, ...boxes(chart, "text, .legend, .annotation, .colorbar")];
  const svg = Plotly.Snapshot.toSVG(chart);
  Plotly.purge(chart);
  return crop(show(svg), drawn, width);
}

function drawGraph(source) {
  const svg = show(source);
  // Outlined letters would become a Type 3 font, which publishers refuse. A patch hides the edges as well.
  for (const text of svg.querySelectorAll("text[stroke]")) {
    const { x, y, width, height } = text.getBBox();
    const patch = `<rect x="${x - 1}" y="${y + 2}" width="${width + 2}" height="${height - 3}" rx="3" fill="#fff"/>`;
    text.insertAdjacentHTML("beforebegin", patch);
    text.removeAttribute("stroke");
  }
  return crop(svg, boxes(svg, "text, path, circle, g rect"), svg.width.baseVal.value);
}

function show(source) {
  const svg = new DOMParser().parseFromString(source.replace(NOT_XML, "\ufffd"), "image/svg+xml").documentElement;
  document.body.replaceChildren(svg);
  return svg;
}

function boxes(root, selector, wanted = () => true) {
  return [...root.querySelectorAll(selector)]
    .filter((element) => element.checkVisibility({ opacityProperty: true }) && wanted(element))
    .map((element) => element.getBoundingClientRect())
    .filter((box) => box.width || box.height);
}

// Whether labels leave too narrow a plot, stick out of the chart, run into each other, or are shrunk to fit a bar.
function isCrowded(chart) {
  const { width, yaxis, _size: room } = chart._fullLayout;
  const level = boxes(chart, "text", (text) => !text.getCTM().b);
  const [title] = boxes(chart, ".gtitle");
  const leaning = boxes(chart, ".xtick text", (text) => text.getCTM().b);
  const middle = (box) => box.top + box.height / 2;
  const collide = (a, b) => a.left < b.right && b.left < a.right && Math.abs(middle(a) - middle(b)) < 8;
  return (
    room.w < LEAST_PLOT * width ||
    (room.h > MOST_UPRIGHT * room.w && yaxis?.tickmode !== "array") ||
    boxes(chart, ".bartext", (text) => Math.hypot(text.getCTM().a, text.getCTM().b) < LEAST_LABEL).length > 0 ||
    leaning.some((box) => box.top < title?.bottom) ||
    level.some((box, at) => box.left < -1 || box.right > width + 1 || level.slice(0, at).some((b) => collide(box, b)))
  );
}

function crop(svg, drawn, fullWidth) {
  const [left, top] = ["left", "top"].map((side) => Math.floor(Math.min(...drawn.map((box) => box[side]))) - PADDING);
  const [right, bottom] = ["right", "bottom"].map((side) => Math.ceil(Math.max(...drawn.map((box) => box[side]))) + PADDING);
  svg.setAttribute("viewBox", [left, top, right - left, bottom - top].join(" "));
  const texts = [...svg.querySelectorAll("text")];
  for (const text of texts) text.style.fontFamily = getComputedStyle(text).fontFamily;
  const letters = [...new Set(texts.map((text) => text.textContent).join(""))];
  return {
    width: right - left,
    height: bottom - top,
    fullWidth,
    letters: letters.join(""),
    missing: letters.filter((letter) => letter > "~" && look(letter) === look("\u{10fffd}")),
    hasBold: [...svg.querySelectorAll("text, tspan")].some((text) => getComputedStyle(text).fontWeight > 500),
  };
}

// A letter's pixels. All letters that no font has look alike, and no font has the last one of private use.
function look(letter) {
  const pen = new OffscreenCanvas(32, 32).getContext("2d", { willReadFrequently: true });
  pen.font = `24px ${getComputedStyle(document.body).fontFamily}`;
  pen.fillText(letter, 2, 24);
  return pen.getImageData(0, 0, 32, 32).data.join();
}

// Gives the figure on show, and the page, this size in points. Returns the figure as SVG.
function resize(title, width, height) {
  const svg = document.body.firstChild;
  document.title = title;
  document.querySelector("#paper").textContent = `@page { size: ${width}pt ${height}pt; margin: 0 }`;
  svg.setAttribute("width", `${width}pt`);
  svg.setAttribute("height", `${height}pt`);
  return new XMLSerializer().serializeToString(svg);
}
