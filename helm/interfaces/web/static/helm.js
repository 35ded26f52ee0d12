// What every page does: forms post in place, keys press buttons, and deliveries arrive. Text is only ever set as text.

const toast = document.getElementById("toast");
const undoButton = toast.querySelector("button");
const POLL = 2000; // milliseconds
let fading;

export async function post(path, fields = {}) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(fields),
  }).catch(() => {
    throw new Error("Helm is not answering. Start it with `helm up`.");
  });
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? "Helm failed; `helm logs` has the cause.");
  return response;
}

export function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function notify(text, { undo, bad } = {}) {
  if (!text) return;
  toast.firstElementChild.textContent = text;
  toast.classList.toggle("bad", Boolean(bad));
  undoButton.hidden = !undo;
  undoButton.onclick = () => act(undo.action, undo.fields);
  toast.hidden = false;
  clearTimeout(fading);
  fading = setTimeout(() => (toast.hidden = true), undo || bad ? 15000 : 5000);
}

// A timer's refresh leaves alone a page on which something is being typed or selected. Returns whether it is up to date.
export async function refresh({ gently = false } = {}) {
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok) return false;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  const main = document.querySelector("main");
  const typed = [...main.querySelectorAll("input, textarea, select")].some(isChanged);
  if (gently && (typed || !getSelection().isCollapsed || isTyping(document.activeElement))) return false;
  for (const { id, open } of main.querySelectorAll("details[id]")) fresh.querySelector(`#${CSS.escape(id)}`)?.toggleAttribute("open", open);
  if (fresh.isEqualNode(main)) return true;
  const focusable = (root) => [...root.querySelectorAll("a, button, summary")];
  const place = focusable(main).indexOf(document.activeElement);
  main.replaceWith(fresh);
  focusable(fresh)[place]?.focus({ preventScroll: true });
  return true;
}

let acting = false;
async function act(path, fields) {
  if (acting) return; // a key held down must not rule on the next question too
  acting = true;
  toast.hidden = true; // its Undo belongs to the act before
  try {
    const { notice, undo, goto } = await (await post(path, fields)).json();
    if (goto) {
      sessionStorage.setItem("notice", JSON.stringify({ notice, undo }));
      location.assign(goto);
    } else {
      await refresh();
      notify(notice, { undo });
    }
  } catch (error) {
    notify(error.message, { bad: true });
  } finally {
    acting = false;
  }
}

function isChanged(field) {
  if (!field.options) return field.value !== field.defaultValue || field.checked !== field.defaultChecked;
  return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
}

function isTyping(target) {
  return target.matches("input, textarea, select");
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.dataset.ask && !confirm(form.dataset.ask)) return;
  const fields = [...new FormData(form, event.submitter)].filter(([, value]) => value !== "");
  act(form.getAttribute("action"), Object.fromEntries(fields));
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") event.target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || isTyping(event.target)) return;
  const keyed = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === event.key && one.checkVisibility());
  if (!keyed) return;
  event.preventDefault();
  if (isTyping(keyed)) keyed.focus();
  else keyed.click();
  if (keyed.matches("summary")) keyed.parentElement.querySelector("textarea, input:not([type=hidden])")?.focus();
});

const HEADINGS = { reminder: "Reminder", result: "A result is ready", question: "An order is waiting on you", nudge: "A nudge" };
const shown = new Set();

function show(delivery) {
  const card = element("article", "card delivery");
  const actions = element("div", "actions");
  if (!["reminder", "nudge"].includes(delivery.kind)) {
    actions.append(Object.assign(element("a", "button primary", "Open"), { href: `orders/${delivery.about}` }));
  }
  actions.append(Object.assign(element("button", "quiet", "Dismiss"), { onclick: () => card.remove() }));
  card.append(element("p", "eyebrow", HEADINGS[delivery.kind] ?? "An order needs a look"), element("p", "words", delivery.text), actions);
  document.getElementById("deliveries").append(card);
}

// A delivery counts once it has been on a screen, so a hidden tab takes none. The digest is delivered by its own page.
async function look() {
  if (document.hidden) return;
  const main = document.querySelector("main");
  const waiting = await fetch("api/deliveries").then((response) => (response.ok ? response.json() : []));
  const own = waiting.filter(({ kind }) => kind !== "digest");
  const isHere = ({ about }) => location.pathname.endsWith(`/orders/${about}`);
  const newDigest = main.dataset.shown && waiting.some(({ kind }) => kind === "digest");
  const current = ("live" in main.dataset || newDigest || own.some(isHere)) && (await refresh({ gently: true }));
  if (document.hidden) return;
  for (const delivery of own.filter(({ id }) => !shown.has(id))) {
    shown.add(delivery.id);
    if (!(current && isHere(delivery))) show(delivery);
  }
  if (own.length) await post("api/deliveries/receipts", { ids: own.map(({ id }) => id), channel: "web" });
  if (main.dataset.shown && (newDigest ? current : !shown.has(main.dataset.shown))) {
    shown.add(main.dataset.shown);
    await post(main.dataset.shown);
  }
}

async function watch() {
  await look().catch(() => {}); // Helm is restarting; the next look will tell
  setTimeout(watch, POLL);
}

const carried = JSON.parse(sessionStorage.getItem("notice")) ?? {};
notify(carried.notice, carried);
sessionStorage.removeItem("notice");
watch();
