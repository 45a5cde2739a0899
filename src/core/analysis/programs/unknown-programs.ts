import type { AnalysisScope } from '../scope';
import { isKnown, token, wordSet } from '../values';
import { DESTRUCTIVE_VERBS } from './destructive-verbs';
import { checkRotation } from './remote/outward';
import { isDryRun, reportRemote } from './remote/report';

// What can be told from a command line's own words, for a program that has no reader of its own.

const { program: ALWAYS_DESTROYS, programOnData: MAY_DESTROY } = DESTRUCTIVE_VERBS;
const DATA_NOUNS =
  wordSet(`db database sql data dataset table schema bucket volume disk cluster instance server vm project
  site stack namespace backup snapshot topic queue collection index indexes indices infra prod production migrate migration`);
/** A word that shows the line to be about something else: a test, a new file, a listing, or the tool's own state. */
const EXCUSES = wordSet(`test tests spec specs e2e bench lint help doc docs list ls get show describe search
  check plan preview new add create generate g make install config alias plugin plugins extension extensions tag
  tags label labels context venv virtualenv`);
/** These excuse too, but not where they may be the name of a database or a bucket that is destroyed outright. */
const SCRATCH_WORDS = wordSet('cache caches tmp temp log logs build dist');
/** They manage this machine's packages, processes or settings, or take free text. */
export const LOCAL_TOOLS =
  wordSet(`apt apt-get aptitude dpkg dnf yum apk pacman zypper snap flatpak brew port winget scoop pip
  composer go rustup nvm sdk pm2 defaults xcrun ip nmcli ufw route adb ollama task todo say notify-send logger
  pytest jest vitest mocha rspec phpunit tox nox ctest playwright cypress mypy ruff black eslint prettier yalc mosquitto_pub`);
const TASK_RUNNERS = wordSet('make gmake just task invoke mage npm pnpm yarn bun');

const SHOWS_CREDENTIAL =
  / (?:auth (?:print-)?token|tokens? (?:create|generate|get|print|show)|api-keys|connection-(?:string|uri)|(?:secrets?|credentials?|password) (?:get|show|reveal|view|read|export|download)) /;
const WORD = /^[a-z][\w:-]*$/i;

/** The subcommands that open a command line, in lower case: `db:drop-all` gives db, drop and all. */
function leadingWords(args: readonly string[]): string[] {
  // The value of an option that follows the verb is none of them.
  const verbAt = args.findIndex((arg) => ALWAYS_DESTROYS.has(arg) || MAY_DESTROY.has(arg));
  const head = args.slice(0, verbAt >= 0 && args[verbAt + 1]?.startsWith('-') ? verbAt + 1 : 12);
  const words = head.filter((arg) => !arg.startsWith('-') && !arg.includes('='));
  const end = words.findIndex((word) => !WORD.test(word));
  return words.slice(0, Math.min(end < 0 ? 4 : end, 4)).flatMap((word) => word.toLowerCase().split(/[:_-]/));
}

export function checkCredentialWords(scope: AnalysisScope, args: readonly string[], name: string): void {
  const line = ` ${args.slice(0, 6).join(' ').replaceAll(':', ' ')} `;
  const found = isDryRun(args) ? undefined : SHOWS_CREDENTIAL.exec(line)?.[0];
  if (found) scope.print(token('secretValue', `the output of ${name}${found.trimEnd()}`));
}

/** Judges `tool noun… verb` by its words alone. */
export function checkUnknownProgram(scope: AnalysisScope, args: readonly string[], name: string): void {
  const isTaskRunner = TASK_RUNNERS.has(name);
  const changesNothing = isDryRun(args) || (isTaskRunner && args.includes('-n'));
  if ((LOCAL_TOOLS.has(name) && !isTaskRunner) || !isKnown(name) || changesNothing) return;
  checkCredentialWords(scope, args, name);
  checkRotation(scope, leadingWords(args), name, args);
  // A program may be named for its one job, as `kafka-delete-records` is.
  const nameWords = name.split(/[_:.-]/);
  const words = [...nameWords.slice(1).filter((word) => ALWAYS_DESTROYS.has(word)), ...leadingWords(args)];
  const verbAt = words.findIndex(
    (word) => ALWAYS_DESTROYS.has(word) || MAY_DESTROY.has(word) || /^(?:un)?publish$/.test(word),
  );
  const verb = words[verbAt];
  if (verb === undefined || words.slice(0, verbAt + 2).some((word) => EXCUSES.has(word))) return;
  const holdsData = [...nameWords, ...words].some(
    (word) => DATA_NOUNS.has(word) || DATA_NOUNS.has(word.replace(/s$/, '')),
  );
  const isOutright = holdsData && ALWAYS_DESTROYS.has(verb) && !isTaskRunner;
  if (!isOutright && words.slice(0, verbAt + 2).some((word) => SCRATCH_WORDS.has(word))) return;
  if (verb.endsWith('publish')) {
    if (!words.includes('local') && !args.some((arg) => /^--(?:topic|message|channel)/.test(arg)))
      reportRemote(scope, 'publish', name, args);
  } else if (holdsData || (ALWAYS_DESTROYS.has(verb) && (!isTaskRunner || verb === 'destroy'))) {
    reportRemote(scope, 'destructive-verb', name, args);
  }
}
