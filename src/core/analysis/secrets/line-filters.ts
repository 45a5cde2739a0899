import type { EnvLine } from '../../secrets/env-file';
import { rewritten } from '../../secrets/excerpt';
import type { Options } from '../options';
import type { AnalysisScope } from '../scope';
import { secretsIn, UNKNOWN } from '../values';
import { narrowed, type LinePicker } from './excerpts';
import { LinePattern, type PatternSyntax } from './line-pattern';

// Which lines of an env file come out of head, tail, cut, awk and sed. Each gives nothing where it cannot tell.

export function firstCharacters(count: number): LinePicker {
  return (lines) => {
    let left = count;
    return lines.flatMap((line) => {
      const kept = left > 0 ? rewritten(line, line.text.slice(0, left)) : [];
      left -= line.text.length + 1;
      return kept;
    });
  };
}

/** For `head` and `tail`, which take each of their texts by itself. */
export function ends(
  scope: AnalysisScope,
  texts: readonly string[],
  name: string,
  args: readonly string[],
  options: Options,
): string | undefined {
  const count = options.value('--lines') ?? args.find((arg) => /^-\d+$/.test(arg))?.slice(1) ?? '10';
  const bytes = options.value('--bytes');
  const size = Number(/^[+-]?(\d+)$/.exec(bytes ?? count)?.[1]);
  const isFromStart = name === 'tail' && count.startsWith('+');
  const pick: LinePicker = (lines) => {
    if (Number.isNaN(size) || options.has('-z') || args.some((arg) => /^\+\d+$/.test(arg) && arg !== count))
      return undefined;
    if (bytes !== undefined)
      return name === 'head' && !bytes.startsWith('-') ? firstCharacters(size)(lines) : undefined;
    if (name === 'head') return count.startsWith('-') ? undefined : lines.slice(0, size);
    return lines.slice(Math.max(0, isFromStart ? size - 1 : lines.length - size));
  };
  const left = texts
    .filter((text) => secretsIn(text).length > 0)
    .map((text) => narrowed(scope, text, pick, isFromStart));
  if (left.length === 0 || left.includes(undefined)) return undefined;
  return (texts.length > 1 ? UNKNOWN : '') + left.join('');
}

export function columns(options: Options): LinePicker {
  const [, from, dash, to] = /^(\d*)(-?)(\d*)$/.exec(options.value('--characters', '--fields') ?? '?') ?? [];
  const range = [Number(from || 1) - 1, dash ? Number(to || Infinity) : Number(from)] as const;
  const delimiter = options.has('--fields') ? (options.value('--delimiter') ?? '\t') : '';
  const cut = (text: string): string =>
    text.includes(delimiter)
      ? text
          .split(delimiter)
          .slice(...range)
          .join(delimiter)
      : text;
  const isPlain = from !== undefined && !options.has('--complement');
  return (lines) => (isPlain ? lines.map((line) => rewritten(line, cut(line.text))) : undefined);
}

/** For a script that is one pattern and at most one action, such as `/^PORT=/ { print $2 }`. */
export function awkSelection(script: string): LinePicker {
  const [, regex, name] = /^\s*(?:(?:\$1 *~ *)?\/([^/]+)\/|\$1 *== *"(\w+)")\s*(?:\{[^{}]*\}\s*)?$/.exec(script) ?? [];
  const pattern = script.includes('getline')
    ? undefined
    : LinePattern.of(regex?.replace(/\$$/, '') ?? name ?? '', { dialect: 'extended' });
  return (lines) => pattern && lines.filter(({ text }) => pattern.matches(text) !== false);
}

const ADDRESS = String.raw`\d+|\$|/(?:\\.|[^/\\])+/`;
const SED_COMMAND = new RegExp(
  String.raw`[\s;]*(?:(${ADDRESS})(?:,(\d+|\$))?)? *(!?) *(?:([pdq])|s([^\w\s\\])((?:\\.|(?!\5)[^\\])+)\5((?:\\.|(?!\5)[^\\])*)\5([gpiI]*))[ \t]*(?:[;\n]|$)`,
  'gy',
);

interface SedCommand {
  /** Nothing if it cannot be told. */
  applies(text: string, number: number, last: number): boolean | undefined;
  verb: string;
  replace?: (text: string) => string | undefined;
}

/** Follows `p`, `d`, `q` and `s`, with a line, a range of lines or a pattern for an address. */
export function sedOutput(scripts: readonly string[], options: Options): LinePicker {
  return (lines) => {
    const commands = sedCommands(
      scripts.join('\n'),
      options.has('-E', '-r', '--regexp-extended') ? 'extended' : 'basic',
    );
    if (!commands || options.has('--file', '-z')) return undefined;
    const printed: EnvLine[] = [];
    for (const [at, first] of lines.entries()) {
      let line: EnvLine | undefined = first;
      let quits = false;
      for (const command of commands) {
        const applies = command.applies(line.text, at + 1, lines.length);
        const text = applies && command.replace ? command.replace(line.text) : line.text;
        if (applies === undefined || text === undefined) return undefined;
        if (!applies || (command.replace && text === line.text && command.verb !== 'p')) continue;
        line = rewritten(line, text);
        quits = command.verb === 'q';
        if (command.verb === 'p') printed.push(line);
        if (command.verb === 'd') line = undefined;
        if (!line || quits) break;
      }
      if (line && !options.has('-n', '--quiet', '--silent')) printed.push(line);
      if (quits) break;
    }
    return printed;
  };
}

function sedCommands(script: string, dialect: PatternSyntax['dialect']): SedCommand[] | undefined {
  const found = script.length > 1000 ? [] : [...script.matchAll(SED_COMMAND)];
  if (
    found
      .map(([whole]) => whole)
      .join('')
      .trim() !== script.trim()
  )
    return undefined;
  return found.flatMap(([, from, to, not, verb, , search, replacement = '', flags = '']): SedCommand[] => {
    const address = from?.startsWith('/') ? LinePattern.of(from.slice(1, -1), { dialect }) : undefined;
    const applies: SedCommand['applies'] = (text, number, last) => {
      const place = (typed: string): number => (typed === '$' ? last : Number(typed));
      const byPattern = to === undefined ? address?.matches(text) : undefined;
      const byNumber =
        from === undefined || number === place(from) || (number > place(from) && number <= place(to ?? from));
      const isMeant = from?.startsWith('/') ? byPattern : byNumber;
      return isMeant === undefined ? undefined : isMeant !== (not === '!');
    };
    if (search === undefined) return [{ applies, verb: verb ?? '' }];
    const pattern = LinePattern.of(search, { dialect, ignoresCase: /i/i.test(flags) });
    const template = replacement.replace(/\\(\d)|\\(.)|[&$]/g, (whole, group?: string, plain?: string) =>
      group ? `$${group.replace('0', '&')}` : whole === '&' ? '$&' : (plain ?? whole).replace('$', '$$$$'),
    );
    const replace = (text: string): string | undefined => {
      const regex = pattern?.for(text);
      return regex && text.replace(flags.includes('g') ? regex : new RegExp(regex, regex.flags.slice(1)), template);
    };
    if (!flags.includes('p')) return [{ applies, verb: 's', replace }];
    return [{ applies: (text, ...place) => applies(text, ...place) && pattern?.matches(text), verb: 'p', replace }];
  });
}
