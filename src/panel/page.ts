import type { ComponentChildren } from 'preact';
import { isWithin } from '../core/places';

export interface PageProps<Argument> {
  /** What to show. It outlives a change of tab and a reload, so a page keeps its state here. */
  argument: Argument | undefined;
  /** Replaces this page's argument. */
  update: (argument: Argument) => void;
  open: (page: string, argument?: unknown) => void;
  /** The repository that the person is looking at. Absent for all of them. */
  workspace?: string;
  /** Shows all repositories. Absent if they are shown already. */
  widen?: () => void;
}

export interface Page {
  id: string;
  /** A page with no title has no tab. */
  title?: string;
  View: (props: PageProps<unknown>) => ComponentChildren;
}

/** Whether something that belongs to `folder` is shown while the person is looking at `workspace`. */
export function isShown(folder: string, workspace: string | undefined): boolean {
  return workspace === undefined || isWithin(folder, workspace);
}

export function page<Argument>(
  id: string,
  title: string | undefined,
  View: (props: PageProps<Argument>) => ComponentChildren,
): Page {
  return { id, title, View: View as Page['View'] };
}
