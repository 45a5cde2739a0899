/** The name of a request, with the types of its parameters and its result. Both sides import the same one. */
export interface Endpoint<Params, Result> {
  name: string;
  /** Never set. It only carries the types. */
  types?: [Params, Result];
}

export function endpoint<Params, Result = void>(name: string): Endpoint<Params, Result> {
  return { name };
}

export interface Route {
  /** An id from the table of pages. */
  page: string;
  /** What the page should show, as JSON. Without one, it shows what it showed last. */
  argument?: unknown;
}

/** What the host tells a webview as it loads. */
export interface Start {
  route?: Route;
  /** Shows only that page, with no tabs. */
  isAlone?: boolean;
}

export type ToHost = { kind: 'ready' } | { kind: 'request'; id: number; name: string; params: unknown };

export type ToPanel =
  | ({ kind: 'start' } & Start)
  | { kind: 'open'; route: Route }
  /** Whatever is on show may be out of date. */
  | { kind: 'changed' }
  | { kind: 'reply'; id: number; result?: unknown; error?: string };
