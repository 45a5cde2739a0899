import type { ComponentChildren } from 'preact';

export interface PageProps<Argument> {
  /** What to show. It outlives a change of tab and a reload, so a page keeps its state here. */
  argument: Argument | undefined;
  /** Replaces this page's argument. */
  update: (argument: Argument) => void;
  open: (page: string, argument?: unknown) => void;
}

export interface Page {
  id: string;
  /** A page with no title has no tab. */
  title?: string;
  View: (props: PageProps<unknown>) => ComponentChildren;
}

export function page<Argument>(
  id: string,
  title: string | undefined,
  View: (props: PageProps<Argument>) => ComponentChildren,
): Page {
  return { id, title, View: View as Page['View'] };
}
