// A photo or a video with its boxes. Dragging over it tags someone.

import { get, link } from "../api.js";
import { ask, button, clock, decide, evidence, face, field, fileName, h, heading, label, nameField } from "../dom.js";
import { rename } from "./people.js";
import { corrections } from "./person.js";

const percent = (share) => `${100 * share}%`;

export async function media({ id, query, signal }) {
  const scene = await get(`media/${id}`);
  const everyone = scene.people.flatMap((person) => person.appearances.map((seen) => ({ person, seen })));
  // Small boxes lie on large ones, so that all can be clicked.
  const height = ({ seen }) => seen.box[3] - seen.box[1];
  everyone.sort((a, b) => height(b) - height(a));
  const layer = h(".layer");
  const stage = h(".stage", { style: { aspectRatio: scene.width / scene.height, maxWidth: `${((scene.media.is_video ? 50 : 72) * scene.width) / scene.height}vh` } }, layer);
  const player = scene.media.is_video ? videoPlayer(scene, stage, Number(query.get("t")), signal) : null;
  if (!player) stage.prepend(h("img", { src: link(`media/${id}/picture`), alt: fileName(scene.media.path), draggable: false }));

  const isBoxless = ({ seen }) => seen.evidence === "user" && !player && `${seen.box}` === `0,0,${scene.width},${scene.height}`;
  const boxed = everyone.filter((one) => !isBoxless(one));
  const boxes = boxed.map((one) => boxOf(one, player));
  layer.append(...boxes);
  const place = (time) =>
    boxed.forEach(({ seen }, index) => {
      boxes[index].hidden = Boolean(player) && !(seen.start <= time + 0.001 && time < seen.end);
      if (!boxes[index].hidden) position(boxes[index], player ? boxAt(scene.trails[seen.id], time) : seen.box, scene);
    });
  if (player) player.watchers.push(place);
  place(player?.time);
  allowTagging(layer, scene, player);

  const actions = player ? ["srt", "edl"].map((format) => h("a.button.plain", { href: link("export", { format, video: id }) }, format === "srt" ? "Subtitles" : "Markers")) : [button("Add a person", () => tag(scene, null, null))];
  const note = `${scene.media.date.slice(0, 10)} · Click a box to correct it, or drag to tag someone.`;
  return [
    heading(fileName(scene.media.path), note, ...actions, h("a.button.plain", { href: link(`media/${id}/original`) }, "Download")),
    stage,
    player?.controls,
    player ? timeline(scene, player) : h(".row.present", {}, everyone.map(({ person, seen }) => personChip(person, evidence(seen)))),
  ];
}

function boxOf(one, player) {
  const isBody = one.seen.evidence === "body";
  const text = `${label(one.person)}${isBody ? "?" : ""}`;
  return h(`button.box${isBody ? ".body" : ""}`, { onclick: () => correct(one, player) }, h("span", {}, text));
}

const personChip = (person, note) =>
  h("a.person", { href: `#/person/${person.id}` }, face(person.appearances[0].id), h("span", {}, label(person), h("span.note", {}, note)));

function position(element, [left, top, right, bottom], { width, height }) {
  const shares = { left: left / width, top: top / height, width: (right - left) / width, height: (bottom - top) / height };
  for (const [side, share] of Object.entries(shares)) element.style[side] = percent(share);
}

function boxAt(rows, time) {
  const next = rows.findIndex((row) => row[0] > time);
  if (next <= 0) return rows.at(next).slice(1, 5);
  const [before, after] = [rows[next - 1], rows[next]];
  const share = (time - before[0]) / (after[0] - before[0]);
  return [1, 2, 3, 4].map((column) => before[column] + share * (after[column] - before[column]));
}

/** Plays the original or, if the browser cannot, shows the frame at each time that is sought. */
function videoPlayer(scene, stage, start, signal) {
  const path = `media/${scene.media.id}`;
  const video = h("video", { src: link(`${path}/original`), playsInline: true, preload: "auto" });
  const still = h("img", { alt: "", draggable: false });
  const play = button("Play", () => (video.paused ? video.play() : video.pause()), "primary");
  const slider = h("input", { type: "range", max: scene.seconds, step: "any", "aria-label": "Time", oninput: () => player.seek(Number(slider.value)) });
  const readout = h("span.note");
  const moved = (time) => {
    player.time = slider.value = time;
    readout.textContent = `${clock(time)} / ${clock(scene.seconds)}`;
    for (const watcher of player.watchers) watcher(time);
  };
  const player = {
    time: start,
    watchers: [],
    controls: h(".controls", {}, play, slider, readout),
    seek(time) {
      if (play.disabled) still.src = link(`${path}/picture`, { time, side: 1280 });
      else video.currentTime = time;
      moved(time);
    },
    /** Keep the place when the view is drawn again after a decision. */
    hold() {
      video.pause();
      history.replaceState(null, "", `#/${path}?t=${player.time}`);
    },
  };
  const showStills = () => {
    video.replaceWith(still);
    Object.assign(play, { disabled: true, textContent: "Stills only" });
    player.seek(player.time);
  };
  const follow = () => {
    moved(video.currentTime);
    if (!video.paused) requestAnimationFrame(follow);
  };
  video.onerror = showStills;
  // A browser that lacks the codec may play the sound alone.
  video.onloadedmetadata = () => (video.videoWidth ? player.seek(player.time) : showStills());
  video.onplay = video.onpause = () => {
    play.textContent = video.paused ? "Play" : "Pause";
    follow();
  };
  signal.addEventListener("abort", () => video.pause());
  stage.prepend(video);
  moved(start);
  return player;
}

function timeline(scene, player) {
  const rows = scene.people.map((person) => {
    const spans = person.appearances.map((seen) =>
      h("button.span", {
        title: `${clock(seen.start)}–${clock(seen.end)}, ${evidence(seen)}`,
        "aria-label": `${label(person)} from ${clock(seen.start)}`,
        style: { left: percent(seen.start / scene.seconds), width: percent((seen.end - seen.start) / scene.seconds) },
        onclick: () => player.seek(seen.start + 0.001),
      }),
    );
    return [personChip(person, clock(person.screen_time)), h(".lane", {}, spans)];
  });
  const element = h(".timeline", {}, rows.flat());
  const mark = (time) => element.style.setProperty("--now", percent(time / scene.seconds));
  player.watchers.push(mark);
  mark(player.time);
  return element;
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

async function tag(scene, box, player) {
  player?.hold();
  const span = player && h(".row", {}, field("From (seconds)", { name: "start", value: player.time.toFixed(2), size: 8 }), field("To", { name: "end", value: Math.min(player.time + 2, scene.seconds).toFixed(2), size: 8 }));
  const answer = await ask(box ? "Who is this?" : "Who is in this photo?", [nameField(), span], "Tag");
  if (answer) await decide("tag", { media: scene.media.id, person: answer.name, box, start: answer.start, end: answer.end }, `Tagged ${answer.name}.`);
}
