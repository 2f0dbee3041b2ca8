// The little behaviour that ordinary pages have, asked for with data attributes.
import { keepRegionsLive } from "./live";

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

// `data-keys` lists the keys that click an element.
document.addEventListener("keydown", (event) => {
  const typing = (event.target as Element).closest("input, select, textarea");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  document.querySelector<HTMLElement>(`[data-keys~="${CSS.escape(event.key)}" i]`)?.click();
});

keepRegionsLive();
