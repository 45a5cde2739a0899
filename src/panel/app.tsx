import type { ComponentChildren, JSX } from 'preact';
import { useErrorBoundary, useLayoutEffect, useState } from 'preact/hooks';
import { messageOf, onOneLine } from '../core/text';
import { WAITING } from './endpoints';
import { editor, listen, useAnswer } from './host';
import { PAGES } from './pages';
import { Button, Empty, Icon, Select } from './parts/controls';
import { moveWithKeys } from './parts/keys';
import { folderName } from './parts/wording';
import type { Route, Start } from './protocol';
import { WORKSPACES } from './sessions/endpoints';

const STATE_VERSION = 1;
const TABS = PAGES.filter(({ title }) => title !== undefined);

interface State {
  version: number;
  page: string;
  arguments: Record<string, unknown>;
  /** The repository that the person chose, or null for all of them. */
  workspace?: string | null;
}

function moved(state: State, { page, argument }: Route): State {
  return { ...state, page, arguments: { ...state.arguments, ...(argument !== undefined && { [page]: argument }) } };
}

function firstState(route: Route | undefined): State {
  const saved = editor.getState() as State | undefined;
  const state = saved?.version === STATE_VERSION ? saved : { version: STATE_VERSION, page: PAGES[0].id, arguments: {} };
  return route ? moved(state, route) : state;
}

export function App({ route, isAlone }: Start): JSX.Element {
  const [state, setState] = useState(() => firstState(route));
  const open = (page: string, argument?: unknown): void => setState((current) => moved(current, { page, argument }));
  useLayoutEffect(() => editor.setState(state), [state]);
  useLayoutEffect(() => listen((sent) => sent.kind === 'open' && open(sent.route.page, sent.route.argument)), []);

  const { id, title, View } = PAGES.find((page) => page.id === state.page) ?? PAGES[0];
  const workspaces = useAnswer(WORKSPACES, null);
  const roots = workspaces.value ?? [];
  const workspace = state.workspace === null ? undefined : (roots.find((root) => root === state.workspace) ?? roots[0]);
  const choose = (chosen?: string): void => setState((current) => ({ ...current, workspace: chosen ?? null }));
  const isReady = workspaces.value !== undefined || workspaces.error !== undefined;
  const isTab = !isAlone && title !== undefined;
  return (
    <>
      {!isAlone && (
        <header>
          <div class="top">
            <Tabs current={id} open={open} />
            {roots.length > 0 && (
              <Select
                label="Repository"
                value={workspace}
                options={[...roots.map((root) => [root, folderName(root)] as const), [undefined, 'All repositories']]}
                onChange={choose}
              />
            )}
          </div>
          {id !== 'request' && <WaitingBanner open={open} />}
        </header>
      )}
      <main>
        <h1 class="unseen">Belay</h1>
        <div key={id} class="page" role={isTab ? 'tabpanel' : undefined} aria-label={isTab ? title : undefined}>
          <Guard onReset={() => open(id, null)}>
            {isReady && (
              <View
                argument={state.arguments[id] ?? undefined}
                update={(next) => open(id, next)}
                open={open}
                workspace={workspace}
                widen={workspace === undefined ? undefined : () => choose()}
              />
            )}
          </Guard>
        </div>
      </main>
    </>
  );
}

function Tabs({ current, open }: { current: string; open: (page: string) => void }): JSX.Element {
  const index = TABS.findIndex(({ id }) => id === current);
  return (
    <div class="tabs" role="tablist" aria-label="Pages" onKeyDown={moveWithKeys('[role=tab]', 'across')}>
      {TABS.map(({ id, title }, at) => (
        <button
          key={id}
          role="tab"
          aria-selected={at === index}
          tabIndex={at === Math.max(0, index) ? 0 : -1}
          onClick={() => open(id)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}

function WaitingBanner({ open }: { open: (page: string, argument: unknown) => void }): JSX.Element {
  const [first, ...others] = useAnswer(WAITING, null).value ?? [];
  return (
    <div role="status">
      {first && (
        <div class="banner">
          <Icon name="bell-dot" tone="warning" />
          <span class="clipped">
            {onOneLine(first.agent)} is waiting to run <code>{onOneLine(first.action)}</code>
          </span>
          {others.length > 0 && <span class="fixed">and {others.length} more</span>}
          <Button isPrimary onClick={() => open('request', { id: first.id })}>
            Review
          </Button>
        </div>
      )}
    </div>
  );
}

/** A page's argument is saved, so one that it cannot draw would otherwise blank the panel for good. */
function Guard({ children, onReset }: { children: ComponentChildren; onReset: () => void }): ComponentChildren {
  const [error, retry] = useErrorBoundary() as [unknown, () => void];
  if (!error) return children;
  const reset = (): void => {
    onReset();
    retry();
  };
  return (
    <Empty icon="error" title="This page could not be shown" text={onOneLine(messageOf(error))}>
      <Button onClick={reset}>Reset the Page</Button>
    </Empty>
  );
}
