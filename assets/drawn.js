// Whether the page is completely drawn. kgx/snapshots/browser.py asks once in every frame, with a number
// that names the wait. Each part gives its own sign, and all must hold for a few frames with no change
// between them, since a part hands over to the next in a later frame.
(wait) => {
  const CALM_FRAMES = 3;
  const state = (globalThis.kgxDrawing ??= { calm: 0 });
  state.observer ??= new MutationObserver(() => (state.calm = 0));
  if (state.wait !== wait) {
    Object.assign(state, { wait, calm: 0 });
    state.observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  }
  const shown = (root, selector) => [...root.querySelectorAll(selector)].filter((element) => element.clientWidth && element.checkVisibility());
  const app = (root) => root.querySelector('[data-testid="stApp"]');

  const signs = {
    script: (root) => app(root)?.dataset.testScriptState === "notRunning" && root.querySelector('[data-testid="stMain"] [data-testid="stElementContainer"]'),
    work: (root) => !root.querySelector('.kgx-busy, [data-stale="true"]'),
    widgets: (root) => !shown(root, '[data-testid="stSkeleton"]').length,
    components: (root) => [...root.querySelectorAll('[data-testid^="stBidiComponent"]')].every((host) => host.shadowRoot || host.querySelector(".kgx-root")),
    graphs: (root) => shown(root, ".kgx-graph").every(({ dataset, graph }) => "drawn" in dataset && graph.drawnSize === graph.size()),
    charts: (root) => shown(root, '[data-testid="stPlotlyChart"]').every((chart) => Math.abs(chart.querySelector(".main-svg")?.clientWidth - chart.clientWidth) < 2),
    // A table's canvas gets its text for screen readers only after its cells are painted.
    tables: (root) => shown(root, '[data-testid="stDataFrame"]').every((table) => table.querySelector("canvas table")),
    images: (root) => [...root.images].every((image) => image.complete),
    fonts: (root) => root.fonts.status === "loaded",
    motion: (root) => root.getAnimations().every((one) => one.playState !== "running" || one.effect.getComputedTiming().endTime > 1000),
    frames: (root) => shown(root, "iframe").every(({ contentDocument: inner }) => !inner || (inner.URL !== "about:blank" && inner.readyState === "complete" && signs.images(inner))),
    slides: (root) => !root.querySelector(".kgx-chart:not([data-drawn])"),
  };
  const missing = (root) => Object.keys(signs).find((name) => !signs[name](root));

  state.missing = missing(document);
  state.calm = state.missing ? 0 : state.calm + 1;
  if (state.calm <= CALM_FRAMES) return false;
  state.observer.disconnect();
  return true;
}
