const form = document.querySelector("form");
const steps = [...form.querySelectorAll("section")];
const last = steps.length - 1;
const element = (id) => document.getElementById(id);
const memory = `questionnaire ${setup.study} ${setup.code}`;
let state = { step: setup.preview ? 1 : 0, answers: {}, started: new Date().toISOString() };

// Where a browser forbids storage, the questionnaire still works, and only a reload loses the answers.
function withStorage(use) {
  try {
    if (!setup.preview) use(localStorage);
  } catch {}
}

const declined = () => state.answers.consent === "2";

function keep() {
  state.answers = Object.fromEntries(new FormData(form));
  if (declined()) state.answers = { consent: "2" };
  withStorage((storage) => storage.setItem(memory, JSON.stringify(state)));
}

function show(step) {
  state.step = step;
  steps.forEach((section, at) => (section.hidden = at !== step));
  element("step").textContent = setup.words.step.replace("{step}", step + 1).replace("{steps}", steps.length);
  document.querySelector("progress").value = (step + 1) / steps.length;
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

function mark(question, missing) {
  question.setAttribute("aria-invalid", missing);
  question.querySelector(".missing").textContent = missing ? setup.words.missing : "";
}

form.addEventListener("input", (event) => {
  const question = event.target.closest("fieldset");
  if (question) mark(question, false);
  keep();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const open = [...steps[state.step].querySelectorAll("fieldset:not(:has(:checked))")];
  if (open.length && !setup.preview) {
    open.forEach((question) => mark(question, true));
    open[0].querySelector("input").focus({ preventScroll: true });
    open[0].scrollIntoView({ block: "center" });
  } else {
    go(declined() ? last : Math.min(state.step + 1, last));
  }
});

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
  element("saved").textContent = `${setup.words.saved.replace("{file}", link.download)} ${declined() ? "" : setup.words.thanks}`;
});

withStorage((storage) => (state = { ...state, ...JSON.parse(storage.getItem(memory)) }));
for (const [name, value] of Object.entries(state.answers)) form.elements[name].value = value;
show(state.step);
