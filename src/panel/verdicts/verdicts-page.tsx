import './verdicts.css';
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { EXPORT, VERDICTS, type Filter } from '../endpoints';
import { act, useAnswer } from '../host';
import type { PageProps } from '../page';
import { Button, Empty, GetStarted, Pending } from '../parts/controls';
import { VerdictList } from '../parts/verdict-list';
import { folderName } from '../parts/wording';
import { Detail } from './detail';
import { Filters } from './filters';

interface View {
  filter?: Filter;
  selected?: string;
  /** Where each page after the first begins, up to the one on show. */
  cursors?: number[];
}

export function VerdictsPage({ argument: view = {}, update, open, workspace, widen }: PageProps<View>): JSX.Element {
  const { filter = {}, selected, cursors = [] } = view;
  // A session that the person asked for is shown whole, wherever it worked.
  const scoped = (chosen: Filter): Filter => (chosen.session === undefined ? { ...chosen, workspace } : chosen);
  const answer = useAnswer(VERDICTS, { filter: scoped(filter), before: cursors.at(-1) });
  const list = useRef<HTMLDivElement>(null);
  const detail = useRef<HTMLDivElement>(null);
  const { rows = [], next } = answer.value ?? {};
  const isFiltered = Object.values(filter).some(Boolean);
  const isListShown = (): boolean => Boolean(list.current?.offsetParent);

  useEffect(() => list.current?.scrollTo(0, 0), [JSON.stringify([filter, cursors])]);
  // In a narrow editor the detail takes the list's place, so the focus has to follow.
  useLayoutEffect(() => {
    if (selected !== undefined && !isListShown() && document.hasFocus()) detail.current?.focus();
  }, [selected]);
  const close = (): void => {
    const row = list.current?.querySelector<HTMLElement>('[aria-selected=true]');
    update({ ...view, selected: undefined });
    requestAnimationFrame(() => row?.focus());
  };

  if (answer.value && rows.length === 0 && !isFiltered && cursors.length === 0 && selected === undefined) {
    const text = 'Every call that a protected agent makes is listed here, with the reason for its verdict.';
    return (
      <GetStarted
        widen={widen}
        icon="law"
        title={`No verdicts yet${workspace ? ` in ${folderName(workspace)}` : ''}`}
        text={text}
      />
    );
  }
  return (
    <div class={selected === undefined ? 'verdicts' : 'verdicts has-detail'}>
      <Filters
        filter={filter}
        onChange={(changed) => update({ filter: changed })}
        workspace={workspace}
        onExport={(chosen) => act(EXPORT, { filter: scoped(chosen) })}
      />
      <div class="list-pane" ref={list}>
        {!answer.value ? (
          <Pending {...answer} />
        ) : rows.length === 0 ? (
          <Empty icon="search" title="No verdict matches" text="Try other words, or fewer filters.">
            <Button onClick={() => update({})}>Show All Verdicts</Button>
            {widen && <Button onClick={widen}>Show All Repositories</Button>}
          </Empty>
        ) : (
          <VerdictList
            label="Verdicts"
            rows={rows}
            selected={selected}
            onPick={(id) => update({ ...view, selected: id })}
            followsFocus={() => selected !== undefined}
          />
        )}
        {(next !== undefined || cursors.length > 0) && (
          <nav class="pager" aria-label="Pages of verdicts">
            <Button disabled={cursors.length === 0} onClick={() => update({ ...view, cursors: cursors.slice(0, -1) })}>
              Newer
            </Button>
            <span class="quiet">Page {cursors.length + 1}</span>
            <Button
              disabled={next === undefined || cursors.includes(next)}
              onClick={() => next !== undefined && update({ ...view, cursors: [...cursors, next] })}
            >
              Older
            </Button>
          </nav>
        )}
      </div>
      {selected !== undefined && (
        <div
          key={selected}
          class="detail-pane"
          ref={detail}
          role="region"
          aria-label="Verdict"
          tabIndex={-1}
          onKeyDown={({ key }) => key === 'Escape' && close()}
        >
          <Detail id={selected} open={open} onClose={close} />
        </div>
      )}
    </div>
  );
}
