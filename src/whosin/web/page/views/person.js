import { get, post } from "../api.js";
import { ask, askName, button, clock, counted, day, decide, empty, evidence, face, field, fileName, h, heading, label, sceneLink, toast } from "../dom.js";
import { growingGrid } from "../grid.js";
import { Selection } from "../selection.js";
import { rename } from "./people.js";

export async function person({ id }) {
  const person = await get(`people/${id}`);
  const { appearances } = person;
  const selection = new Selection((chosen) => corrections(person, chosen));
  const grid = await growingGrid("faces", (offset, limit) => appearances.slice(offset, offset + limit), (seen) => tile(seen, selection));
  const facts = [
    counted(appearances.length, "appearance"),
    person.screen_time && `${clock(person.screen_time)} on screen`,
    person.born && `born ${day(person.born)}`,
    person.hidden && "hidden",
  ];
  const top = heading(
    label(person),
    facts.filter(Boolean).join(" · "),
    button(person.name ? "Rename" : "Add a name", () => rename(person), person.name ? "plain" : "primary"),
    h("a.button.plain", { href: `#/photos?who=${person.id}` }, "Photos"),
    button("Birth date", () => setBorn(person)),
    button(person.hidden ? "Show" : "Hide", () => decide("hide", { people: [person.id], show: person.hidden }, person.hidden ? "Shown again." : "Hidden.")),
    button("Forget", () => forget(person), "danger"),
  );
  top.prepend(face(appearances[0]?.id));
  return [top, grid.firstChild ? grid : empty("people", "No appearances", "Their faces have gone to other people, or their files are gone."), selection.bar];
}

function tile(seen, selection) {
  const name = fileName(seen.path);
  const link = h("a", { href: sceneLink(seen), title: name, "aria-label": name }, face(seen.id));
  const times = seen.start != null && h("span.badge", {}, `${clock(seen.start)}–${clock(seen.end)}`);
  return selection.tile(seen, name, link, times, h("span.note", {}, evidence(seen)));
}

/** The buttons for some of a person's appearances. */
export function corrections(person, chosen) {
  const appearances = chosen.map((seen) => seen.id);
  const move = async () => {
    const to = await askName("Who is this really?");
    if (to) await decide("assign", { appearances, to }, `Moved to ${to}.`);
  };
  return [
    button("Someone else…", move, "primary"),
    chosen.some((seen) => seen.evidence === "body" || (person.name && !seen.confirmed)) && button("Confirm", () => decide("assign", { appearances, to: person.id }, "Confirmed.")),
    button("Split off", () => decide("split", { appearances }, "Split off as a new person.")),
    button("Not this person", () => decide("reject", { appearances }, `Not ${label(person)}.`)),
    button(chosen.some((seen) => seen.evidence === "body") ? "Nobody" : "Not a face", () => decide("reject", { appearances, not_a_face: true }, "Removed.")),
  ];
}

async function setBorn(person) {
  const note = h("p.note", {}, "They are kept out of photos taken earlier, except where you chose them yourself.");
  const answer = await ask("Birth date", [note, field("Born", { type: "date", name: "date", value: person.born ?? "" })]);
  if (answer) await decide("born", { person: person.id, date: answer.date || null }, "Saved.");
}

async function forget(person) {
  const note = h("p.note", {}, "Their faces, name and history are deleted from the library, and a scan will not bring them back. Your photos stay. This cannot be undone, and nor can anything before it.");
  if (!(await ask(`Forget ${label(person)}?`, note, "Forget for good", "danger"))) return;
  await post("forget", { person: person.id, for_good: true });
  toast("Forgotten.");
  location.hash = "#/people";
}
