const REFRESH_MS = 1200;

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
      if (replacement) region.replaceWith(replacement);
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
