import createClient from "openapi-fetch";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** Read on every request: signing in again in another tab changes it. */
export function csrfToken(): string {
  return document.cookie.match(/(?:^|; )shoalmark_csrf=([^;]*)/)?.[1] ?? "";
}

export const api = createClient<paths>();
api.use({
  onRequest({ request }) {
    request.headers.set("X-CSRFToken", csrfToken());
    // The cookie is that of whoever signed in last. The server refuses what is not theirs.
    request.headers.set("X-Page-User", document.documentElement.dataset.user ?? "");
  },
});

/** The server's refusal, in words fit to show. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Why a request failed, for a person. Each browser has its own jargon for a cut network, and none is shown. */
export const reasonOf = (error: unknown): string =>
  error instanceof ApiError ? error.message : "The server cannot be reached.";

/** For a refusal that comes with no words of ours, as a proxy's does. */
function explainStatus(status: number): string {
  if (status === 404) return "That is no longer there. Reload the page.";
  if (status === 413) return "That is more than the server takes at once.";
  if (status === 429) return "That was too many tries. Wait a few minutes.";
  if ([502, 503, 504].includes(status)) return "The server is not answering. Try again in a moment.";
  return `Something went wrong on the server (error ${status}). If it happens again, tell whoever runs it.`;
}

/** The body of a reply, or an ApiError. */
export async function unwrap<T>(
  call: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<T> {
  const { data, error, response } = await call;
  if (response.ok) return data as T;
  const detail = (error as { detail?: string } | undefined)?.detail;
  throw new ApiError(detail ?? explainStatus(response.status), response.status);
}

/** Post to a route that answers with the next page. */
export function leaveFor(action: string): void {
  const form = Object.assign(document.createElement("form"), { method: "post", action });
  const token = { type: "hidden", name: "csrfmiddlewaretoken", value: csrfToken() };
  form.append(Object.assign(document.createElement("input"), token));
  document.body.append(form);
  form.submit();
}
