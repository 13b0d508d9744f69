// The Streamlit component around board.js. The scripts are fetched once; each change sends only its data.
const script = (name) => import(new URL(`kgx-assets/${name}`, document.baseURI));

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".kgx-root");
  // A canvas drawn before its font has loaded would keep the fallback font.
  globalThis.kgxLoaded ??= Promise.all([script("vis-network.js"), script("board.js"), document.fonts.load('600 14px "Source Sans"')]);
  globalThis.kgxLoaded.then(() => {
    kgxBoard(root, data, (pick) => setTriggerValue("pick", pick));
    root.classList.remove("kgx-busy");
  });
  return () => root.board?.destroy();
}
