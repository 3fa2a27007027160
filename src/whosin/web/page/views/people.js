import { get } from "../api.js";
import { addFolderLink, ask, askName, button, counted, decide, empty, face, h, heading, label, nameField } from "../dom.js";
import { growingGrid } from "../grid.js";
import { Selection } from "../selection.js";

const SHELVES = { regular: "People", passing: "Seen once", hidden: "Hidden" };
const NOTES = {
  regular: "The most seen first. Select several to merge them.",
  passing: "Faces that match nobody else, mostly bystanders.",
  hidden: "Kept out of lists and exports.",
};

export async function people({ query }) {
  const shelf = query.get("shelf") ?? "regular";
  const selection = new Selection((cards) => actions(cards, shelf));
  const grid = await growingGrid("people", (offset, limit) => get("cards", { shelf, offset, limit }), (card) => tile(card, selection));
  const tabs = Object.entries(SHELVES).map(([key, text]) =>
    h("a", { href: key === "regular" ? "#/people" : `#/people?shelf=${key}`, ariaCurrent: key === shelf ? "page" : null }, text),
  );
  const body = grid.firstChild ? grid : await nobody(shelf);
  return [heading(SHELVES[shelf], NOTES[shelf], finder(), h(".tabs", {}, tabs)), body, selection.bar];
}

async function nobody(shelf) {
  if (shelf !== "regular") return empty("people", "Nobody here", NOTES[shelf]);
  if ((await get("cards", { shelf: "passing", limit: 1 })).length) {
    return empty("people", "Nobody is seen twice yet", "Faces that were found only once are under Seen once.");
  }
  return empty("people", "No people yet", "Choose a folder of photos or videos. They are only read, and nothing leaves this machine.", addFolderLink());
}

function finder() {
  const form = h("form.finder", { role: "search" });
  const input = h("input", { list: "names", placeholder: "Go to a name", "aria-label": "Go to a name", onfocus: () => nameField() });
  form.onsubmit = input.onchange = async (event) => {
    event.preventDefault();
    const wanted = input.value.trim().toLowerCase();
    const [id] = Object.entries(await get("names")).find(([, name]) => name.toLowerCase() === wanted) ?? [];
    if (id) location.hash = `#/person/${id}`;
  };
  form.append(input);
  return form;
}

export async function rename(person) {
  const name = await askName("Who is this?", person.name);
  if (name) await decide("name", { person: person.id, name }, `Named ${name}.`);
}

function tile(card, selection) {
  const link = h("a", { href: `#/person/${card.id}`, "aria-label": label(card) }, face(card.cover));
  const name = button(card.name ?? "Add a name", () => rename(card), card.name ? "name" : "name.link");
  return selection.tile(card, label(card), link, name, h("span.note", {}, counted(card.count, "appearance")));
}

function actions(cards, shelf) {
  const ids = cards.map((card) => card.id);
  const show = shelf === "hidden";
  return [
    cards.length > 1 && button("Merge", () => merge(cards), "primary"),
    button(show ? "Show" : "Hide", () => decide("hide", { people: ids, show }, show ? "Shown again." : "Hidden.")),
  ];
}

async function merge(cards) {
  const named = cards.filter((card) => card.name);
  const choices = named.map((card) => h("label.choice", {}, h("input", { type: "radio", name: "into", value: card.id, required: true }), card.name));
  const answer = named.length > 1 ? await ask("Which name stays?", choices, "Merge") : {};
  if (answer) await decide("merge", { people: cards.map((card) => card.id), into: answer.into }, `Merged ${cards.length} people.`);
}
