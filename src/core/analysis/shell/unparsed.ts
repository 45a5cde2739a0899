// Text that no reader can parse, such as fish or a misplaced quote, is judged by its words.
import type { Effect } from '../../effect';
import { ruleById } from '../../rules/catalogue';
import { interrupts } from '../../rules/rule';
import type { RuleId } from '../../rules/rule-id';
import { quote } from '../../shell-word';
import type { AnalysisScope } from '../scope';
import { UNKNOWN, wordSet } from '../values';

const MAX_LENGTH = 64 * 1024;
/** These can destroy or send, whatever stands around them. */
const ALARMING =
  /(?<![\w.-])(?:rm|rimraf|unlink|shred|Remove-Item|scp|sftp|rsync|ncat|netcat)(?=\s)|\s-delete\b|\b(?:rmtree|rmSync|unlinkSync|os\.(?:remove|unlink))\(|\b(?:drop (?:table|database|schema)|truncate table|delete from)\b/i;
const UPLOADS =
  /\b(?:curl|wget)\b(?![^\n]{0,300}(?:localhost|127\.0\.0\.1))[^\n]{0,300} (?:-[dFT]\b|--(?:data|form|json|upload|post))/;
/** What may stand before a command in any shell. */
const OPENERS = wordSet('if then else elif do while until not and or begin ! time');
const HARMLESS_EFFECTS = wordSet('edit copy git-unstage git-checkout git-commit-or-stash git-merge git-backup');

/** Asks about the text only if some part of it could destroy, send or publish. */
export function judgeByWords(scope: AnalysisScope, text: string, cause: string): void {
  scope.note('ProcessExec');
  if (scope.inScript) return;
  if (text.length > MAX_LENGTH || ALARMING.test(text) || UPLOADS.test(text) || mayDoHarm(scope, text))
    scope.unreadable(`cannot be parsed: ${cause}`);
}

function mayDoHarm(scope: AnalysisScope, text: string): boolean {
  const plain = text.replace(/\\\n/g, ' ').replaceAll('\\', '');
  // It cannot be told which quotes pair up, so a quote is tried both as nothing and as the start of a command. What is
  // quoted is often prose, in which a verb such as "delete" says nothing.
  return (
    isHarmful(scope, plain.replace(/['"]/g, ''), ['bare-shell']) ||
    isHarmful(scope, plain.replace(/['"]/g, ';'), ['bare-shell', 'destructive-verb'])
  );
}

function isHarmful(scope: AnalysisScope, text: string, ignored: readonly RuleId[]): boolean {
  const commands = new Set(commandsIn(text));
  const { matches, effects } = scope.trial((inner) => {
    for (const command of commands) inner.runCode('bash', command);
  });
  const destroys = (effect: Effect): boolean =>
    effect.kind === 'overwrite' ? scope.run.disk.existed(effect.path) : !HARMLESS_EFFECTS.has(effect.kind);
  return (
    effects.some(destroys) ||
    matches.some(({ rule }) => !ignored.includes(rule) && interrupts(ruleById(rule)?.stance ?? 'confirm'))
  );
}

/** Each run of words between two separators, as bash. What is in brackets is a command, and an unknown word outside. */
function commandsIn(text: string): string[] {
  const done: string[] = [];
  const outer: string[] = [];
  let current = '';
  for (const piece of text.split(/([;&\n`()]|\|\||[{}](?=\s))/)) {
    if (piece === '(') {
      outer.push(current.replace(/\$$/, '') + UNKNOWN);
      current = '';
    } else if (/^(?:[;&\n`){}]|\|\|)$/.test(piece)) {
      done.push(current);
      current = piece === ')' ? (outer.pop() ?? '') : '';
    } else current += piece;
  }
  return [...done, ...outer, current].map(asPipeline).filter(Boolean);
}

function asPipeline(text: string): string {
  const stages = text.split('|').map((stage) => {
    const words = stage.match(/[<>]+|[^\s<>]+/g) ?? [];
    const start = words.findIndex((word) => !OPENERS.has(word));
    return words
      .slice(start < 0 ? words.length : start)
      .map((word, at, all) => asWord(word, at === 0, all[at + 1]))
      .join(' ');
  });
  return stages.filter(Boolean).join(' | ');
}

/** Only what is sure to parse keeps its meaning: a redirection, a variable, a glob or a `~`. */
function asWord(word: string, isFirst: boolean, next = '>'): string {
  if (/^(?:>>?|<)$/.test(word) && !/^[<>]/.test(next)) return word;
  return !isFirst && /^[\w~$*?./@:=-]+$/.test(word)
    ? word
    : isFirst && /^\w+=[\w./:-]*$/.test(word)
      ? word
      : quote(word);
}
