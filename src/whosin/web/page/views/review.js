// One question at a time, answered by keyboard.

import { get } from "../api.js";
import { askName, button, counted, decide, empty, face, h, heading, onKeys } from "../dom.js";

const SHOWN = 12;
const skipped = new Set();
const key = (question) => `${question.appearances[0]} ${question.proposal?.id}`;

export async function review({ signal }) {
  const panel = h("section.question", { "aria-live": "polite" });
  let queue = [];
  let asking = new AbortController();

  async function next() {
    asking.abort();
    asking = new AbortController();
    if (!queue.length) queue = (await get("questions", { count: Math.min(20 + skipped.size, 1000) })).filter((one) => !skipped.has(key(one)));
    const question = queue.shift();
    if (!question) return panel.replaceChildren(empty("review", "Nothing to review", "New questions come with new photos and new names."));
    const excluded = new Set();
    const answers = answersTo(question, excluded, next);
    const buttons = Object.entries(answers).map(([shortcut, [text, run]], index) => {
      onKeys({ [shortcut]: () => answer(run) }, AbortSignal.any([signal, asking.signal]));
      const element = button(text, () => answer(run), index ? "plain" : "primary");
      element.append(h("kbd", { ariaHidden: "true" }, shortcut.toUpperCase()));
      return element;
    });
    panel.replaceChildren(...content(question, excluded), h(".actions", {}, buttons));
  }

  let isBusy = false;
  async function answer(run) {
    if (isBusy) return;
    isBusy = true;
    try {
      await run();
    } finally {
      isBusy = false;
    }
  }

  await next();
  return [heading("Review", "The answers that put the most faces right come first."), panel];
}

const isSuggestion = ({ person, proposal }) => person.id === proposal?.id;

function content(question, excluded) {
  const { appearances, proposal, similarity } = question;
  const isBody = question.evidence === "body";
  // An even spread of a large group, so that a stray face has a chance to show.
  const step = Math.max(appearances.length / SHOWN, 1);
  const shown = Array.from({ length: Math.min(SHOWN, appearances.length) }, (_, index) => appearances[Math.floor(index * step)]);
  const toggle = (id) => (event) => {
    event.currentTarget.ariaPressed = !excluded.delete(id) && Boolean(excluded.add(id));
  };
  const tiles = shown.map((id, index) =>
    isSuggestion(question) ? h("button.pick", { onclick: toggle(id), ariaPressed: "false", "aria-label": `${isBody ? "Photo" : "Face"} ${index + 1} is someone else` }, face(id)) : face(id),
  );
  const facts = [counted(appearances.length, isBody ? "photo" : "face"), isBody && "by their clothes at one event", similarity != null && `by face, similarity ${similarity.toFixed(2)}`, isSuggestion(question) && "click any that are someone else"];
  return [
    h(".subject", {}, proposal && face(proposal.cover), h("h2", {}, proposal ? `Is this ${proposal.name}?` : "Who is this?")),
    h("p.note", {}, facts.filter(Boolean).join(" · ")),
    h(".lineup", {}, tiles),
  ];
}

function answersTo(question, excluded, next) {
  const { person, proposal, appearances } = question;
  const send = async (verb, body, message) => {
    await decide(verb, body, message, () => {});
    await next();
  };
  const yes = async () => {
    if (!isSuggestion(question)) return send("merge", { people: [person.id], into: proposal.id }, `Merged into ${proposal.name}.`);
    const kept = appearances.filter((id) => !excluded.has(id));
    if (kept.length) await decide("assign", { appearances: kept, to: proposal.id }, "Confirmed.", () => {});
    return excluded.size ? send("reject", { appearances: [...excluded], person: proposal.id }, `Not ${proposal.name}.`) : next();
  };
  const name = async () => {
    const name = await askName("Who is this?");
    if (!name) return;
    await (isSuggestion(question) ? send("assign", { appearances, to: name }, `Moved to ${name}.`) : send("name", { person: person.id, name }, `Named ${name}.`));
  };
  const skip = () => skipped.add(key(question)) && next();
  return {
    ...(proposal && { y: ["Yes", yes], n: ["No", () => send("reject", { appearances, person: proposal.id }, `Not ${proposal.name}.`)] }),
    e: [proposal ? "Someone else" : "Enter a name", name],
    ...(!isSuggestion(question) && { h: ["Hide", () => send("hide", { people: [person.id] }, "Hidden.")] }),
    s: ["Skip", skip],
  };
}
