import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { onOneLine, plural } from '../../core/text';
import { act, useAnswer } from '../host';
import { Button, Empty, Icon, IconButton, Pending } from '../parts/controls';
import { folderName } from '../parts/wording';
import { OUTLINE, RUN_AGAIN, type Outline } from './endpoints';
import { duration, joined, tokenCount } from './figures';
import { StepList } from './step-list';
import { StepView } from './step-view';

/** How many steps before the current one stay on the page. */
const TRAIL = 5;
/** Playing follows the recorded pace, within what can be read and waited for. */
const PACE_MS = { least: 1200, most: 4000 };
const ICONS = { call: 'terminal', text: 'comment', side: 'ellipsis', error: 'error' };

interface Props {
  file: string;
  at: number;
  goTo: (idx: number) => void;
}

export function Player({ file, at, goTo }: Props): JSX.Element {
  const outline = useAnswer(OUTLINE, { file });
  if (!outline.value) return <Pending {...outline} />;
  const { steps } = outline.value;
  if (steps.length === 0)
    return <Empty icon="history" title="This cassette is empty" text="No request has been recorded in it." />;
  const current = Math.min(at, steps.length - 1);
  return (
    <>
      <Transport file={file} outline={outline.value} at={current} goTo={goTo} />
      <div class="replay-body">
        <StepList label="Exchanges" items={steps} at={current} goTo={goTo}>
          {({ kind, label }, idx) => (
            <>
              <Icon name={ICONS[kind]} tone={kind === 'error' ? 'error' : 'quiet'} />
              <span class={kind === 'side' ? 'clipped quiet' : 'clipped'}>{onOneLine(label)}</span>
              <span class="quiet">{idx}</span>
            </>
          )}
        </StepList>
        <Conversation file={file} at={current} />
      </div>
    </>
  );
}

function Transport({ file, outline, at, goTo }: Props & { outline: Outline }): JSX.Element {
  const { steps, agent, folder, tokens, totalMs, isTorn } = outline;
  const last = steps.length - 1;
  const [wantsPlay, setWantsPlay] = useState(false);
  const isPlaying = wantsPlay && at < last;
  useEffect(() => {
    if (!isPlaying) return setWantsPlay(false);
    const pause = Math.min(PACE_MS.most, Math.max(PACE_MS.least, steps[at + 1]?.totalMs ?? 0));
    const timer = setTimeout(() => goTo(at + 1), pause);
    return () => clearTimeout(timer);
  }, [isPlaying, at]);
  const toggle = (): void => {
    if (at === last) goTo(0);
    setWantsPlay(!isPlaying);
  };
  const facts = joined(
    agent,
    folder && folderName(folder),
    plural(steps.length, 'exchange'),
    tokens.input + tokens.output > 0 && tokenCount(tokens),
    totalMs !== undefined && duration(totalMs),
    isTorn && 'cut short while it was written',
  );
  return (
    <div class="replay-bar">
      <IconButton icon="chevron-left" label="Previous exchange" onClick={() => goTo(Math.max(0, at - 1))} />
      <IconButton icon={isPlaying ? 'debug-pause' : 'play'} label={isPlaying ? 'Pause' : 'Play'} onClick={toggle} />
      <IconButton icon="chevron-right" label="Next exchange" onClick={() => goTo(Math.min(last, at + 1))} />
      <input
        type="range"
        aria-label="Exchange"
        min={0}
        max={last}
        value={at}
        onChange={({ currentTarget }) => goTo(currentTarget.valueAsNumber)}
      />
      {agent && (
        <Button icon="debug-restart" onClick={() => act(RUN_AGAIN, { file, idx: at })}>
          Run Again from Here
        </Button>
      )}
      <span class="quiet">{onOneLine(facts)}</span>
    </div>
  );
}

function Conversation({ file, at }: Omit<Props, 'goTo'>): JSX.Element {
  const steps = useRef<HTMLDivElement>(null);
  // Steps load one by one, and each would push the current one out of sight.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => steps.current?.lastElementChild?.scrollIntoView({ block: 'start' }));
    if (steps.current) observer.observe(steps.current);
    return () => observer.disconnect();
  }, [at]);
  const first = Math.max(0, at - TRAIL);
  return (
    <div class="conversation" role="region" aria-label="Conversation" tabIndex={0}>
      <div ref={steps}>
        {Array.from({ length: at - first + 1 }, (_, offset) => first + offset).map((idx) => (
          <StepView key={idx} file={file} idx={idx} isCurrent={idx === at} />
        ))}
      </div>
    </div>
  );
}
