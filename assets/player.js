// Plays a tour, in the app and in exported pages. Every step happens here, with no server in between.
//
// kgxPlayer(root, {slides, start}, onLeave) takes what kgx/talks/slides.py makes. A slide is a saved view,
// and each of its frames is the content of a stage (stage.js).
(() => {
  const STEPS = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Backspace: -1 };
  const CONTROLS = `
    <main class="kgx-stage"></main>
    <p class="kgx-note kgx-fitted" aria-live="polite"></p>
    <footer>
      <small class="kgx-source"></small>
      <span class="kgx-keys">← → step · Shift: a whole view · F full screen · N notes · T theme</span>
      <nav aria-label="Views"></nav>
      <button type="button" data-key="ArrowLeft" aria-label="Back">‹</button>
      <output></output>
      <button type="button" data-key="ArrowRight" aria-label="Forward">›</button>
      <button type="button" data-key="Escape" aria-label="Leave the presentation" title="Esc">×</button>
    </footer>`;

  class Player {
    constructor(root, { slides, start }, onLeave) {
      Object.assign(this, { root, slides, onLeave, listening: new AbortController() });
      root.innerHTML = CONTROLS;
      this.find('[data-key="Escape"]').hidden = !onLeave;
      slides.forEach((slide, n) => {
        const dot = Object.assign(document.createElement("button"), { type: "button", title: slide.name, ariaLabel: slide.name });
        dot.onclick = () => this.go(n);
        this.find("nav").append(dot);
      });
      for (const button of root.querySelectorAll("[data-key]")) button.onclick = () => this.act(button.dataset.key);
      addEventListener("keydown", (event) => this.press(event), { capture: true, signal: this.listening.signal });
      addEventListener("resize", () => this.fit(), { signal: this.listening.signal });
      // The address keeps the place, so that reloading on stage loses nothing.
      const [view, frame] = location.hash.slice(1).split(".").map((number) => number - 1);
      if (slides[view]?.frames[frame]) this.go(view, frame);
      else this.go(slides[start] ? start : 0);
    }

    find(selector) {
      return this.root.querySelector(selector);
    }

    press(event) {
      const opensNotes = event.key === " " && event.target.closest?.("summary");
      if (event.ctrlKey || event.metaKey || event.altKey || opensNotes || !this.act(event.key, event.shiftKey)) return;
      event.preventDefault();
      event.stopPropagation();
    }

    // Whether the key means anything.
    act(key, wholeView = false) {
      const actions = {
        Home: () => this.go(0),
        End: () => this.go(this.slides.length - 1),
        Escape: () => this.onLeave?.(),
        f: () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen()),
        n: () => (this.root.classList.toggle("kgx-no-notes"), this.fit()),
        t: () => this.switchTheme(),
      };
      const action = key in STEPS ? () => this.step(STEPS[key], wholeView) : (actions[key] ?? actions[key.toLowerCase()]);
      action?.();
      return Boolean(action);
    }

    switchTheme() {
      const scheme = getComputedStyle(this.root).colorScheme;
      const dark = scheme === "dark" || (scheme === "light dark" && matchMedia("(prefers-color-scheme: dark)").matches);
      this.root.style.colorScheme = dark ? "light" : "dark";
    }

    step(by, wholeView) {
      this.find(".kgx-card:focus")?.blur(); // or a card that was clicked once would wear a ring for the whole talk
      const next = this.slides[this.view + by];
      if (!wholeView && this.slides[this.view].frames[this.frame + by]) this.go(this.view, this.frame + by);
      else if (next) this.go(this.view + by, by < 0 && !wholeView ? next.frames.length - 1 : next.start);
    }

    go(view, frame = this.slides[view].start) {
      Object.assign(this, { view, frame });
      const { frames, graphs, note, source } = this.slides[view], shown = frames[frame];
      this.find(".kgx-note").textContent = note;
      this.find(".kgx-source").textContent = source;
      const part = shown.chosen === null && frames.length > 1 ? ` · ${frame + 1} of ${frames.length}` : "";
      this.find("output").textContent = `${view + 1} / ${this.slides.length}${part}`;
      [...this.find("nav").children].forEach((dot, n) => (dot.ariaCurrent = n === view));
      const onPick = (pick) => {
        const picked = frames.findIndex((other) => other.chosen === pick);
        if (picked >= 0) this.go(view, picked);
      };
      this.board = kgxStage(this.find(".kgx-stage"), { ...shown, graphs: shown.graphs.map((n) => graphs[n]) }, onPick);
      for (const graph of this.board.graphs) graph.element.removeAttribute("tabindex"); // here the arrow keys step
      this.fit();
      history.replaceState(history.state, "", `${location.href.split("#")[0]}#${view + 1}.${frame + 1}`);
    }

    // Long sentences and large tables get smaller rather than cut off.
    fit() {
      for (const text of this.root.querySelectorAll(".kgx-fitted")) {
        for (let size = 100; size >= 50; size -= 4) {
          text.style.setProperty("--fit", size / 100);
          if (text.scrollHeight <= text.clientHeight + 1 && text.scrollWidth <= text.clientWidth + 1) break;
        }
      }
    }

    destroy() {
      this.listening.abort();
      kgxStage(this.find(".kgx-stage"), { html: "", graphs: [] });
    }
  }

  globalThis.kgxPlayer = (root, deck, onLeave) => new Player(root, deck, onLeave);
})();
