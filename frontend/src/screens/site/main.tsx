const REFRESH_MS = 1200;

/** Gives a region's fresh copy the boxes that somebody has ticked in it. */
function withTicksOf(region: Element, fresh: HTMLElement): HTMLElement {
  for (const box of region.querySelectorAll<HTMLInputElement>("input[type=checkbox][id]")) {
    if (box.checked === box.defaultChecked) continue;
    const twin = fresh.querySelector<HTMLInputElement>(`#${CSS.escape(box.id)}`);
    if (twin) twin.checked = box.checked;
  }
  return fresh;
}

/**
 * While any element has `data-live`, fetch the page again and swap in each element that has an id
 * and `data-region` or `data-live`. The server ends it by leaving `data-live` out.
 */
export function keepRegionsLive(): void {
  let pressed = false;
  document.addEventListener("pointerdown", () => {
    pressed = true;
  });
  for (const type of ["pointerup", "pointercancel"]) {
    document.addEventListener(type, () => {
      pressed = false;
    });
  }

  async function refresh(): Promise<void> {
    const response = await fetch(location.href);
    if (!response.ok || response.redirected) return;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    // A button that is replaced between press and release never gets its click.
    if (pressed) return;
    const focused = document.activeElement?.id;
    for (const region of document.querySelectorAll("[data-region][id], [data-live][id]")) {
      if (region.querySelector("select:focus")) continue; // somebody is choosing a filter
      const replacement = fresh.getElementById(region.id);
      if (replacement) region.replaceWith(withTicksOf(region, replacement));
      else region.remove();
    }
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  async function tick(): Promise<void> {
    // A failed fetch needs no handling: the next tick tries again.
    if (!document.hidden && document.querySelector("[data-live]")) await refresh().catch(() => {});
    setTimeout(tick, REFRESH_MS);
  }
  setTimeout(tick, REFRESH_MS);
}

// The little behaviour that ordinary pages have, asked for with data attributes.

document.addEventListener("click", (event) => {
  const button = (event.target as Element).closest<HTMLElement>("[data-confirm], [data-copy], [data-back]");
  if (!button) return;
  const { confirm: question, copy, back } = button.dataset;
  if (question !== undefined && !confirm(question)) event.preventDefault();
  if (back !== undefined) history.back();
  if (copy !== undefined) {
    button.parentElement?.querySelector("input")?.select();
    // navigator.clipboard is missing on plain HTTP, which is what a lab network has.
    if (document.execCommand("copy")) button.textContent = "Copied";
  }
});

// A box with `data-ticks` ticks all the boxes of that name in its form, and is cleared when one of them is.
// Shift and a click ticks every box between this one and the last.
let lastTicked = "";
document.addEventListener("click", (event) => {
  const box = event.target;
  if (!(box instanceof HTMLInputElement) || box.type !== "checkbox" || !box.form) return;
  const name = box.dataset.ticks ?? box.name;
  const inputs = [...box.form.elements].filter((each) => each instanceof HTMLInputElement);
  const masters = inputs.filter((each) => each.dataset.ticks === name);
  if (masters.length === 0) return;
  let boxes = inputs.filter((each) => each.name === name);
  if (!masters.includes(box)) {
    const here = boxes.indexOf(box);
    const last = event.shiftKey ? boxes.findIndex((each) => each.id === lastTicked) : -1;
    boxes = last < 0 ? [] : boxes.slice(Math.min(here, last), Math.max(here, last) + 1);
    lastTicked = box.id;
  }
  for (const each of box.checked ? boxes : [...boxes, ...masters]) each.checked = box.checked;
});

// `data-keys` lists the keys that click an element.
document.addEventListener("keydown", (event) => {
  const typing = (event.target as Element).closest("input, select, textarea");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  document.querySelector<HTMLElement>(`[data-keys~="${CSS.escape(event.key)}" i]`)?.click();
});

keepRegionsLive();
