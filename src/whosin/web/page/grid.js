// Grids that grow as they are scrolled, and remember how far.

import { h } from "./dom.js";

const PAGE = 60;
const LONGEST_PAGE = 1000;
const lengths = new Map();
let latest;

export const startAfresh = () => lengths.delete(location.hash);

/** `more(offset, limit)` gives the next items, and `tile(item, previous)` the elements of one. */
export async function growingGrid(kind, more, tile) {
  const [grid, address, items] = [h(`.grid.${kind}`), location.hash, []];
  const watcher = new IntersectionObserver((entries) => entries.some((one) => one.isIntersecting) && grow(PAGE), { rootMargin: "100%" });
  async function grow(limit) {
    watcher.disconnect();
    const offset = items.length;
    const page = await more(offset, limit);
    if (offset !== items.length) return false;
    for (const item of page) {
      grid.append(...[tile(item, items.at(-1))].flat().filter(Boolean));
      items.push(item);
    }
    lengths.set(address, items.length);
    if (page.length === limit) watcher.observe(grid.lastChild);
    return page.length === limit;
  }
  const wanted = Math.max(lengths.get(address) ?? 0, PAGE);
  while (items.length < wanted && (await grow(Math.min(wanted - items.length, LONGEST_PAGE))));
  latest = { grid, grow };
  return grid;
}

/** The links to the photos before and after this one, in the grid that was shown last. */
export async function neighbours(media) {
  const around = () => {
    const links = [...(latest?.grid.querySelectorAll("a[href^='#/media/']") ?? [])].map((link) => link.hash);
    const files = [...new Map(links.map((link) => [link.split("?")[0], link]))];
    const index = files.findIndex(([file]) => file === `#/media/${media}`);
    return index < 0 ? null : [files[index - 1]?.[1], files[index + 1]?.[1]];
  };
  if (around() && !around()[1]) await latest.grow(PAGE);
  return around() ?? [];
}
