// Runs in the page before each of page.py's scripts. `find(steps)` gives the elements of a locator.

const ROLES = {
  button: "button, input[type=button], input[type=submit]",
  cell: "td",
  checkbox: "input[type=checkbox]",
  combobox: "select",
  dialog: "dialog",
  heading: "h1, h2, h3, h4, h5, h6",
  img: "img",
  link: "a[href]",
  listitem: "li",
  navigation: "nav",
  option: "option",
  radio: "input[type=radio]",
  region: "section[aria-label], section[aria-labelledby]",
  row: "tr",
  textbox: "textarea, input:not([type]), input[type=text]",
};

const tidy = (text) => text.replace(/\s+/g, " ").trim();

const isVisible = (element) =>
  element.getClientRects().length > 0 && element.checkVisibility({ visibilityProperty: true });

function matches(text, wanted, exact) {
  if (wanted.pattern) return new RegExp(wanted.pattern, wanted.flags).test(tidy(text));
  return exact ? tidy(text) === wanted : tidy(text).toLowerCase().includes(wanted.toLowerCase());
}

function spokenText(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.nodeType !== Node.ELEMENT_NODE || node.matches("[aria-hidden=true], select, textarea")) return "";
  const { display } = getComputedStyle(node);
  if (display === "none") return "";
  const text = node.getAttribute("aria-label") ?? node.alt ?? [...node.childNodes].map(spokenText).join("");
  return display === "inline" ? text : ` ${text} `;
}

function labelsOf(element) {
  const ids = element.getAttribute("aria-labelledby")?.split(" ");
  if (ids) return [ids.map((id) => document.getElementById(id)?.textContent).join(" ")];
  if (element.hasAttribute("aria-label")) return [element.getAttribute("aria-label")];
  return [...(element.labels ?? [])].map(spokenText);
}

const nameOf = (element) => labelsOf(element)[0] ?? (tidy(spokenText(element)) || element.title);

const within = (roots, css) => [...new Set(roots.flatMap((root) => [...root.querySelectorAll(css)]))];

const STEPS = {
  css: within,
  nth: (found, index) => [found.at(index) ?? []].flat(),
  hasText: (found, text) => found.filter((each) => matches(each.textContent, text)),
  role: (roots, role, name, exact) =>
    within(roots, `[role=${role}], :is(${ROLES[role] ?? ""}):not([role])`).filter(
      (each) => isVisible(each) && (name === null || matches(nameOf(each), name, exact)),
    ),
  label: (roots, text, exact) =>
    within(roots, "*").filter((each) => labelsOf(each).some((label) => matches(label, text, exact))),
  text(roots, text, exact) {
    const holds = (each) => !each.matches("head *, script") && matches(each.textContent, text, exact);
    return within(roots, "body *").filter((each) => holds(each) && ![...each.children].some(holds));
  },
};

const find = (steps) => steps.reduce((found, [kind, ...rest]) => STEPS[kind](found, ...rest), [document]);

if (!window.scriptErrors) {
  window.scriptErrors = [];
  const note = (text) => window.scriptErrors.push(String(text));
  window.addEventListener("submit", (event) => {
    window.isSubmitting = !event.defaultPrevented && event.target.method !== "dialog";
  });
  window.addEventListener("pagehide", () => delete window.isSubmitting);
  window.addEventListener("error", (event) => event.error && note(event.message));
  window.addEventListener("unhandledrejection", (event) => note(event.reason));
  window.addEventListener("securitypolicyviolation", (event) => note(`Refused by ${event.violatedDirective}`));
}
