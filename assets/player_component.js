// The Streamlit component around stage.js and player.js, which are put before this file.
const script = (name) => import(new URL(`kgx-assets/${name}`, document.baseURI));
// Plotly is no module, and is large, so it is fetched only for a tour with charts.
const plotly = () =>
  (globalThis.kgxPlotly ??= new Promise((onload) =>
    document.head.append(Object.assign(document.createElement("script"), { src: new URL("kgx-assets/plotly.js", document.baseURI), onload }))));

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".kgx-player");
  const leave = () => {
    history.replaceState(history.state, "", location.href.split("#")[0]);
    if (document.fullscreenElement) document.exitFullscreen();
    setTriggerValue("leave", true);
  };
  Promise.all([script("vis-network.js"), script("board.js"), data.hasCharts && plotly(), document.fonts.load('600 14px "Source Sans"')]).then(() => {
    root.player?.destroy();
    root.player = root.isConnected ? kgxPlayer(root, data, leave) : null;
    root.classList.remove("kgx-busy");
  });
  return () => root.player?.destroy();
}
