// A photo or a video with its boxes. Dragging over it tags someone.

import { get, link } from "../api.js";
import { ask, button, day, decide, evidence, face, field, fileName, h, heading, icon, label, nameField, onKeys, percent, personChip, toast } from "../dom.js";
import { neighbours } from "../grid.js";
import { boxAt, colourOf, timeline, videoPlayer } from "../player.js";
import { rename } from "./people.js";
import { corrections } from "./person.js";

export async function media({ id, query, signal }) {
  const [scene, [previous, next]] = await Promise.all([get(`media/${id}`), neighbours(id)]);
  const everyone = scene.people.flatMap((person) => person.appearances.map((seen) => ({ person, seen })));
  // Small boxes lie on large ones, so that all can be clicked.
  const height = ({ seen }) => seen.box[3] - seen.box[1];
  everyone.sort((a, b) => height(b) - height(a));
  const leftToRight = everyone.toSorted((a, b) => a.seen.box[0] - b.seen.box[0]);
  const layer = h(".layer");
  const stage = h(".stage", { style: { aspectRatio: scene.width / scene.height, maxWidth: `${((scene.media.is_video ? 54 : 72) * scene.width) / scene.height}vh` } }, layer);
  const player = scene.media.is_video ? videoPlayer(scene, stage, Number(query.get("t")), signal) : null;
  if (!player) stage.prepend(h("img", { src: link(`media/${id}/picture`), alt: fileName(scene.media.path), draggable: false }));

  const isBoxless = ({ seen }) => seen.evidence === "user" && !player && `${seen.box}` === `0,0,${scene.width},${scene.height}`;
  const boxed = everyone.filter((one) => !isBoxless(one));
  const boxes = boxed.map((one) => boxOf(one, scene, player));
  layer.append(...boxes);
  const place = (time) =>
    boxed.forEach(({ seen }, index) => {
      boxes[index].hidden = Boolean(player) && !(seen.start <= time + 0.001 && time < seen.end);
      if (!boxes[index].hidden) position(boxes[index], player ? boxAt(scene.trails[seen.id], time) : seen.box, scene);
    });
  if (player) player.watchers.push(place);
  place(player?.time);
  allowTagging(layer, scene, player);

  const actions = player ? ["srt", "edl"].map((format) => h("a.button.plain", { href: link("export", { format, video: id }) }, format === "srt" ? "Subtitles" : "Markers")) : [button("Add a person", () => tag(scene, null, null)), button("Blur faces…", () => blur(scene))];
  const note = `${day(scene.media.date)} · Click a box to correct it, or drag to tag someone.`;
  return [
    heading(fileName(scene.media.path), note, ...actions, h("a.button.plain", { href: link(`media/${id}/original`) }, "Download")),
    h(".viewer", {}, step("previous", previous, "arrowleft", signal), stage, step("next", next, "arrowright", signal)),
    player?.controls,
    player ? timeline(scene, player) : h(".row.present", {}, leftToRight.map(({ person, seen }) => personChip(person, evidence(seen)))),
  ];
}

/** A step replaces the address, so that Back leads to the grid. */
function step(name, address, key, signal) {
  if (!address) return null;
  const go = () => location.replace(address);
  onKeys({ [key]: go }, signal);
  return h(`button.step.${name}`, { onclick: go, "aria-label": `The ${name} photo` }, icon(name));
}

function boxOf(one, scene, player) {
  const isBody = one.seen.evidence === "body";
  const text = `${label(one.person)}${isBody ? "?" : ""}`;
  const style = player ? { borderColor: colourOf(one.person, scene) } : {};
  return h(`button.box${isBody ? ".body" : ""}${one.person.name ? "" : ".nameless"}`, { style, onclick: () => correct(one, player) }, h("span", {}, text));
}

function position(element, [left, top, right, bottom], { width, height }) {
  const shares = { left: left / width, top: top / height, width: (right - left) / width, height: (bottom - top) / height };
  for (const [side, share] of Object.entries(shares)) element.style[side] = percent(share);
}

function correct({ person, seen }, player) {
  player?.hold();
  const cut = player && button("Cut the track here", () => decide("split", { appearances: [seen.id], at: player.time }, "Cut in two."));
  const choices = h(".choices", { onclick: (event) => event.target.closest("button") && choices.closest("dialog").close() }, !person.name && button("Add a name", () => rename(person), "primary"), corrections(person, [seen]), cut);
  ask(label(person), [h("p.note", {}, evidence(seen)), choices], "Open person", "plain").then((opened) => {
    if (opened) location.hash = `#/person/${person.id}`;
  });
}

function allowTagging(layer, scene, player) {
  const at = (event) => {
    const { left, top, width, height } = layer.getBoundingClientRect();
    return [((event.clientX - left) / width) * scene.width, ((event.clientY - top) / height) * scene.height];
  };
  layer.onpointerdown = (down) => {
    if (down.target !== layer) return;
    const [x, y] = at(down);
    const drawn = h(".box.drawn");
    let box = [x, y, x, y];
    layer.setPointerCapture(down.pointerId);
    layer.onpointermove = (move) => {
      const [toX, toY] = at(move);
      box = [Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)];
      position(drawn, box, scene);
      layer.append(drawn);
    };
    layer.onpointerup = layer.onpointercancel = async () => {
      layer.onpointermove = layer.onpointerup = layer.onpointercancel = null;
      if (drawn.offsetWidth > 12 && drawn.offsetHeight > 12) await tag(scene, box, player).finally(() => drawn.remove());
      drawn.remove();
    };
  };
}

async function blur(scene) {
  const choices = scene.people.map((person) =>
    h("label.choice.person", {}, h("input", { type: "checkbox", name: person.id }), face(person.appearances[0].id), label(person)),
  );
  const chosen = await ask("Who stays visible?", [h("p.note", {}, "Every other face is covered, in a copy."), ...choices], "Blur");
  if (!chosen) return;
  toast("Blurring…");
  const href = URL.createObjectURL(await get(`media/${scene.media.id}/blurred`, { except: Object.keys(chosen) }));
  const result = [h("img", { src: href, alt: "The blurred copy" }), h("p.note", {}, "A face that was not found is not covered.")];
  const download = fileName(scene.media.path).replace(/(\.\w+)?$/, "-blurred.jpg");
  if (await ask("Look before you share it", result, "Download")) h("a", { href, download }).click();
}

async function tag(scene, box, player) {
  player?.hold();
  const span = player && h(".row", {}, field("From (seconds)", { name: "start", value: player.time.toFixed(2), size: 8 }), field("To", { name: "end", value: Math.min(player.time + 2, scene.seconds).toFixed(2), size: 8 }));
  const answer = await ask(box ? "Who is this?" : "Who is in this photo?", [nameField(), span], "Tag");
  if (answer) await decide("tag", { media: scene.media.id, person: answer.name, box, start: answer.start, end: answer.end }, `Tagged ${answer.name}.`);
}
