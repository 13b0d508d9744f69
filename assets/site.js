// A published site: menus around the player's stage (stage.js). kgxSite takes what kgx/talks/site.py sets up.
//
// Every choice is in the URL, after the #. A user's lists, and the comparison, are scripts that are loaded when needed.
(() => {
  const PAGES = [["explore", "Explore"], ["side_by_side", "Side by side"], ["compare", "Compare"]];
  const SIDE_BY_SIDE = 3; // explainers, at first
  const AHEAD = 10, AHEAD_MS = 200; // so many users on each side are loaded ahead, after this pause
  const narrow = matchMedia("(max-width: 760px)"), find = (selector) => document.querySelector(selector);
  const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

  const loading = {};
  globalThis.kgxReceive = (content) => (document.currentScript.content = content);
  const load = (src) =>
    (loading[src] ??= new Promise((resolve, reject) => {
      const onerror = () => (delete loading[src], reject(new Error(`${src.split("?")[0]} could not be loaded. Keep the site's folder whole.`)));
      document.head.append(create("script", { src, onerror, onload: ({ target }) => resolve(target.content) }));
    }));

  const asked = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const address = (changes) => `#${new URLSearchParams(Object.entries({ ...asked(), ...changes }).filter(([, value]) => value != null))}`;
  const go = (changes) => (location.hash = address(changes));

  // The option that the URL asks for, or else the usual or the first. Options are [id, title].
  function choose(name, options, usual) {
    const ids = options.map(([id]) => id);
    return [asked()[name], usual, ids[0]].find((id) => ids.includes(id));
  }

  // Controls are made anew only when their options change, so that they keep the keyboard's focus.
  function fill(parent, options, make) {
    if (parent.filled !== (parent.filled = JSON.stringify(options))) {
      parent.replaceChildren(...parent.querySelectorAll("legend"), ...options.map(make));
    }
  }

  function menu(name, options, usual) {
    const select = find(`select[name="${name}"]`);
    fill(select, options, ([id, title]) => new Option(title, id));
    return (select.value = choose(name, options, usual));
  }

  function tabs(name, options) {
    const nav = find(`[data-choice="${name}"]`), chosen = choose(name, options);
    fill(nav, options, ([, title]) => create("a", { textContent: title }));
    options.forEach(([id], n) => Object.assign(nav.children[n], { href: address({ [name]: id }), ariaCurrent: id === chosen ? "page" : null }));
    return chosen;
  }

  function ticks(options, first) {
    const set = find("fieldset"), ids = options.map(([id]) => id);
    const wanted = asked().explainers?.split("|") ?? [...new Set([first, ...ids.toReversed()])].slice(0, SIDE_BY_SIDE);
    fill(set, options, ([id, title]) => {
      const label = create("label");
      return label.append(create("input", { type: "checkbox", name: "explainers", value: id }), title), label;
    });
    for (const box of set.elements) box.checked = wanted.includes(box.value);
    return ids.filter((id) => wanted.includes(id));
  }

  // The side-by-side table has every explainer's column, and here loses those that are not ticked.
  function onlyColumns(html, titles, kept) {
    const page = create("div", { innerHTML: html }), matrix = page.querySelector(".kgx-matrix");
    const rows = [...matrix.children].map((row) => [...row.children].slice(1));
    for (const cells of [...rows, [...page.querySelector(".kgx-panels").children]]) {
      cells.forEach((cell, n) => (kept[n] ? (cell.dataset.title = titles[n]) : cell.remove()));
    }
    matrix.style.setProperty("--columns", kept.filter(Boolean).length);
    return page.innerHTML;
  }

  class Site {
    constructor(setup) {
      Object.assign(this, { setup, turn: 0 });
      find("form").onchange = ({ target: { name, value } }) => {
        const ticked = new FormData(find("form")).getAll("explainers").join("|");
        go({ [name]: name === "explainers" ? ticked : value, ...(["user", "recommender"].includes(name) && { item: null }) });
      };
      for (const button of document.querySelectorAll("[data-step]")) {
        button.onclick = () => go({ user: this.neighbour(Number(button.dataset.step))[0], item: null });
      }
      addEventListener("kgx-point", ({ detail }) => {
        if (asked().section === "distributions" && Array.isArray(detail)) go({ page: "explore", user: detail[0], explainer: detail[2], item: null });
      });
      addEventListener("hashchange", () => this.show());
      narrow.addEventListener("change", () => this.show());
      this.show();
    }

    neighbour(by) {
      const { users } = this.setup, user = choose("user", users);
      return users.at((users.findIndex(([id]) => id === user) + by) % users.length);
    }

    async show() {
      const turn = ++this.turn, page = tabs("page", PAGES), user = this.neighbour(0);
      const files = page === "compare" ? [this.setup.compare, "data/plotly.js"] : [user[1]];
      let shown;
      try {
        const [content] = await Promise.all(files.map(load));
        if (turn !== this.turn) return; // another choice was made meanwhile
        shown = page === "compare" ? this.comparison(content) : this.list(content, page);
      } catch (error) {
        shown = { menus: ["user"], whose: error.message, html: "" };
      }
      find('[data-choice="section"]').hidden = page !== "compare";
      for (const control of document.querySelectorAll("[data-menu]")) control.hidden = !shown.menus.includes(control.dataset.menu);
      find(".kgx-whose").textContent = shown.whose ?? "";
      kgxStage(find("main"), { graphs: [], ...shown }, (item) => (history.replaceState(null, "", address({ item })), this.show()));
      for (const table of document.querySelectorAll(".kgx-results-frame")) table.tabIndex = 0; // so that keys can scroll it
      this.loadAhead(turn);
    }

    // The nearest users' lists, one at a time, so that a change of user need not wait for the host.
    async loadAhead(turn) {
      await new Promise((resolve) => setTimeout(resolve, AHEAD_MS));
      for (let away = 1; away <= AHEAD && turn === this.turn; away++) {
        for (const by of [away, -away]) await load(this.neighbour(by)[1]).catch(() => {}); // choosing it tries again
      }
    }

    list(lists, page) {
      const { users, recommenders, explainers, defaultExplainer } = this.setup;
      menu("user", users.map(([id]) => [id, id]));
      const list = lists[menu("recommender", recommenders)], unmoved = page === "side_by_side" && list.unmoved;
      const { boards, matrix } = unmoved || list, person = list.person + (unmoved ? " · the list before re-ranking" : "");
      const offered = explainers.filter(([id]) => id in boards), explainer = menu("explainer", offered, defaultExplainer);
      const { html, whole, items, first } = boards[explainer], chosen = Object.hasOwn(items, asked().item) ? asked().item : first;
      if (page === "explore" || !whole) {
        const graphs = whole ? [narrow.matches ? items[chosen] : whole] : []; // a phone has room for one item's paths
        return { menus: ["user", "recommender", "explainer"], whose: person, html, graphs, chosen };
      }
      const ticked = ticks(offered, explainer), kept = offered.map(([id]) => ticked.includes(id));
      return {
        menus: ["user", "recommender", "explainers"], whose: person, chosen,
        html: ticked.length ? onlyColumns(matrix, offered.map(([, title]) => title), kept) : "<p>Tick the explainers to set side by side.</p>",
        graphs: ticked.map((id) => boards[id].items[chosen]),
      };
    }

    comparison(sections) {
      const section = tabs("section", sections.map(({ id, title }) => [id, title]));
      const { by, frames } = sections.find(({ id }) => id === section);
      return { menus: by, ...frames[by.map((name) => menu(name, this.setup[`${name}s`])).join("|")] };
    }
  }

  globalThis.kgxSite = (setup) => new Site(setup);
})();
