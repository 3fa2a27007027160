import { post } from "../api.js";
import { clock, empty, face, fileName, h, heading, icon, sceneLink } from "../dom.js";

export async function search({ signal }) {
  const results = h("section", { "aria-live": "polite" });
  const input = h("input", { type: "file", accept: "image/*,.heic", onchange: () => run(input.files[0]) });
  const zone = h("label.drop", {}, icon("photos"), h("strong", {}, "Drop a photo here, paste it, or choose one"), h("span.note", {}, "It is not kept."), input);

  const isPiece = h("input", { type: "checkbox", onchange: () => run(latest) });
  let latest;

  async function run(file) {
    if (!file) return;
    latest = file;
    const partial = isPiece.checked;
    results.replaceChildren(h("progress", { "aria-label": "Searching" }));
    const form = new FormData();
    form.append("photo", file);
    try {
      const [people, faces] = [await post("find", form, { partial }), await post("find", form, { faces: true, top: 12, partial })];
      const picture = await createImageBitmap(file).catch(() => null);
      const rows = people.map((hit) => row(hit, faces.filter((other) => other.appearance && `${other.box}` === `${hit.box}`), picture));
      results.replaceChildren(...(rows.length ? rows : [empty("search", "No face was found", "Try a photo in which the face is larger or clearer.")]));
    } catch (error) {
      results.replaceChildren(empty("warning", "That photo cannot be used", error.message));
    }
  }

  const take = (source) => (event) => {
    event.preventDefault();
    run(event[source].files[0]);
  };
  addEventListener("dragover", (event) => event.preventDefault(), { signal });
  addEventListener("drop", take("dataTransfer"), { signal });
  addEventListener("paste", take("clipboardData"), { signal });
  return [heading("Search", "Find out who is in a photo, and where else they are."), zone, h("label.option", {}, isPiece, "This is a piece of a face"), results];
}

function row(hit, alike, picture) {
  const canvas = h("canvas.face", { width: 160, height: 160 });
  const [left, top, right, bottom] = hit.box;
  const side = 1.3 * Math.max(right - left, bottom - top);
  if (picture) canvas.getContext("2d").drawImage(picture, (left + right - side) / 2, (top + bottom - side) / 2, side, side, 0, 0, 160, 160);
  const title = hit.person ? h("a", { href: `#/person/${hit.person}` }, hit.name ?? `Person ${hit.person}`) : "Unknown";
  const why = hit.person ? `by ${hit.evidence}, similarity ${hit.similarity.toFixed(2)}` : hit.reason ? `Cannot tell: ${hit.reason}.` : "Nobody in the library is alike enough.";
  const tiles = alike.map(({ appearance, similarity }) =>
    h(
      "a.tile",
      { href: sceneLink(appearance), "aria-label": fileName(appearance.path) },
      face(appearance.id),
      appearance.start != null && h("span.badge", {}, clock(appearance.start)),
      h("span.note", {}, similarity.toFixed(2)),
    ),
  );
  return h("article.result", {}, h(".subject", {}, canvas, h("", {}, h("h2", {}, title), h("p.note", {}, why))), h(".grid.faces", {}, tiles));
}
