import { describeAction } from '../../core/action';
import { describeAnswer } from '../../core/answer';
import { causesOf, describeCause, describeStakes } from '../../core/arbiter/explain';
import type { Verdict } from '../../core/arbiter/verdict';
import { makeVisible, onOneLine, plural, truncate } from '../../core/text';
import type { Ruling } from '../../governor/governor';
import type { Question } from '../../governor/question';

// What the person at a client reads. Clients render Markdown, so all that an agent wrote goes in a code block.

const MAX_ACTION = 4000;
const MAX_TITLE_ACTION = 300;
const MAX_CAUSES = 5;
const MAX_LOSSES = 10;

export type QuestionSubject = Pick<Question, 'call' | 'verdict'>;

/** Some dialogs show nothing but the title. */
export function dialogTitle({ call, verdict }: QuestionSubject): string {
  const action = truncate(describeAction(call.action), MAX_TITLE_ACTION);
  return onOneLine(
    `${action} (Belay: ${[causesOf(verdict)[0]?.reason, describeStakes(verdict)].filter(Boolean).join(' ')})`,
  );
}

export function codeNotice(subject: QuestionSubject, code: string): string {
  return `Belay stopped this call:\n\n${details(subject)}\n\nTo let it run once, send ${code} as your next message, within five minutes.`;
}

export function waitingNotice(subject: QuestionSubject): string {
  return `Belay is holding this call. Type its code in the editor or terminal where Belay runs.\n\n${details(subject)}`;
}

export function refusalNotice(call: QuestionSubject['call'], { verdict, answer, froze }: Ruling): string {
  const how = answer ? ` It needs your approval, and was not given it: ${describeAnswer(answer)}.` : '';
  const freeze = froze ? '\n\nThe session is now frozen until you restore it.' : '';
  return `Belay refused this call.${how}\n\n${details({ call, verdict })}${freeze}`;
}

export function observedNotice(subject: QuestionSubject): string {
  return `The agent ran this without asking. Belay would have stopped it.\n\n${details(subject)}`;
}

export function details({ call, verdict }: QuestionSubject): string {
  const action = makeVisible(truncate(describeAction(call.action), MAX_ACTION));
  const text = [action, '', ...reasons(verdict).map(onOneLine)].join('\n');
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

function reasons(verdict: Verdict): string[] {
  const more = verdict.losses.length - MAX_LOSSES;
  return [
    ...causesOf(verdict).slice(0, MAX_CAUSES).map(describeCause),
    describeStakes(verdict),
    ...verdict.losses.slice(0, MAX_LOSSES).map((loss) => `  ${'path' in loss ? loss.path : loss.name}`),
    more > 0 ? `  and ${plural(more, 'more loss', 'more losses')}` : '',
  ].filter(Boolean);
}
