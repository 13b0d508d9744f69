// The Streamlit component around player.js, which is put before this file.
const script = (name) => import(new URL(`kgx-assets/${name}`, document.baseURI));

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".kgx-player");
  const leave = () => {
    history.replaceState(history.state, "", location.href.split("#")[0]);
    if (document.fullscreenElement) document.exitFullscreen();
    setTriggerValue("leave", true);
  };
  Promise.all([script("vis-network.js"), script("board.js"), document.fonts.load('600 14px "Source Sans"')]).then(() => {
    root.player?.destroy();
    if (root.isConnected) root.player = kgxPlayer(root, data, leave);
    root.classList.remove("kgx-busy");
  });
  return () => root.player?.destroy();
}
