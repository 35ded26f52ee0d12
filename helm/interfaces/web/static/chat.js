import { element, notify, post } from "./helm.js";

const form = document.getElementById("composer");
const box = form.elements.text;
const turns = document.getElementById("turns");
const { conversation } = form.dataset;
const DRAFT_PAUSE = 150; // milliseconds
let drafting;
let busy = false;

function add(className, text) {
  const turn = element("li", className);
  turn.append(element("p", "", text));
  turns.append(turn);
  document.querySelector("main .empty")?.remove();
  follow();
  return turn;
}

function follow() {
  scrollTo(0, document.documentElement.scrollHeight);
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const whole = (unread + piece.value).split("\n\n");
    unread = whole.pop();
    yield* whole.map((event) => JSON.parse(event.slice("data: ".length)));
  }
}

function cite(turn, hit) {
  const where = hit.source.path ? hit.source.path.split("/").pop() + (hit.source.line ? `:${hit.source.line}` : "") : hit.source.via;
  const day = new Date(hit.at).toLocaleDateString("en-GB", { day: "numeric", month: "short", year: "numeric" });
  turn.append(Object.assign(element("a", "source", `${where}, ${day}`), { href: `source/${hit.id}#shown` }));
}

async function send(text) {
  const mine = add("mine", text);
  const turn = add("theirs waiting", "");
  let heard = false;
  try {
    const response = await post("api/chat", { text, conversation, stream: true });
    history.replaceState(null, "", `chat?c=${conversation}`);
    for await (const { delta, reply, error } of events(response)) {
      if (error) throw new Error(error);
      heard = true;
      turn.classList.remove("waiting");
      if (delta) turn.firstChild.append(delta);
      if (reply) turn.firstChild.textContent = reply.text;
      for (const hit of reply?.evidence ?? []) cite(turn, hit);
      follow();
    }
  } catch (error) {
    notify(error.message, { bad: true });
    if (heard) return;
    mine.remove();
    turn.remove();
    box.value ||= text; // so that nothing typed is lost
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = box.value.trim();
  if (busy || !text) return;
  clearTimeout(drafting);
  box.value = "";
  turns.ariaBusy = busy = true; // a screen reader waits for the whole reply
  await send(text);
  turns.ariaBusy = busy = false;
});

box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});

box.addEventListener("input", () => {
  clearTimeout(drafting);
  drafting = setTimeout(() => busy || post("api/chat/draft", { text: box.value, conversation }).catch(() => {}), DRAFT_PAUSE);
});

follow();
