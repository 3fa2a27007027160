// Small parts that every view is built from. Text only ever becomes text nodes.

import { get, link, post } from "./api.js";

/** Make an element: `h("a.tile", {href, onclick}, children...)`. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.includes("-") || name === "list") element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const button = (text, onclick, kind = "plain") => h(`button.${kind}`, { type: "button", onclick }, text);
export const label = (person) => person.name ?? `Person ${person.id}`;
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString()} ${count === 1 ? one : many}`;
export const percent = (share) => `${100 * share}%`;
export const fileName = (path) => path.split(/[/\\]/).pop();
export const day = (date, parts = { dateStyle: "long" }) => new Date(`${date.slice(0, 10)}T12:00`).toLocaleDateString(undefined, parts);
export const sceneLink = (seen) => `#/media/${seen.media}${seen.start == null ? "" : `?t=${seen.start}`}`;

export function clock(seconds) {
  const text = new Date(seconds * 1000).toISOString().slice(11, 19);
  return text.replace(/^00:0?|^0/, "");
}

export const face = (appearance) =>
  appearance ? h("img.face", { src: link(`faces/${appearance}`), alt: "", loading: "lazy" }) : h("span.face");

export const heading = (title, note, ...actions) =>
  h("header", {}, h("", {}, h("h1", {}, title), note && h("p.note", {}, note)), h(".actions", {}, ...actions));

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `icons.svg#${name}`);
  svg.append(use);
  return svg;
}

export const empty = (symbol, title, text, action) => h(".empty", {}, icon(symbol), h("h2", {}, title), h("p.note", {}, text), action);
export const addFolderLink = () => h("a.button.primary", { href: "#/folders" }, "Add a folder");

export function evidence(seen) {
  if (seen.evidence === "user") return "chosen by you";
  if (seen.evidence === "body") return "suggested by clothes";
  if (seen.evidence === "partial") return `by part of the face${seen.confirmed ? " ✓" : ""}`;
  return `by ${seen.evidence}${seen.confirmed ? " ✓" : ""}`;
}

export const personChip = (person, note) =>
  h("a.person", { href: `#/person/${person.id}` }, face(person.appearances[0].id), h("span", {}, label(person), h("span.note", {}, note)));

/** Run `actions[key]` on each plain key press that is not meant for a control, until `signal`. */
export function onKeys(actions, signal) {
  const listener = (event) => {
    const action = actions[event.key.toLowerCase()];
    const isTaken = document.querySelector("dialog") || event.target.matches(event.key === " " ? "input, button" : "input");
    if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    event.preventDefault();
    action();
  };
  addEventListener("keydown", listener, { signal });
}

let toastTimer;

export function toast(text, action) {
  const element = document.getElementById("toast");
  element.replaceChildren(h(".toast", {}, text, action));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 7000);
}

export const refresh = () => dispatchEvent(new Event("refresh"));

export async function undo() {
  toast(`Undid the last ${(await post("undo", null, { brief: true })).undone}.`);
  refresh();
}

/** Send a decision and offer to take it back. */
export async function decide(verb, body, message, then = refresh) {
  await post(verb, body, { brief: true });
  toast(message, button("Undo", undo, "link"));
  then();
}

/** Show a form; resolve to its values, or to null if it is cancelled. */
export function ask(title, fields, submit = "Save", kind = "primary") {
  return new Promise((resolve) => {
    const actions = h(".actions", {}, button("Cancel", () => dialog.close()), h(`button.${kind}`, { value: "ok" }, submit));
    const form = h("form", { method: "dialog" }, h("h2", {}, title), fields, actions);
    const dialog = h("dialog", { "aria-label": title }, form);
    dialog.onclose = () => {
      resolve(dialog.returnValue === "ok" ? Object.fromEntries(new FormData(form)) : null);
      dialog.remove();
    };
    document.body.append(dialog);
    dialog.showModal();
  });
}

export const field = (text, properties) => h("label.field", {}, text, h("input", properties));

/** A name field that completes the names already known. */
export function nameField(text = "Name", properties = {}) {
  get("names").then((names) => {
    const options = Object.values(names).sort().map((value) => h("option", { value }));
    document.getElementById("names").replaceChildren(...options);
  });
  return field(text, { name: "name", list: "names", required: true, autocomplete: "off", maxLength: 200, ...properties });
}

export const askName = async (title, value) => (await ask(title, nameField("Name", { value: value ?? "" })))?.name;
