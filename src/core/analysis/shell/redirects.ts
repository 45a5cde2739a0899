import type { HereDoc, Redirection } from 'unbash';
import { readFile } from '../files/reading';
import { edit, overwrite } from '../files/writing';
import { type Frame, scopeFor, type State } from './state';
import { expandParts, expandText, expandWord } from './words';

/** Does `work` with its input and output where the redirections put them. */
export function withRedirects<Result>(
  frame: Frame,
  state: State,
  redirects: readonly Redirection[],
  work: (frame: Frame) => Result,
): Result {
  if (redirects.length === 0) return work(frame);
  const here = scopeFor(frame.scope, state);
  let { input, output } = frame.scope;
  const writes: { file: string; appends: boolean; text: string[] }[] = [];
  for (const redirect of redirects) {
    if (redirect.type === 'HereDoc') input = hereDocText(frame, state, redirect);
    else if (!redirect.target) continue;
    else if (redirect.type === 'HereString') input = `${expandText(frame, state, redirect.target)}\n`;
    else {
      const { operator, descriptor, target } = redirect;
      const [file = ''] = expandWord(frame, state, target);
      const isOutput = !descriptor || (descriptor.type === 'FileDescriptor' && descriptor.value === 1);
      if (operator.endsWith('&') && /^(?:\d+-?|-)$/.test(file)) {
        if (operator === '>&' && isOutput && file === '2') output = undefined;
      } else if (operator.startsWith('<')) {
        input = readFile(here, file, true);
      } else {
        const text: string[] = [];
        if (isOutput) output = text;
        // zsh's `>!file`.
        writes.push({
          file: target.text.startsWith('!') ? file.slice(1) || file : file,
          appends: operator.endsWith('>>'),
          text,
        });
      }
    }
  }
  try {
    return work({ ...frame, scope: frame.scope.with({ input, output }) });
  } finally {
    for (const { file, appends, text } of writes) (appends ? edit : overwrite)(here, file, text.join(''));
  }
}

function hereDocText(frame: Frame, state: State, { body, delimiter, operator }: HereDoc): string {
  const plain = (): string => (delimiter?.quoted ? body.text : body.text.replace(/\\\n|\\([$`\\])/g, '$1'));
  const text = body.parts ? expandParts(frame, state, body.parts) : plain();
  return operator === '<<-' ? text.replace(/^\t+/gm, '') : text;
}
