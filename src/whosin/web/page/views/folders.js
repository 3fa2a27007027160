import { get, post } from "../api.js";
import { button, counted, field, fileName, h, heading } from "../dom.js";

export async function folders() {
  const path = field("Folder", { name: "path", required: true, autocomplete: "off", spellcheck: false });
  const input = path.lastChild;
  const list = h(".folders");
  const open = async (folder) => {
    const found = await get("scan/folders", { path: folder });
    input.value = found.path;
    const up = found.parent !== found.path && button("↑ Up", () => open(found.parent));
    list.replaceChildren(...[up, ...found.folders.map((one) => button(fileName(one), () => open(one)))].filter(Boolean));
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    const form = new FormData(event.target);
    const exclude = form.get("exclude").split(",").map((one) => one.trim()).filter(Boolean);
    await post("scan", { path: form.get("path"), exclude, names: form.has("names") });
    location.hash = "#/people";
    dispatchEvent(new Event("scan"));
  };
  await open((await get("scan")).path ?? "~").catch(() => open("~"));
  const form = h(
    "form.card",
    { onsubmit },
    path,
    list,
    field("Leave out (names or patterns, with commas)", { name: "exclude", placeholder: "Screenshots, *.gif" }),
    h("label.choice", {}, h("input", { type: "checkbox", name: "names", checked: true }), "Take over names from digiKam, Lightroom, Picasa and the like"),
    h(".actions", {}, h("button.primary", {}, "Scan")),
  );
  return [heading("Add a folder", "Its photos and videos are only read. Scan it again whenever it changes."), form, await failures()];
}

async function failures() {
  const [stored, { report }] = await Promise.all([get("failures"), get("scan")]);
  const failed = [...new Map([...stored, ...(report?.failures ?? [])].map((one) => [one.path, one.reason]))];
  if (!failed.length) return null;
  const rows = failed.slice(0, 500).map(([path, reason]) => h("li", {}, path, h("span.note", {}, reason)));
  return h("section.card", {}, h("h2", {}, `${counted(failed.length, "file")} could not be read`), h("ul", {}, rows));
}
