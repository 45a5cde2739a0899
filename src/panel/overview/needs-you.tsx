import type { JSX } from 'preact';
import { formatBytes, onOneLine, plural } from '../../core/text';
import { RUN, type Filter, type VerdictRow } from '../endpoints';
import { act, useAnswer } from '../host';
import { Button, Icon, Link, Section } from '../parts/controls';
import { LongList } from '../parts/long-list';
import { LossList } from '../parts/loss-list';
import { VerdictList } from '../parts/verdict-list';
import { folderName, pathIn } from '../parts/wording';
import { PROTECTION, type Protection } from '../sessions/endpoints';

interface Props {
  workspace?: string;
  missed: VerdictRow[];
  show: (filter: Filter, selected?: string) => void;
}

/** What the person should look at first. It takes no room when there is nothing. */
export function NeedsYou({ workspace, missed, show }: Props): JSX.Element {
  const { value, error } = useAnswer(PROTECTION, { workspace });
  const { losses = [], notCovered = [] } = value ?? {};
  const refusalActions = (
    <span class="actions">
      <Link onClick={() => show({ result: 'missed' })}>Show all</Link>
      <Button onClick={() => act(RUN, { command: 'belay.reviewRefused' })}>Go Through Them…</Button>
    </span>
  );
  return (
    <>
      {error !== undefined && (
        <Section title="Losses could not be read">
          <p>{onOneLine(error)}</p>
        </Section>
      )}
      {losses.length > 0 && (
        <Section title="Lost, and not yet restored">
          <LossList losses={losses} showVerdict={(id) => show({}, id)} />
        </Section>
      )}
      {missed.length > 0 && (
        <Section title="Refused while you were away" aside={refusalActions}>
          <VerdictList label="Refused calls" rows={missed} onPick={(id) => show({ result: 'missed' }, id)} />
        </Section>
      )}
      {notCovered.length > 0 && (
        <Section title="Not covered">
          <p class="quiet">If an agent destroyed these, Belay could not put them back.</p>
          <LongList
            items={notCovered}
            draw={(item) => <Uncovered item={item} isHere={item.workspace === workspace} />}
          />
        </Section>
      )}
    </>
  );
}

function Uncovered({ item, isHere }: { item: Protection['notCovered'][number]; isHere: boolean }): JSX.Element {
  const { workspace, path, why, bytes, files } = item;
  const facts = [
    !isHere && `in ${folderName(workspace)}`,
    files !== undefined && plural(files, 'file'),
    bytes !== undefined && formatBytes(bytes),
    onOneLine(why),
  ];
  return (
    <>
      <Icon name="shield" tone="warning" />
      <span class="path">{pathIn(workspace, path)}</span>
      <span class="quiet">{facts.filter(Boolean).join(' · ')}</span>
    </>
  );
}
