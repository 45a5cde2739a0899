import type { Command, Redirection, WordPart } from 'unbash';
import { expandGlob } from '../files/globbing';
import { escapeGlob, matchesGlob } from '../glob';
import { nameOf, parentOf } from '../paths';
import type { AnalysisScope } from '../scope';
import { isKnown, keepTaintOnly } from '../values';

// An agent's shell is often zsh. These forms parse as bash too, where they mean something that nobody would want.

const REMOVERS = /^(?:rm|mv|trash|shred)$/;

const MODIFIERS: Record<string, (path: string) => string> = {
  h: parentOf,
  t: nameOf,
  r: (path) => path.replace(/\.[^./]*$/, ''),
  a: (path) => path,
  A: (path) => path,
};

/** `>! file` writes the file even under `noclobber`. */
export function withForcedRedirects({ args, redirects }: Command): Pick<Command, 'args' | 'redirects'> {
  let rest = args;
  const forced = redirects.map((redirect): Redirection => {
    if (redirect.type !== 'Redirect' || !redirect.operator.includes('>') || redirect.target?.text !== '!')
      return redirect;
    const target = rest.find(({ pos }) => pos >= redirect.end);
    if (target?.type !== 'Word') return redirect;
    rest = rest.filter((arg) => arg !== target);
    return { ...redirect, target };
  });
  return { args: rest, redirects: forced };
}

/** `$file:h` is the file's folder. Gives the value, and how much of the part that follows was used up. */
export function withModifiers(value: string, next: WordPart | undefined): { value: string; used: number } | undefined {
  const typed = next?.type === 'Literal' ? /^(?::[htraA])+(?=\/|$)/.exec(next.value)?.[0] : undefined;
  if (typed === undefined) return undefined;
  return { value: modified(value, typed), used: typed.length };
}

export function modified(value: string, modifiers: string): string {
  if (!isKnown(value)) return keepTaintOnly(value);
  return modifiers.split(':').reduce((path, letter) => MODIFIERS[letter]?.(path) ?? path, value);
}

/** `=rm` is the program's full path, and `rm ^build` removes everything else, where `extendedglob` is set. */
export function zshWords(scope: AnalysisScope, [typed = '', ...args]: readonly string[]): string[] {
  const name = typed.replace(/^=(?=\w)/, '');
  if (!REMOVERS.test(name)) return [name, ...args];
  const allBut = (arg: string): string[] => {
    const at = arg.lastIndexOf('/') + 1;
    if (arg[at] !== '^' || scope.run.disk.kindOf(scope.resolve(arg))) return [arg];
    return expandGlob(scope, `${escapeGlob(arg.slice(0, at))}*`).filter(
      (path) => !matchesGlob(arg.slice(at + 1), nameOf(path)),
    );
  };
  return [name, ...args.flatMap(allBut)];
}
