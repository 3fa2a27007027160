// A video's player, and the bar of who appears when.

import { link } from "./api.js";
import { button, clock, evidence, h, label, onKeys, percent, personChip } from "./dom.js";

/** The golden angle keeps the first people's hues far apart. */
export const colourOf = (person, scene) => `oklch(0.7 0.15 ${275 + 137 * scene.people.indexOf(person)})`;

export function boxAt(rows, time) {
  const next = rows.findIndex((row) => row[0] > time);
  if (next <= 0) return rows.at(next).slice(1, 5);
  const [before, after] = [rows[next - 1], rows[next]];
  const share = (time - before[0]) / (after[0] - before[0]);
  return [1, 2, 3, 4].map((column) => before[column] + share * (after[column] - before[column]));
}

/** Plays the original or, if the browser cannot, shows the frame at each time that is sought. */
export function videoPlayer(scene, stage, start, signal) {
  const path = `media/${scene.media.id}`;
  const frameAt = (time) => link(`${path}/picture`, { time, side: 1280 });
  const video = h("video", { src: link(`${path}/original`), poster: frameAt(start), playsInline: true, preload: "auto" });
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
      if (play.disabled) still.src = frameAt(time);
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
  onKeys({ " ": () => play.click() }, signal);
  signal.addEventListener("abort", () => video.pause());
  stage.prepend(video);
  moved(start);
  return player;
}

export function timeline(scene, player) {
  const rows = scene.people.map((person) => {
    const spans = person.appearances.map((seen) =>
      h("button.span", {
        title: `${clock(seen.start)}–${clock(seen.end)}, ${evidence(seen)}`,
        "aria-label": `${label(person)} from ${clock(seen.start)}`,
        style: { left: percent(seen.start / scene.seconds), width: percent((seen.end - seen.start) / scene.seconds) },
        onclick: () => player.seek(seen.start + 0.001),
      }),
    );
    return [personChip(person, clock(person.screen_time)), h(".lane", { style: { color: colourOf(person, scene) } }, spans)];
  });
  const element = h(".timeline", {}, rows.flat());
  const mark = (time) => element.style.setProperty("--now", percent(time / scene.seconds));
  player.watchers.push(mark);
  mark(player.time);
  return element;
}

