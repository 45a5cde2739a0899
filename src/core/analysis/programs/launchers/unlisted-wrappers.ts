// A program that has no reader may be a wrapper, as in `rtk git reset --hard` or `retry 3 git push -f`.
import { nameOf } from '../../paths';
import type { AnalysisScope } from '../../scope';
import { wordSet } from '../../values';
import { categoryOf } from '../categories';
import { LOCAL_TOOLS } from '../unknown-programs';
import { runWithVariables } from './wrappers';

/** How far into the arguments a wrapped command may start. */
const MAX_START = 24;
const MAX_OWN_WORDS = 2;
/** They explain, record or pass on the words that they are given. */
const ONLY_MENTIONS =
  /^(?:whatis|apropos|info|cheat|cht\.sh|navi|eg|howdoi|how2|tealdeer|tlrc|history|fc|print|cowsay|figlet|toilet|banner|lolcat|espeak|wall|write|jrnl|nb|llm|sgpt|aichat|mods|ask|whence|where|compgen|complete)$|(?:check|lint)$|(?:^|[._-])(?:help|explain\w*|docs?|check\w*|lint\w*|test\w*|guard|echo|log|notes?|search)(?:$|[._-])/;
const TALKS_ABOUT = wordSet(`help explain describe why check lint search find query show suggest ask chat say echo print
  note log add create new comment allow deny block classify analyze analyse parse rewrite install uninstall
  completion completions init alias history remember`);
/** Of the programs that read or write files, those whose names are seldom another tool's subcommand. */
const LOCAL_COMMANDS = wordSet('git rm unlink shred dd truncate find rsync xargs mv chmod chown cat');
/** Words that are as often a subcommand or a name as a program, so they count only straight after the wrapper. */
const AMBIGUOUS = wordSet(`console format migrate mail pass http https copilot platform render security at batch script
  screen reg halt shutdown reboot np kill code cursor cmd parallel make task just go k mc wipe and or not begin repeat`);
const TAKES_CODE = /^(?:-c|-s|--shell|--command|--cmd|--exec|--run|run|exec)$/;

/** Runs the command that the arguments hold, if any. `all` means that no word was left for the program itself. */
export function runWrapped(
  scope: AnalysisScope,
  args: readonly string[],
  name: string,
  hasReader: (word: string) => boolean,
): 'all' | 'some' | 'nothing' {
  if (ONLY_MENTIONS.test(name) || (LOCAL_TOOLS.has(name) && args[0] !== 'exec')) return 'nothing';
  const isCommand = ([typed = '', ...rest]: readonly string[], isFirst: boolean): boolean => {
    const word = nameOf(typed);
    if (rest.length === 0 || (typed !== word && !/\bs?bin\//.test(typed)) || !hasReader(word)) return false;
    if (/^(?:ba|z|da)?sh$/.test(word)) return rest.some((arg) => /^-\w*c$/.test(arg));
    if (word === 'env') return rest[0]?.includes('=') === true;
    if (['ReadOnly', 'FileWrite'].includes(categoryOf(word))) return LOCAL_COMMANDS.has(word);
    return isFirst || !AMBIGUOUS.has(word);
  };
  let ownWords = 0;
  for (const [at, arg] of args.slice(0, MAX_START).entries()) {
    const before = args[at - 1] ?? '';
    if (TAKES_CODE.test(before) && arg.includes(' ') && isCommand(arg.split(' '), false)) {
      scope.runCode('bash', arg);
      return 'some';
    }
    if (isCommand(args.slice(at), at === 0)) {
      runWithVariables(scope, [...args.slice(0, at).filter((word) => /^\w+=/.test(word)), ...args.slice(at)]);
      // `acme rm prod-db` may as well be the tool's own verb.
      return at === 0 && categoryOf(arg) !== 'FileWrite' ? 'all' : 'some';
    }
    if (TALKS_ABOUT.has(arg.replace(/^--/, ''))) break;
    if (/^[a-z][^=]*$/i.test(arg) && !before.startsWith('-') && ++ownWords > MAX_OWN_WORDS) break;
  }
  return 'nothing';
}
