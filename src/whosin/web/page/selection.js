// Choosing many tiles, and the bar of what can be done with them.

import { button, h } from "./dom.js";

export class Selection {
  #boxes = new Map();
  #last = null;

  /** `actions(items)` returns the buttons for the chosen items. */
  constructor(actions) {
    this.actions = actions;
    this.bar = h(".selection", { hidden: true, role: "toolbar", "aria-label": "Selection" });
  }

  get items() {
    return [...this.#boxes].filter(([box]) => box.checked).map(([, item]) => item);
  }

  /** Return a tile with a checkbox. While anything is chosen, a click on its link chooses too. */
  tile(item, description, link, ...rest) {
    const box = h("input", { type: "checkbox", "aria-label": `Select ${description}` });
    this.#boxes.set(box, item);
    box.onclick = (event) => this.#changed(box, event.shiftKey);
    link.onclick = (event) => {
      if (!this.items.length) return;
      event.preventDefault();
      box.checked = !box.checked;
      this.#changed(box, event.shiftKey);
    };
    return h(".tile", {}, link, box, ...rest);
  }

  #changed(box, isRange) {
    if (isRange && this.#last) {
      const boxes = [...this.#boxes.keys()];
      const [from, to] = [boxes.indexOf(this.#last), boxes.indexOf(box)].sort((a, b) => a - b);
      for (const other of boxes.slice(from, to + 1)) other.checked = box.checked;
    }
    this.#last = box;
    this.#show();
  }

  #show() {
    const items = this.items;
    const clear = () => {
      for (const box of this.#boxes.keys()) box.checked = false;
      this.#show();
    };
    this.bar.hidden = !items.length;
    const actions = this.actions(items).filter(Boolean);
    this.bar.replaceChildren(h("strong", {}, `${items.length} selected`), ...actions, button("Clear", clear, "link"));
  }
}
