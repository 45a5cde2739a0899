import { readFile } from './files/reading';
import { applyCustomPatterns } from './patterns/apply';
import { LimitReached, type Language } from './run';
import type { AnalysisScope } from './scope';
import { holds, UNKNOWN } from './values';

const MAX_SCRIPT_DEPTH = 24;

const BY_SHEBANG: [RegExp, Language][] = [
  [/python|\buv\b/, 'python'],
  [/node|deno|bun|tsx/, 'javascript'],
  [/ruby/, 'ruby'],
  [/perl/, 'perl'],
  [/php/, 'php'],
  [/pwsh/, 'powershell'],
  [/\b(?:ba|z|da|k|a)?sh\b/, 'bash'],
];

/** Follows a script file. Unless the action wrote the file itself, one that is too hard to follow is let be. */
export function withinScript(scope: AnalysisScope, file: string, follow: (scope: AnalysisScope) => void): void {
  if (scope.run.disk.planned(scope.resolve(file))?.kind === 'file') return follow(scope);
  if (scope.run.isOverHalfBudget || scope.depth > MAX_SCRIPT_DEPTH) return;
  try {
    follow(scope.with({ inScript: true }));
  } catch (error) {
    if (!(error instanceof LimitReached)) throw error;
    scope.run.addFault(`The script ${file} was not followed to its end`, error);
  }
}

/** Without a language, the file's name and first line decide it. */
export function runScriptFile(scope: AnalysisScope, file: string, args: readonly string[], language?: Language): void {
  scope.note('ProcessExec');
  applyCustomPatterns(scope, file, args);
  if (/(?:^|\/)(?:node_modules|site-packages|\.?venv)\//.test(file)) return;
  const text = readFile(scope, file, true);
  const found = language ?? languageOf(file, text);
  if (text === UNKNOWN || found === undefined) return;
  withinScript(scope, file, (inner) => runText(inner, found, text, [file, ...args]));
}

/** Runs code that may have come from the network. */
export function runText(scope: AnalysisScope, language: Language, text: string, args: readonly string[]): void {
  if (language !== 'bash' && holds(text.trimStart().charAt(0), 'download')) runDownload(scope, text);
  else scope.runCode(language, text, args);
}

export function runDownload(scope: AnalysisScope, text: string): void {
  if (!scope.inScript) scope.match('downloaded-code', { detail: `runs ${text.trim()}` });
}

export function languageOf(file: string, text: string): Language | undefined {
  if (/\.ps1$/i.test(file)) return 'powershell';
  if (/\.(?:bat|cmd)$/i.test(file)) return 'cmd';
  if (!text.startsWith('#!')) return text.includes('\0') ? undefined : 'bash';
  const [shebang = ''] = text.slice(0, 200).split('\n');
  return BY_SHEBANG.find(([pattern]) => pattern.test(shebang))?.[1];
}
