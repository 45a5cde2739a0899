import { escapeGlob } from '../../core/analysis/glob';
import type { Pattern } from '../../core/rules/pattern';
import type { SettingsReader } from '../shared/settings-reader';

export type Shape = Omit<Pattern, 'id' | 'origin'>;
/** What a rule applies to, or why Belay cannot tell, as the end of a sentence. */
export type Meaning = Shape[] | string;

/** One deny rule in an agent's settings. */
export interface DenyRule {
  file: string;
  /** As the person would find it there. */
  text: string;
  meaning: Meaning;
}

export interface SettingsFolders {
  home: string;
  /** The agent's folder of user settings. */
  user: string;
  /** Each folder that may be the project. */
  projects: readonly string[];
}

export type DenyRuleReader = (folders: SettingsFolders, read: SettingsReader) => DenyRule[];

const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;

/** For the text of one command, in which `*` stands for any text. */
export function commandMeaning(command: string, isPrefix: boolean, home: string): Meaning {
  if (/[|;&<>`]|\$\(|^\s*\w+=/.test(command.replace(/"[^"]*"|'[^']*'/g, '')))
    return 'Belay matches one program and its arguments, and this holds more of the shell';
  const [program, ...rest] = (command.match(WORD) ?? []).map((word) =>
    word
      .replace(/^(?:~|"?\$HOME\b|"?\$\{HOME\})(?=["/*]|$)/, () => home)
      .replace(/["']/g, '')
      .split('*')
      .map(literal)
      .join('*'),
  );
  if (program === undefined) return 'it names no command';
  const gap = rest.includes('*') ? rest.indexOf('*') : rest.length;
  const isOpen = isPrefix || gap < rest.length || command.endsWith('*');
  const args = rest.slice(gap).filter((word) => word !== '*');
  const shape: Shape = { program, words: rest.slice(0, gap), position: isOpen ? 'start' : 'whole', args };
  // `*.env*` is about an argument as much as a program.
  return /^\*./.test(program) ? [shape, { program: '*', args: [program, ...args], words: shape.words }] : [shape];
}

/** A glob for just this word. A pattern would take a space for the end of a word. */
export function literal(word: string): string {
  return escapeGlob(word).replaceAll(' ', '?');
}
