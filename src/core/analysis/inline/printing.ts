import { isSecretName } from '../secret-names';
import { readFile } from '../files/reading';
import type { AnalysisScope } from '../scope';
import { ENVIRONMENT, secretsIn } from '../values';
import { MAX_EXPRESSION, type Source, splitOutside } from './source';

const MAX_STEPS = 60;
const ONE_VARIABLE =
  /^\$?(?:[\w(§)]+\.)?(?:environ|getenv|env|ENV)(?:\.get|\.fetch)?(?:[[({]§\d+§[^()[\]]*[\])}]|\.[A-Z_\d]+|\{\w+\})$/;
const EVERY_VARIABLE = /^(?:os\.environ|process\.env|ENV)$/;
const DOTENV = /^(?:dotenv\.)?dotenv_values\((§\d+§)?\)$|\.config\(\)\.parsed$/;
const READS = /(?:^|\.)(?:open|readFileSync|readFile|file_get_contents)$|^File\.read$/;
/** They give back all of what they are given. Any other function, such as `len`, is taken to hide it. */
const KEEPS = /(?:^|\.)(?:str|repr|dict|String|stringify|parse|dumps|loads?|safe_load|join|format|b64encode)$|^$/;
/** What measures, masks or picks a small part. Any other method is taken to give back all that it is called on. */
const HIDING_END =
  /(?:\.(?:length|size|keys|(?:starts|ends)[wW]ith|includes|count|find|index\w*|replace\w*|map|some|slice|substring)|(?<!lines\(\))\[:\d\d?\]|\[-\d:\])$/;

/** The secrets that printing these expressions, at position `at`, would show. */
export function secretsPrinted(
  scope: AnalysisScope,
  source: Source,
  expressions: string,
  at: number,
  seen = new Set<string>(),
): string {
  const step = `${at} ${expressions}`;
  if (seen.has(step) || seen.size > MAX_STEPS || expressions.length > MAX_EXPRESSION) return '';
  seen.add(step);
  scope.run.spend(0.2);
  const inner = (text: string, from = at): string => secretsPrinted(scope, source, text, from, seen);
  const value = (text: string): string => source.values(text, at)[0] ?? '';
  const parts = splitOutside(expressions.replace(/ or |\?\?/g, '|').replace(/^\s*await /, ''), ',+|%');
  if (parts.length > 1) return parts.map((part) => inner(part)).join('');
  const [text = ''] = parts;
  // Of `a if test else b` and `a for b in c`, only `a` is looked at.
  const words = splitOutside(text, ' ');
  if (words.length > 1) return ['if', 'for'].includes(words[1] ?? '') ? inner(words[0] ?? '') : '';
  const filled = source.fill(text, inner);
  if (filled !== undefined) return secretsIn(filled).join('');
  if (ONE_VARIABLE.test(text)) return secretsIn(value(text)).join('');
  if (EVERY_VARIABLE.test(text)) return ENVIRONMENT;
  const [dotenv, named] = DOTENV.exec(text) ?? [];
  if (dotenv !== undefined) return readFile(scope, named ? value(named) : '.env', false);
  if (/^\$?\w+$/.test(text)) {
    const bound = source.binding(text, at);
    if (!bound || (bound.isLoop && showsOnlyNames(source, bound.expression))) return '';
    return inner(bound.expression.replace(/ if .*/, ''), bound.at);
  }
  const { head, bracket, within } = lastBrackets(text);
  if (HIDING_END.test(bracket === '(' ? head : text)) return '';
  if (bracket === '[' && head === '') return inner(within);
  if (bracket === '[' || head.endsWith('.get')) {
    const keys = source.values(splitOutside(within, ',')[0] ?? '', at);
    return within !== '0' && keys.some((word) => isSecretName(word, 'search')) ? inner(head.replace(/\.get$/, '')) : '';
  }
  if (bracket === undefined) return '';
  if (READS.test(head)) return readFile(scope, value(splitOutside(within, ',')[0] ?? ''), false);
  if (KEEPS.test(head)) return inner(within);
  const [, receiver, method] = /^(.+)\.(\w+)$/s.exec(head) ?? [];
  if (receiver === undefined) return '';
  return /^read_(?:text|bytes)$/.test(method ?? '') ? readFile(scope, value(receiver), false) : inner(receiver);
}

/** Takes the last call or subscript off an expression. With none, all of it is the head. */
function lastBrackets(text: string): { head: string; bracket?: string; within: string } {
  let depth = 0;
  for (let at = text.length - 1; at >= 0; at--) {
    const character = text.charAt(at);
    if (')]'.includes(character)) depth++;
    else if (depth === 0) break;
    else if ('(['.includes(character) && --depth === 0)
      return { head: text.slice(0, at), bracket: character, within: text.slice(at + 1, -1) };
  }
  return { head: text, within: '' };
}

/** A loop over a mapping gives its names, and one that picks plain settings from it gives no secret. */
function showsOnlyNames(source: Source, looped: string): boolean {
  if (EVERY_VARIABLE.test(looped) || DOTENV.test(looped)) return true;
  return (
    looped.includes('environ') &&
    source.search('if ').length > 0 &&
    !source.strings.some((text) => /\w/.test(text) && isSecretName(text, 'search'))
  );
}
