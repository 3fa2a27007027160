// Chooses the view from the address, and keeps the scan's progress in sight.

import { get, remove, setToken, signIn } from "./api.js";
import { button, counted, empty, field, h, refresh, toast, undo } from "./dom.js";
import { startAfresh } from "./grid.js";
import { folders } from "./views/folders.js";
import { media } from "./views/media.js";
import { people } from "./views/people.js";
import { person } from "./views/person.js";
import { photos } from "./views/photos.js";
import { review } from "./views/review.js";
import { search } from "./views/search.js";

const VIEWS = { folders, media, people, person, photos, review, search };
const SECTIONS = { person: "people", media: "photos" };
const main = document.querySelector("main");
const scrolls = new Map();
let leaving = new AbortController();

async function show({ isNew }) {
  // Only an entry that Back or Forward leads to has been marked.
  const isReturn = history.state?.wasShown;
  history.replaceState({ wasShown: true }, "");
  if (isNew && !isReturn) startAfresh();
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const url = new URL(location.hash.slice(1) || "/people", location.origin);
  const [, name, id] = url.pathname.split("/");
  const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : people;
  const content = await view({ id: Number(id), query: url.searchParams, signal }).catch((error) =>
    error.status === 401 ? tokenForm() : empty("warning", "That did not work", error.message),
  );
  if (signal.aborted) return;
  main.replaceChildren(...[content].flat().filter(Boolean));
  for (const link of document.querySelectorAll("nav a:not(.brand)")) {
    link.ariaCurrent = link.hash === `#/${SECTIONS[name] ?? name}` ? "page" : null;
  }
  document.title = `${main.querySelector("h1")?.textContent ?? "whosin"} · whosin`;
  if (isNew) {
    scrollTo(0, isReturn ? scrolls.get(location.href) : 0);
    main.focus({ preventScroll: true });
  }
}

function tokenForm() {
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(new FormData(event.target).get("token").trim());
    location.reload();
  };
  const form = h("form.row", { onsubmit }, field("Token", { name: "token", type: "password", required: true }), h("button.primary", {}, "Open"));
  return empty("lock", "This library is private", "Open the link that “whosin serve” printed, or give its token.", form);
}

let isWatching = false;

async function watchScan() {
  if (isWatching) return;
  isWatching = true;
  const banner = document.getElementById("scan");
  const [text, bar] = [h("span"), h("progress", { "aria-label": "Scan" })];
  banner.replaceChildren(text, bar, button("Stop", () => remove("scan"), "link"));
  try {
    let state;
    for (let round = 1; (state = await get("scan")).running; round++) {
      banner.hidden = false;
      text.textContent = state.total == null ? "Looking for files" : `Reading ${state.done.toLocaleString()} of ${counted(state.total, "file")}`;
      if (state.total) bar.value = state.done / state.total;
      if (round % 10 === 0) refreshPeople();
      await new Promise((resolve) => setTimeout(resolve, 400));
    }
    return state;
  } finally {
    isWatching = false;
    if (!banner.hidden) refreshPeople();
    banner.hidden = true;
  }
}

/** Show who has been found so far, unless the user is in the middle of something. */
function refreshPeople() {
  const isBusy = scrollY > 0 || document.querySelector("dialog, .tile input:checked");
  if (location.hash === "#/people" && !isBusy) refresh();
}

addEventListener("scan", async () => {
  const state = await watchScan();
  if (!state) return;
  const { report } = state;
  const why = report?.failed ? h("a", { href: "#/folders" }, `${counted(report.failed, "file")} failed`) : null;
  toast(state.error ?? `Read ${counted(report.scanned, "file")}.`, why);
  refreshPeople();
});
addEventListener("hashchange", async (event) => {
  scrolls.set(event.oldURL, scrollY);
  await signIn();
  await show({ isNew: true });
});
addEventListener("refresh", () => show({ isNew: false }));
addEventListener("unhandledrejection", (event) => toast(event.reason.message));
addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "z" && !event.target.matches("input:not([type=checkbox])")) undo();
});
document.getElementById("undo").onclick = undo;

history.scrollRestoration = "manual";
await signIn();
await show({ isNew: false });
watchScan().catch(() => {});
