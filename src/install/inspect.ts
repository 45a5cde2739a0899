import { accessSync, constants } from 'node:fs';
import { entrySetupOf, INSTALLABLE_AGENTS, installableAgent, labelOf } from '../agents/registry';
import { SKILL_COMMAND } from '../agents/shared/claude-style';
import type { EditorView, HookReview, ReviewState } from '../agents/shared/hook-setup';
import { LENIENT_READER } from '../agents/shared/settings-reader';
import { messageOf } from '../core/text';
import type { Home } from '../storage/home';
import { hooksFile, launcherFile } from './hook-command';
import { ownEntries, readSettings, requireReadable, unsoundEvents, type OwnEntry } from './settings/entries';
import { installsOf } from './install';
import { isEarlierPlugin, isOwnPlugin, isSamePlugin, wantedPlugin } from './settings/plugin-file';
import { caveatIn, offSwitch } from './settings/switches';

/** One thing that must hold for an agent to be protected. It has failed exactly when it has a remedy. */
export interface Check {
  id:
    | 'installed'
    | 'launcher'
    | 'trusted'
    | 'switched-on'
    | 'refuses'
    | 'version'
    | 'current'
    | 'host'
    | 'profile'
    | 'deny-rules';
  finding: string;
  remedy?: string;
  /** What would make it better, though it holds. */
  advice?: string;
}

export interface Inspection {
  agent: string;
  file: string;
  /** Whether the person has put Belay's hook there, and not had Belay take it out. */
  isWanted: boolean;
  checks: Check[];
}

export function installRemedy(agent: string): string {
  return `Run "Belay: Protect an Agent" or \`belay install ${agent}\`.`;
}

/** For an agent that runs a hook only once it is reviewed. `finding` is what to say if it has been. */
export function reviewCheck(agent: string, { remedies }: HookReview, state: ReviewState, finding: string): Check {
  if (state === 'trusted') return { id: 'trusted', finding };
  const fault =
    state === 'unreviewed' ? 'silently skips the hook until you have reviewed it' : 'has not loaded the hook';
  return { id: 'trusted', finding: `${labelOf(agent)} ${fault}.`, remedy: remedies[state] };
}

export function failures(checks: readonly Check[]): Check[] {
  return checks.filter(({ remedy }) => remedy !== undefined);
}

/** The checks that only read a few files. They start no program. */
export function inspect(agent: string, home: Home, cwd: string, editor?: EditorView): Inspection {
  const file = hooksFile(agent, home);
  let isWanted = false;
  const notInstalled = (finding: string, remedy = installRemedy(agent)): Inspection => ({
    agent,
    file,
    isWanted,
    checks: [{ id: 'installed', finding, remedy }],
  });

  const plugin = wantedPlugin(agent, home);
  let text: string;
  let entries: OwnEntry[];
  try {
    isWanted = file in installsOf(agent, home);
    text = readSettings(file) ?? '';
    entries = plugin === undefined ? ownEntries(text, agent) : [];
    isWanted ||= entries.length > 0 || isOwnPlugin(text);
    if (entries.length > 0) requireReadable(text, agent);
  } catch (error) {
    return notInstalled(
      `${file}, ${messageOf(error)}.`,
      `Mend the file, so that ${labelOf(agent)} can load its hooks.`,
    );
  }
  if (entries.length === 0 && !isOwnPlugin(text))
    return notInstalled(`The hook is ${isWanted ? 'no longer' : 'not'} in ${file}.`);
  const isEarlier = isEarlierPlugin(text, agent, home);
  if (plugin !== undefined && !isEarlier && !isSamePlugin(text, plugin))
    return notInstalled(`${file} is not as this version of Belay writes it.`);
  const unsound = plugin === undefined ? unsoundEvents(entries, agent, home) : [];
  const broken = unsound.filter((event) => entrySetupOf(agent).events.includes(event));
  if (broken.length > 0)
    return notInstalled(`In ${file}, the hook is missing, doubled or altered for ${broken.join(', ')}.`);
  const gain = isEarlier
    ? 'gives it the present plugin, which starts no process while a host runs'
    : unsound.length > 0 && `adds entries for ${unsound.join(', ')}, which Belay now uses too`;
  const skills = unsound.includes(SKILL_COMMAND)
    ? " Until then, a skill's commands are not checked before they run."
    : '';

  const checks: Check[] = [
    {
      id: 'installed',
      finding: `The hook is in ${file}.`,
      ...(gain && { advice: `Installing again ${gain}.${skills} ${installRemedy(agent)}` }),
    },
    launcherCheck(agent, home),
    ...recordedReview(agent, file, entries),
    switchCheck(agent, home, cwd, editor),
  ];
  return { agent, file, isWanted, checks };
}

/** Whether this agent will itself run Belay's hook in `cwd`. */
export function hasLiveEntry(agent: string, home: Home, cwd: string, editor?: EditorView): boolean {
  return INSTALLABLE_AGENTS.includes(agent) && failures(inspect(agent, home, cwd, editor).checks).length === 0;
}

function recordedReview(agent: string, file: string, entries: readonly OwnEntry[]): Check[] {
  const { review } = installableAgent(agent).hooks;
  if (!review) return [];
  const needed = entries.filter(({ event }) => entrySetupOf(agent).events.includes(event));
  const state = review.isOnRecord(file, needed, LENIENT_READER) ? 'trusted' : 'unreviewed';
  const check = reviewCheck(agent, review, state, 'A review of the hook is on record.');
  if (state !== 'trusted' || review.isOnRecord(file, entries, LENIENT_READER)) return [check];
  return [{ ...check, advice: `Some of Belay's entries are new. ${review.remedies.unreviewed}` }];
}

function launcherCheck(agent: string, home: Home): Check {
  const file = launcherFile(home);
  try {
    accessSync(file, constants.X_OK);
    return { id: 'launcher', finding: `The launcher is ${file}.` };
  } catch {
    return { id: 'launcher', finding: `${file} is missing or cannot be run.`, remedy: installRemedy(agent) };
  }
}

function switchCheck(agent: string, home: Home, cwd: string, editor?: EditorView): Check {
  const off = offSwitch(agent, home, cwd, editor);
  if (!off)
    return { id: 'switched-on', finding: `No setting switches it off in ${cwd}.`, advice: caveatIn(agent, home, cwd) };
  if ('finding' in off) return { id: 'switched-on', finding: off.finding, remedy: off.remedy };
  return {
    id: 'switched-on',
    finding: `${off.file} switches the hook off.`,
    remedy: `Remove ${off.setting} from that file, and start ${labelOf(agent)} again.`,
  };
}
