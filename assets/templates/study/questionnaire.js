const { live, words } = setup;
const form = document.querySelector("form");
const steps = [...form.querySelectorAll("section")];
const last = steps.length - 1;
const element = (id) => document.getElementById(id);
const filled = (text, values) => text.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
const memory = `questionnaire ${setup.study} ${setup.code}${live ? ` ${live.step}` : ""}`;
let state = { step: setup.preview ? 1 : 0, answers: {}, started: new Date().toISOString(), likes: [], seconds: 0 };

// Where a browser forbids storage, the questionnaire still works, and only a reload loses the answers.
// A live study needs it only for the page on show, so it leaves nothing behind on a shared computer.
function withStorage(use) {
  try {
    if (!setup.preview) use(live ? sessionStorage : localStorage);
  } catch {}
}

const declined = () => state.answers.consent === "2";

function keep() {
  state.answers = Object.fromEntries(new FormData(form));
  if (declined()) state.answers = { consent: "2" };
  withStorage((storage) => storage.setItem(memory, JSON.stringify(state)));
}

function showProgress(step, total) {
  element("step").textContent = filled(words.step, { step, steps: total });
  document.querySelector("progress").value = step / total;
}

function mark(question, missing) {
  question.setAttribute("aria-invalid", missing);
  question.querySelector(".missing").textContent = missing ? words.missing : "";
}

form.addEventListener("input", (event) => {
  const question = event.target.closest("fieldset");
  if (question) mark(question, false);
  keep();
});

// Calls `then` when the page is submitted with every question answered.
function onContinue(then) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const open = [...steps[state.step].querySelectorAll("fieldset:not(:has(:checked))")];
    if (!open.length || setup.preview) return then();
    open.forEach((question) => mark(question, true));
    open[0].querySelector("input").focus({ preventScroll: true });
    open[0].scrollIntoView({ block: "center" });
  });
}

// As a file: every step is here, and the answers are saved as a download.
function runOffline() {
  function show(step) {
    state.step = step;
    steps.forEach((section, at) => (section.hidden = at !== step));
    showProgress(step + 1, steps.length);
    element("back").hidden = step === 0;
    element("next").hidden = step === last;
    element("save").hidden = step !== last;
    element("agreed").hidden = declined();
    element("declined").hidden = !declined();
    element("saved").textContent = "";
  }

  function go(step) {
    show(step);
    keep();
    steps[step].focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  onContinue(() => go(declined() ? last : Math.min(state.step + 1, last)));
  element("back").addEventListener("click", () => go(declined() ? 0 : state.step - 1));
  element("save").addEventListener("click", () => {
    const record = {
      study: setup.study,
      code: setup.code,
      status: setup.preview ? "preview" : "",
      started: state.started,
      saved: new Date().toISOString(),
      ...state.answers,
    };
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([JSON.stringify([record], null, 1)], { type: "application/json" }));
    link.download = `answers-${setup.code}.json`;
    link.click();
    element("saved").textContent = `${filled(words.saved, { file: link.download })} ${declined() ? "" : words.thanks}`;
  });
  show(state.step);
}

const complain = (text) => (element("problem").textContent = text);

// The server's reply, or nothing once the participant has been told why not.
async function ask(address, request) {
  try {
    const response = await fetch(address, { ...request, signal: AbortSignal.timeout(60_000) });
    const reply = await response.json();
    if (!reply.problem) return reply;
    complain(reply.problem);
  } catch {
    complain(words.unsent);
  }
}

// On a server: this is one step, and the next is loaded once the server has stored it.
function runLive() {
  let isSending = false;
  let isStored = false;
  let visibleSince = document.hidden ? null : performance.now();

  function countTime() {
    if (visibleSince !== null) state.seconds += (performance.now() - visibleSince) / 1000;
    visibleSince = document.hidden ? null : performance.now();
    if (!isStored) keep();
  }

  async function send(step) {
    if (isSending) return;
    form.ariaBusy = isSending = true;
    complain("");
    countTime();
    const { answers, seconds, likes } = state;
    const body = JSON.stringify({ step, answers, seconds, likes: likes.map((like) => like.id) });
    const reply = await ask(location.href, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    if (!reply) return (form.ariaBusy = isSending = false);
    isStored = true;
    withStorage((storage) => storage.removeItem(memory));
    history.scrollRestoration = "manual";
    scrollTo(0, 0);
    if (reply.onward) location.assign(reply.onward);
    else location.reload();
  }

  document.addEventListener("visibilitychange", countTime);
  // Back from the completion address must not bring a page that was already answered.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  onContinue(() => {
    if (live.step === "likes" && state.likes.length < live.fewest) complain(filled(words.too_few, live));
    else send(live.step);
  });
  element("leave")?.addEventListener("click", () => confirm(words.leave_confirm) && send("leave"));
  element("back").addEventListener("click", () => send("reconsider"));
  element("back").hidden = live.notice !== "declined";
  element("next").hidden = Boolean(live.notice);
  if (live.notice) document.querySelector("progress").value = Number(live.notice === "done");
  else showProgress(live.number, live.steps);
  if (live.step === "likes") runPicker();
  steps[0].hidden = false;
  steps[0].focus({ preventScroll: true });
}

// Searching the catalogue, and the list of what the participant has chosen.
function runPicker() {
  const [search, matches] = [element("search"), element("matches")];
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const isLiked = (id) => state.likes.some((like) => like.id === id);
  const boxes = () => [...matches.querySelectorAll("input")];
  let waiting;
  let searches = 0;

  function choose(item, wanted) {
    const isFull = wanted && state.likes.length >= live.most;
    complain(isFull ? filled(words.too_many, live) : "");
    if (!isFull) state.likes = [...state.likes.filter((like) => like.id !== item.id), ...(wanted ? [item] : [])];
    keep();
    showLikes();
  }

  function showLikes() {
    boxes().forEach((box) => (box.checked = isLiked(box.value)));
    element("chosen").textContent = filled(words.chosen, { count: state.likes.length });
    const chips = state.likes.map((item, at) => {
      const button = make("button", { type: "button", textContent: item.label });
      button.ariaLabel = filled(words.remove, { name: item.label });
      button.addEventListener("click", () => {
        choose(item, false);
        const left = element("likes").querySelectorAll("button");
        (left[at] ?? left[at - 1] ?? element("next")).focus();
      });
      const chip = make("li");
      chip.append(button);
      return chip;
    });
    element("likes").replaceChildren(...chips);
  }

  async function showMatches() {
    clearTimeout(waiting);
    const [typed, number] = [search.value.trim(), ++searches];
    const reply = await ask(`search?${new URLSearchParams({ text: typed, id: live.id })}`);
    if (!reply || number !== searches) return; // replies can overtake each other
    complain("");
    element("found").textContent = !typed ? words.suggested : reply.items.length ? words.found : words.not_found;
    const labels = reply.items.map((item) => {
      const box = make("input", { type: "checkbox", value: item.id, checked: isLiked(item.id) });
      box.addEventListener("change", () => choose(item, box.checked));
      const label = make("label");
      label.append(box, make("span", { textContent: item.label }));
      return label;
    });
    matches.replaceChildren(...labels);
  }

  search.addEventListener("input", () => {
    clearTimeout(waiting);
    waiting = setTimeout(showMatches, 200);
  });
  // Enter would otherwise submit the page while someone is still searching.
  search.addEventListener("keydown", async (event) => {
    if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    await showMatches();
    boxes()[0]?.focus();
  });
  matches.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!move && event.key !== "Enter") return;
    event.preventDefault();
    if (!move) return event.target.click();
    const next = boxes().indexOf(event.target) + move;
    if (next >= 0) return boxes()[next]?.focus();
    search.focus();
    search.select();
  });
  showLikes();
  showMatches();
}

withStorage((storage) => (state = { ...state, ...JSON.parse(storage.getItem(memory)) }));
for (const [name, value] of Object.entries(state.answers)) form.elements[name].value = value;
(live ? runLive : runOffline)();
