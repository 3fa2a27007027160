import { get, link } from "../api.js";
import { addFolderLink, button, counted, day, empty, field, fileName, h, heading, nameField } from "../dom.js";
import { growingGrid } from "../grid.js";

const MATCHES = { all: "all of them", any: "any of them", only: "only them" };

export async function photos({ query }) {
  const filter = { ...Object.fromEntries(query), who: query.getAll("who") };
  let total = 0;
  const more = async (offset, limit) => {
    const page = await get("photos", { ...filter, offset, limit });
    total = page.total;
    return page.photos;
  };
  const grid = await growingGrid("photos", more, (media, previous) => [monthHeading(media, previous), tile(media)]);
  const downloads = [
    h("a.button.primary", { href: link("photos.zip", filter) }, "Download"),
    h("a.button.plain", { href: link("sidecars.zip", filter) }, "Names as XMP"),
    h("a.button.plain", { href: link("export", { format: "csv", who: filter.who }) }, "Table"),
  ];
  const none = query.size ? empty("search", "Nothing matches", "Try fewer people or a longer time.") : empty("photos", "No photos yet", "Everything that is scanned shows here.", addFolderLink());
  return [heading("Photos", counted(total, "file"), total > 0 && downloads), (total > 0 || query.size > 0) && filters(query, await get("names")), total ? grid : none];
}

const monthHeading = ({ date }, previous) =>
  date.slice(0, 7) !== previous?.date.slice(0, 7) && h("h2", {}, day(date, { month: "long", year: "numeric" }));

function tile(media) {
  const picture = h("img", { src: link(`media/${media.id}/picture`, { side: 420 }), alt: fileName(media.path), loading: "lazy" });
  return h("a.tile", { href: `#/media/${media.id}`, title: day(media.date) }, picture, media.is_video && h("span.badge", {}, "▶ video"));
}

function filters(query, names) {
  const go = (change) => {
    const next = new URLSearchParams(query);
    change(next);
    location.hash = `#/photos?${next}`;
  };
  const onchange = ({ target: { name, value } }) =>
    go((next) => (!value ? next.delete(name) : name === "who" ? next.append(name, value) : next.set(name, value)));
  const chips = query.getAll("who").map((who) => button(`${names[who] ?? (isNaN(who) ? who : `Person ${who}`)} ✕`, () => go((next) => next.delete("who", who)), "chip"));
  const options = Object.entries(MATCHES).map(([value, text]) => h("option", { value, selected: value === query.get("match") }, text));
  return h(
    ".row.filters",
    { onchange },
    nameField("Person", { name: "who", required: false }),
    chips,
    h("label.field", {}, "Showing", h("select", { name: "match" }, options)),
    ...[["From", "since", "2019-03"], ["To", "until", "2021"], ["In folder", "folder", ""]].map(([text, name, placeholder]) =>
      field(text, { name, placeholder, value: query.get(name) ?? "", size: name === "folder" ? 18 : 9 }),
    ),
  );
}
