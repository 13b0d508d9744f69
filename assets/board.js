// Cards and graphs that light each other up. Used by the app's component and by exported tours.
//
// kgxBoard(root, {html, graphs, chosen}, onPick) fills `root` with the HTML and draws graphs[n] in its n-th
// .kgx-graph. Clicking a node, or anything with data-pick, chooses that pick, and so
// does the keyboard. A drawn graph gets data-drawn.
// A graph is a pyvis network's nodes, edges and options (kgx/figures/network.py), which give every shape,
// colour and width. This script adds what vis-network lacks: labels beside marks, captions, and lighting.
// The HTML comes from escaping templates. Labels reach the canvas and the tooltips only as text.
(() => {
  const FONT = '"Source Sans", "Source Sans 3", Helvetica, Arial, sans-serif';
  const LINE = 16, MARK = 11, UNLIT_MARK = 0.42, UNLIT_BOX = 0.16, LARGEST_ZOOM = 1.2;
  const SMALL_ZOOM = 0.8, UNREADABLE_ZOOM = 0.62; // below the first a button zooms in; below the second it starts so
  const CARD_SIZES = [1.08, 1, 0.94, 0.88];
  const [MUTED, PAPER, UNLIT] = ["muted", "paper", "faint"].map((name) => `var(--kgx-${name})`);
  const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

  class Graph {
    constructor(options, onPick) {
      this.element = Object.assign(document.createElement("div"), { className: "kgx-canvas" });
      Object.assign(this.element, { tabIndex: 0, role: "application", ariaLabel: "Graph. The arrow keys move between nodes, and Enter chooses one." });
      this.network = new vis.Network(this.element, {}, options);
      this.element.firstChild.removeAttribute("tabindex");
      this.cursor = this.element.appendChild(Object.assign(document.createElement("div"), { className: "kgx-cursor", ariaLive: "polite" }));
      this.probe = this.element.appendChild(Object.assign(document.createElement("i"), { hidden: true }));
      this.network.on("afterDrawing", (context) => this.drawHeadings(context));
      // Further clicks on a shared node step through the items that it serves.
      const choose = (picks) => picks?.length && onPick(picks[(picks.indexOf(this.chosen) + 1) % picks.length]);
      this.element.addEventListener("click", (event) => choose(this.nodeAt(event)?.look.picks));
      this.element.addEventListener("keydown", (event) => {
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        if (event.key in DIRECTIONS) this.point(this.neighbour(...DIRECTIONS[event.key]) ?? this.pointed);
        else if (event.key === "Enter" || event.key === " ") choose(this.pointed.look.picks);
        else return;
        event.preventDefault();
      });
      this.element.addEventListener("focus", () => this.point());
      this.element.addEventListener("mousemove", (event) => {
        this.element.style.cursor = this.nodeAt(event)?.look.picks.length ? "pointer" : "";
      });
      this.element.addEventListener("transitionend", () => this.draw()); // the theme changed
      this.resizing = new ResizeObserver(() => this.size() !== this.drawnSize && this.draw());
      this.zoomButton = Object.assign(document.createElement("button"), { type: "button", className: "kgx-zoom", hidden: true });
      this.zoomButton.addEventListener("click", (event) => {
        event.stopPropagation();
        this.wantsClose = !this.isClose;
        this.draw();
      });
    }

    place(slot, data) {
      Object.assign(this, { slot, data });
      slot.append(this.zoomButton, this.element);
      slot.graph = this; // lets a test find where a node is
      this.resizing.disconnect();
      this.resizing.observe(slot);
    }

    size() {
      return `${this.slot.offsetWidth}x${this.slot.offsetHeight}`;
    }

    // Zoom to fit. Where that would leave the labels too small to read, come closer and let the frame scroll.
    fit() {
      const { slot, data } = this, style = this.element.style;
      slot.classList.remove("kgx-close");
      Object.assign(style, { width: "", height: "" });
      const largest = Number(getComputedStyle(this.element).getPropertyValue("--kgx-zoom")) || LARGEST_ZOOM;
      const across = () => Math.min(slot.clientWidth / data.width, largest);
      this.zoom = Math.min(across(), slot.clientHeight / data.height);
      const isTall = across() > SMALL_ZOOM;
      this.zoomButton.hidden = this.zoom >= SMALL_ZOOM;
      this.isClose = !this.zoomButton.hidden && (this.wantsClose ?? (isTall && this.zoom < UNREADABLE_ZOOM));
      this.zoomButton.textContent = this.isClose ? "Show all" : "Zoom in";
      if (!this.isClose) return;
      slot.classList.add("kgx-close");
      this.zoom = isTall ? Math.min(across(), 1) : 1;
      const spanning = (length) => `max(100%, ${Math.floor(length * this.zoom)}px)`;
      Object.assign(style, { width: spanning(data.width), height: spanning(data.height) });
    }

    // Scroll the frame, and nothing around it, so that these nodes are in its middle.
    reveal(nodes) {
      if (!this.isClose || !nodes.length) return;
      const middle = (values) => (this.zoom * (Math.min(...values) + Math.max(...values))) / 2;
      const [x, y] = ["x", "y"].map((axis) => middle(nodes.map((node) => node[axis])));
      this.slot.scrollTo(x - this.slot.clientWidth / 2, y - this.slot.clientHeight / 2);
    }

    isLit(look) {
      return this.chosen == null || look.picks.includes(this.chosen);
    }

    // A canvas can't read CSS variables, so an element resolves them.
    colour(css) {
      if (!this.colours[css]) {
        this.probe.style.color = css;
        this.colours[css] = getComputedStyle(this.probe).color;
      }
      return this.colours[css];
    }

    // Python fixes order and spacing. Here the picture is zoomed, and its gaps take up what room is left.
    draw() {
      if (!this.slot?.clientWidth || !this.slot.clientHeight) return;
      const { scrollLeft, scrollTop } = this.slot;
      this.fit();
      this.slot.scrollTo(scrollLeft, scrollTop);
      const { clientWidth: width, clientHeight: height } = this.element, data = this.data;
      this.colours = {}; // the theme may have changed
      this.room = { x: width / this.zoom, y: height / this.zoom };
      const xs = [...new Set(data.nodes.map((node) => node.x))].sort((a, b) => a - b);
      const spare = this.room.x - data.width, gap = Math.min(spare / Math.max(xs.length - 1, 1), 150);
      const left = (spare - gap * (xs.length - 1)) / 2, top = data.headings.length ? 34 : 0;
      const stretch = Math.min((this.room.y - top) / (data.height - top), 2.2);
      const down = (this.room.y - top - stretch * (data.height - top)) / 2;
      const place = (x, y) => ({ x: x + left + gap * xs.indexOf(x), y: top + down + (y - top) * stretch });
      this.nodes = data.nodes.map((node) => ({ ...node, ...place(node.x, node.y) }));
      const drawn = this.nodes.map((node) => ({
        id: node.id, x: node.x, y: node.y, title: node.title, shape: "custom",
        ctxRenderer: ({ ctx, x, y }) => ({
          drawNode: () => this.drawNode(ctx, node, x, y),
          nodeDimensions: node.shape === "box" ? node.look : { width: 2 * MARK, height: 2 * MARK },
        }),
      }));
      // An edge meets a shape at its side, and crosses a column in its lane, through unseen nodes.
      const byId = Object.fromEntries(this.nodes.map((node) => [node.id, node])), ports = new Map();
      const unseen = (x, y) => {
        const id = `${x}/${y}`;
        return ports.set(id, { id, x, y, shape: "dot", size: 0, borderWidth: 0, color: "transparent" }), id;
      };
      const port = (id, otherId) => {
        const { x, y, shape, look } = byId[id], side = Math.sign(byId[otherId].x - x);
        return shape === "box" ? unseen(x + side * (look.width / 2 - 2), y) : id;
      };
      const { color: usual, highlight } = data.options.edges.color;
      const edges = data.edges.flatMap((edge) => {
        const lit = this.isLit(edge.look), strong = lit && this.chosen != null;
        const color = this.colour(strong ? highlight : lit ? usual : UNLIT);
        const lanes = edge.look.lanes.flatMap(([x, y, half]) => [-half, half].map((end) => unseen(place(x, y).x + end, place(x, y).y)));
        const stops = [port(edge.from, edge.to), ...lanes, port(edge.to, edge.from)];
        return stops.slice(1).map((to, n) => ({ ...edge, from: stops[n], to, color, lit, width: edge.width + strong * edge.selectionWidth }));
      });
      edges.sort((a, b) => a.lit - b.lit);
      this.network.setSize(`${width}px`, `${height}px`);
      this.network.setData({ nodes: [...ports.values(), ...drawn], edges });
      this.network.moveTo({ position: { x: this.room.x / 2, y: this.room.y / 2 }, scale: this.zoom });
      this.network.redraw();
      this.drawnSize = this.size();
      if (this.element === document.activeElement) this.point();
      else this.reveal(this.nodes.filter(({ look }) => look.role === "recommended" && look.picks.includes(this.chosen)));
      this.slot.dataset.drawn = this.chosen ?? "";
    }

    write(context, text, x, y, { size, weight = 400, align = "center", colour, width, halo }) {
      Object.assign(context, { font: `${weight} ${size}px ${FONT}`, textAlign: align, textBaseline: "middle" });
      if (halo) {
        Object.assign(context, { strokeStyle: this.colour(PAPER), lineWidth: 4, lineJoin: "round" });
        context.strokeText(text, x, y, width);
      }
      context.fillStyle = this.colour(colour);
      context.fillText(text, x, y, width);
    }

    drawNode(context, { look, shape, size, color, opacity, borderWidth, shapeProperties, font }, x, y) {
      const { width, height } = look, { borderRadius, borderDashes } = shapeProperties, lit = this.isLit(look);
      const label = (at, style) =>
        look.lines.forEach((line, n) =>
          this.write(context, line, at, y + 0.5 + (n - (look.lines.length - 1) / 2) * LINE, { width, size: font.size, colour: lit ? font.color : MUTED, ...style }));
      const fill = (colour, alpha) => {
        Object.assign(context, { fillStyle: this.colour(colour), globalAlpha: alpha });
        context.fill();
      };
      const notes = look.notes.filter(([, picks]) => this.isLit({ picks })).map(([text]) => text);
      const caption = (at, align) =>
        this.write(context, [...new Set([look.caption, ...notes])].filter(Boolean).join(" · "), at, y - height / 2 - 7.5, { size: 11.5, colour: MUTED, align, halo: true });
      context.save();
      context.beginPath();
      if (shape === "dot") context.arc(x, y, size, 0, 2 * Math.PI);
      else if (shape === "square") context.roundRect(x - size, y - size, 2 * size, 2 * size, borderRadius);
      else context.roundRect(x - width / 2, y - height / 2, width, height, borderRadius);
      fill(PAPER, 1); // hides the ends of the edges
      fill(color.background, lit ? opacity : shape === "box" ? UNLIT_BOX : UNLIT_MARK);
      if (borderWidth) {
        Object.assign(context, { strokeStyle: this.colour(color.border), lineWidth: borderWidth, globalAlpha: lit ? 1 : 0.55 });
        context.setLineDash(borderDashes || []);
        context.stroke();
        context.setLineDash([]);
      }
      context.globalAlpha = 1;
      if (shape === "box") {
        label(x, { weight: lit ? 600 : 400, width: width - 12 });
        caption(x, "center");
      } else if (look.role === "history") {
        label(x - MARK - 2, { align: "right", weight: lit && this.chosen != null ? 600 : 400 });
        caption(x - MARK - 2, "right");
      } else {
        label(x + MARK + 7, { align: "left", weight: lit ? 700 : 400 });
        caption(x + MARK + 7, "left");
        this.write(context, look.mark, x, y + 0.5, { size: 13, weight: 700, colour: "#fff" });
      }
      context.restore();
    }

    drawHeadings(context) {
      if (!this.nodes) return;
      const xs = this.nodes.map((node) => node.x), first = Math.min(...xs), last = Math.max(...xs);
      const places = [[first + 7, "right"], [(first + last) / 2, "center"], [last - MARK, "left"]];
      this.data.headings.forEach((heading, n) =>
        this.write(context, heading.toUpperCase(), places[n][0], 18, { size: 11, weight: 600, colour: MUTED, align: places[n][1] }));
    }

    // How far a node reaches from its centre, counting its label.
    extent({ look: { role, width, height } }) {
      const label = width + 2 * MARK;
      const [left, right] = role === "history" ? [label, MARK] : role === "recommended" ? [MARK, label] : [width / 2, width / 2];
      return { left, right, up: Math.max(height / 2, MARK) };
    }

    nodeAt(event) {
      const frame = this.element.getBoundingClientRect();
      const x = (event.clientX - frame.left) / this.zoom, y = (event.clientY - frame.top) / this.zoom;
      return this.nodes?.find((node) => {
        const { left, right, up } = this.extent(node);
        return x >= node.x - left && x <= node.x + right && Math.abs(y - node.y) <= up;
      });
    }

    // The next node in the pointed one's column, or the nearest in the next column.
    neighbour(across, down) {
      const { x, y } = this.pointed;
      const ahead = this.nodes.filter((node) => Math.sign(node.x - x) === across && (across || Math.sign(node.y - y) === down));
      return ahead.sort((a, b) => Math.abs(a.x - x) - Math.abs(b.x - x) || Math.abs(a.y - y) - Math.abs(b.y - y))[0];
    }

    // Put the keyboard's ring and the tooltip's text on a node: by default the one that had them, or a lit one.
    point(node = this.nodes.find(({ label, look }) => label === this.pointed?.label && look.role === this.pointed.look.role)) {
      this.pointed = node ??= this.nodes.find(({ look }) => this.isLit(look)) ?? this.nodes[0];
      const { left, right, up } = this.extent(node), px = (length) => `${length * this.zoom}px`;
      Object.assign(this.cursor.style, { left: px(node.x - left), top: px(node.y - up), width: px(left + right), height: px(2 * up) });
      this.cursor.dataset.side = `${node.x > this.room.x / 2 ? "right" : "left"} ${node.y > this.room.y / 2 ? "low" : "high"}`;
      this.cursor.replaceChildren(Object.assign(document.createElement("span"), { textContent: node.title }));
      if (this.element.matches(":focus-visible")) this.reveal([node]);
    }

    destroy() {
      this.resizing.disconnect();
      this.network.destroy();
    }
  }

  class Board {
    constructor(root) {
      this.root = root;
      this.graphs = [];
      new ResizeObserver(() => this.fitCards()).observe(root);
      root.addEventListener("click", (event) => {
        const pick = event.target.closest("[data-pick]")?.dataset.pick;
        if (pick !== undefined) this.pick(pick);
      });
    }

    pick(chosen) {
      if (this.chosen != null) this.choose(chosen); // at once; the server hears of it afterwards
      this.onPick?.(chosen);
    }

    choose(chosen) {
      this.chosen = chosen;
      for (const card of this.root.querySelectorAll("[data-pick]")) {
        const isChosen = card.dataset.pick === chosen;
        card.setAttribute("aria-pressed", isChosen);
        const list = card.closest(".kgx-cards");
        if (isChosen && list) {
          const above = card.offsetTop - list.scrollTop, below = above + card.offsetHeight - list.clientHeight;
          list.scrollTop += Math.min(above, 0) + Math.max(below, 0);
        }
      }
      for (const graph of this.graphs) Object.assign(graph, { chosen }).draw();
    }

    show({ html, graphs, chosen }) {
      const content = html + JSON.stringify(graphs);
      if (content === this.content && chosen === this.chosen) return;
      const focused = this.root.contains(document.activeElement) ? document.activeElement : null;
      if (html !== this.html) this.root.innerHTML = this.html = html;
      this.content = content;
      const slots = this.root.querySelectorAll(".kgx-graph");
      this.graphs.splice(graphs.length).forEach((graph) => graph.destroy());
      graphs.forEach((data, n) => {
        this.graphs[n] ??= new Graph(data.options, (pick) => this.pick(pick));
        this.graphs[n].place(slots[n], data);
      });
      this.fitCards();
      this.choose(chosen);
      // Redrawing must not cost the keyboard its place. A graph's element lives on, and a card is made anew.
      if (focused) (focused.isConnected ? focused : this.root.querySelector('[aria-pressed="true"]'))?.focus({ preventScroll: true });
    }

    // The largest type at which the whole list shows without scrolling.
    fitCards() {
      const list = this.root.querySelector(".kgx-cards");
      for (const size of list ? CARD_SIZES : []) {
        list.style.fontSize = `${size}em`;
        if (list.scrollHeight <= list.clientHeight) break;
      }
    }

    destroy() {
      this.graphs.splice(0).forEach((graph) => graph.destroy());
      this.content = this.html = undefined;
    }
  }

  globalThis.kgxBoard = (root, content, onPick) => {
    const board = (root.board ??= new Board(root));
    board.onPick = onPick;
    board.show(content);
    return board;
  };
})();
