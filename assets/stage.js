// One screenful of cards, graphs, tables and charts: a frame of a tour, or a part of a published site.
//
// kgxStage(root, {html, graphs, charts, chosen}, onPick) is kgxBoard (board.js), and also draws charts[n] in the
// n-th .kgx-chart. A chart is Plotly's data and layout, as kgx/figures/inert.py leaves them. A drawn one gets data-drawn.
(() => {
  const FONT = '"Source Sans", Helvetica, Arial, sans-serif', FONT_SIZE = 14, SMALLEST_FONT = 13, USUAL_HEIGHT = 340;
  const LEAST_ZOOM = 1.25, MOST_ZOOM = 1.6, NARROWEST = 430, MOST_SQUEEZED = 0.6, MOST_STRETCHED = 1.8;

  const withLegibleFonts = (key, value) =>
    key.endsWith("font") && value?.size < SMALLEST_FONT ? { ...value, size: SMALLEST_FONT } : value;

  class Chart {
    constructor(frame, figure) {
      Object.assign(this, { frame, figure });
      this.plot = frame.appendChild(document.createElement("div"));
      this.probe = frame.appendChild(Object.assign(document.createElement("i"), { hidden: true }));
      frame.addEventListener("transitionend", ({ target }) => target === frame && this.draw()); // the theme changed
      this.resizing = new ResizeObserver(() => this.draw());
      this.resizing.observe(frame);
    }

    // Plotly can't read CSS variables, so an element resolves them.
    colour(name) {
      this.probe.style.color = `var(--kgx-${name})`;
      return getComputedStyle(this.probe).color;
    }

    // On a slide the chart is drawn small and enlarged as a whole, so that its marks and margins grow with its type.
    zoom(wanted) {
      const player = this.frame.closest(".kgx-player");
      if (!player) return 1;
      const unit = Math.min(player.clientWidth / 1280, player.clientHeight / 720);
      const across = this.frame.clientWidth / unit / NARROWEST, down = this.frame.clientHeight / unit / wanted;
      return unit * Math.min(Math.max(Math.min(across, down, MOST_ZOOM), LEAST_ZOOM), down / MOST_SQUEEZED);
    }

    draw() {
      const { data, layout } = JSON.parse(JSON.stringify(this.figure), withLegibleFonts);
      const wanted = layout.height ?? USUAL_HEIGHT, zoom = this.zoom(wanted);
      const width = this.frame.clientWidth, height = Math.min(this.frame.clientHeight, wanted * zoom * MOST_STRETCHED);
      if (!width || !height) return;
      const [ink, line, paper] = ["ink", "line", "paper"].map((name) => this.colour(name));
      const axis = { automargin: true, gridcolor: line, linecolor: line, zerolinecolor: line, ticklabelstandoff: 3, title: { standoff: 8, font: { size: FONT_SIZE } } };
      const template = {
        layout: {
          paper_bgcolor: "transparent", plot_bgcolor: "transparent", dragmode: false, title: { font: { weight: 600 } },
          xaxis: { ...axis, showgrid: false }, yaxis: axis, hoverlabel: { bgcolor: paper, font: { color: ink } },
        },
      };
      Object.assign(layout, { template, width: width / zoom, height: height / zoom, font: { family: FONT, size: FONT_SIZE, color: ink } });
      if (layout.title?.font) Object.assign(layout.title.font, { family: FONT, size: FONT_SIZE + 3 });
      Object.assign(this.plot.style, { transform: `scale(${zoom})`, top: `${(this.frame.clientHeight - height) / 2}px` });
      Plotly.newPlot(this.plot, data, layout, { displayModeBar: false, showTips: false }).then(() => {
        this.plot.on?.("plotly_click", ({ points }) => this.frame.dispatchEvent(new CustomEvent("kgx-point", { bubbles: true, detail: points[0].customdata })));
        this.frame.dataset.drawn = "";
      });
    }

    destroy() {
      this.resizing.disconnect();
      Plotly.purge(this.plot);
    }
  }

  globalThis.kgxStage = (root, { charts = [], ...content }, onPick) => {
    root.charts?.forEach((chart) => chart.destroy());
    const board = kgxBoard(root, content, onPick), frames = root.querySelectorAll(".kgx-chart");
    frames.forEach((frame) => (frame.replaceChildren(), delete frame.dataset.drawn));
    root.charts = charts.map((figure, n) => new Chart(frames[n], figure));
    return board;
  };
})();
