import type { JSX } from 'preact';
import { makeVisible, onOneLine } from '../../core/text';
import { act, useAnswer } from '../host';
import { Icon, Link, Pending, type Tone } from '../parts/controls';
import { lookOf } from '../parts/wording';
import { CALL_VERDICTS, SHOW_VERDICT, STEP, type CallVerdicts, type Excerpt } from './endpoints';
import { duration, joined, tokenCount } from './figures';

const SPEAKERS: Record<Excerpt['kind'], { name: string; icon: string; tone?: Tone; isCode?: boolean }> = {
  prompt: { name: 'Prompt', icon: 'account' },
  result: { name: 'Tool result', icon: 'output', isCode: true },
  'failed result': { name: 'Tool error', icon: 'warning', tone: 'warning', isCode: true },
  text: { name: 'Model', icon: 'sparkle' },
  thinking: { name: 'Thinking', icon: 'lightbulb' },
  call: { name: 'Tool call', icon: 'terminal', isCode: true },
  error: { name: 'Request failed', icon: 'error', tone: 'error' },
};

/** Longer text scrolls in its own box. */
const isLong = (text: string): boolean => text.length > 500 || text.split('\n').length > 10;

export function StepView({ file, idx, isCurrent }: { file: string; idx: number; isCurrent?: boolean }): JSX.Element {
  const step = useAnswer(STEP, { file, idx });
  const verdicts = useAnswer(CALL_VERDICTS, { file, idx });
  if (!step.value) return <Pending {...step} />;
  const { target, tokens, timing, excerpts } = step.value;
  const time = timing && `${duration(timing.totalMs)}, first byte at ${duration(timing.firstByteMs)}`;
  return (
    <article class="step" aria-label={`Exchange ${idx}`} aria-current={isCurrent ? 'step' : undefined}>
      <p class="step-facts">
        <strong>Exchange {idx}</strong>{' '}
        <span class="quiet">{onOneLine(joined(target, tokens && tokenCount(tokens), time))}</span>
      </p>
      {excerpts.map(({ kind, text, call }, index) => {
        const { name, icon, tone = 'quiet', isCode } = SPEAKERS[kind];
        const judged = call && verdicts.value?.[call.index];
        return (
          <div key={index} class="excerpt">
            <Icon name={icon} tone={tone} />
            <div class="speaker">
              <span class="quiet">{call ? onOneLine(call.name) : name}</span>
              {judged && <Verdicts {...judged} />}
              {call && verdicts.error !== undefined && (
                <span class="quiet">No verdicts: {onOneLine(verdicts.error)}</span>
              )}
            </div>
            <div
              class={`words ${isCode ? 'code' : ''} ${isLong(text) ? 'long' : ''}`}
              tabIndex={isLong(text) ? 0 : undefined}
            >
              {makeVisible(text.replaceAll('\r\n', '\n')) || '(empty)'}
            </div>
          </div>
        );
      })}
    </article>
  );
}

function Verdicts({ then, today }: CallVerdicts): JSX.Element {
  const before = then && lookOf(then.decision, then.answer);
  const now = lookOf(today.decision, today.isRedirected ? 'redirected' : null);
  return (
    <span class="call-verdicts">
      <span>
        <span class="quiet">Then:</span>{' '}
        {before ? (
          <>
            <Icon name={before.icon} tone={before.tone} />{' '}
            <Link onClick={() => act(SHOW_VERDICT, { id: then.id })}>{before.label}</Link>
          </>
        ) : (
          'Not in the ledger'
        )}
      </span>
      <span title="Today's policy, on the folder as it is now">
        <span class="quiet">Today:</span> <Icon name={now.icon} tone={now.tone} />{' '}
        {today.decision === 'pass' ? 'Passes' : now.label}
        {today.decision !== 'pass' && <span class="quiet"> ({onOneLine(today.reason)})</span>}
      </span>
    </span>
  );
}
