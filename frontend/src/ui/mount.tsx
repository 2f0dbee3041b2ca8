import { type ComponentType, h, render } from "preact";

/** Render a screen where the page's `{% screen name props %}` tag stands, with those props. */
export function mount<Props extends object>(name: string, Screen: ComponentType<Props>): void {
  const root = document.getElementById(`${name}-screen`);
  const props = document.getElementById(`${name}-props`)?.textContent;
  if (!root || !props) throw new Error(`This page has no "${name}" screen.`);
  render(h(Screen, JSON.parse(props) as Props), root);
}
