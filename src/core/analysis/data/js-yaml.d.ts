declare module 'js-yaml' {
  /** With `json`, a key that is repeated replaces the earlier one instead of being an error. */
  export function load(text: string, options?: { json?: boolean }): unknown;
}
