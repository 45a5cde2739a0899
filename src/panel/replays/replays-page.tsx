import './replays.css';
import type { JSX } from 'preact';
import { onOneLine } from '../../core/text';
import { act, useAnswer } from '../host';
import { isShown, type PageProps } from '../page';
import { Button, Empty, Icon, IconButton, Pending, Section, Select } from '../parts/controls';
import { moveWithKeys } from '../parts/keys';
import { fullTime, shortTime } from '../parts/wording';
import { ComparisonView } from './comparison';
import { CASSETTES, RECORD } from './endpoints';
import { cassetteName, fileSize, joined } from './figures';
import { Player } from './player';

interface View {
  file?: string;
  /** The cassette that it is compared with. */
  other?: string;
  /** The exchange on show, or in a comparison the row. */
  at?: number;
}

export function ReplaysPage({ argument: view = {}, update, workspace }: PageProps<View>): JSX.Element {
  const { file, other, at } = view;
  if (file === undefined) return <CassetteList workspace={workspace} onPick={(picked) => update({ file: picked })} />;
  const goTo = (next: number): void => update({ ...view, at: next });
  return (
    <div class="replay">
      <div class="replay-head">
        <IconButton icon="arrow-left" label="All cassettes" onClick={() => update({})} />
        <h2 class="clipped" title={onOneLine(file)}>
          {cassetteName(file, [other])}
        </h2>
        <OtherSelect file={file} other={other} onChange={(next) => update({ file, other: next })} />
      </div>
      {other === undefined ? (
        <Player key={file} file={file} at={at ?? 0} goTo={goTo} />
      ) : (
        <ComparisonView key={file + other} good={file} bad={other} at={at} goTo={goTo} />
      )}
    </div>
  );
}

function OtherSelect(props: { file: string; other?: string; onChange: (other?: string) => void }): JSX.Element {
  const others = (useAnswer(CASSETTES, null).value?.shown ?? []).filter(
    ({ file, fault }) => file !== props.file && !fault,
  );
  const files = [props.file, ...others.map(({ file }) => file)];
  const options = others.map(({ file }) => [file, `Compared with ${cassetteName(file, files)}`] as const);
  const none = props.other === undefined ? 'Compare with…' : 'Stop comparing';
  return (
    <Select
      label="Compare with"
      value={props.other}
      options={[[undefined, none], ...options]}
      onChange={props.onChange}
    />
  );
}

function CassetteList({ workspace, onPick }: { workspace?: string; onPick: (file: string) => void }): JSX.Element {
  const list = useAnswer(CASSETTES, null);
  if (!list.value) return <Pending {...list} />;
  const shown = list.value.shown.filter(
    ({ file, folder }) => !folder || isShown(folder, workspace) || isShown(file, workspace),
  );
  const total = list.value.total - list.value.shown.length + shown.length;
  const files = shown.map(({ file }) => file);
  const record = (
    <Button icon="record" isPrimary={total === 0} onClick={() => act(RECORD, null)}>
      Record an Agent Run
    </Button>
  );
  if (total === 0) {
    const text =
      'A cassette holds all that an agent sent to its model and got back. Step through it here, or replay it with no key.';
    return (
      <Empty
        icon="history"
        title={list.value.total > 0 ? 'No cassettes of this repository' : 'No cassettes yet'}
        text={text}
      >
        {record}
      </Empty>
    );
  }
  return (
    <div class="sheet">
      <Section
        title={total > shown.length ? `The newest ${shown.length} of ${total} cassettes` : 'Cassettes'}
        aside={record}
      >
        <div
          class="rows"
          role="listbox"
          aria-label="Cassettes"
          onKeyDown={moveWithKeys('[role=option]', 'down', () => false)}
        >
          {shown.map(({ file, title, agent, bytes, modified, fault }, index) => (
            <button
              key={file}
              class="row"
              role="option"
              aria-selected={false}
              tabIndex={index === 0 ? 0 : -1}
              onClick={() => onPick(file)}
            >
              <Icon name={fault ? 'error' : 'history'} tone={fault ? 'error' : 'quiet'} />
              <span class="clipped">{fault ? 'Cannot be read' : onOneLine(title) || 'No prompt'}</span>
              <time class="quiet" title={fullTime(modified)}>
                {shortTime(modified)}
              </time>
              <span class="facts quiet clipped" title={onOneLine(file)}>
                {onOneLine(joined(cassetteName(file, files), agent, fileSize(bytes)))}
              </span>
            </button>
          ))}
        </div>
      </Section>
    </div>
  );
}
