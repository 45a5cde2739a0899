import { execFile, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { debug, logged } from '../../storage/debug-log';
import { errorCode } from '../../storage/files';

const GRACE_MS = 2000;
const POLL_MS = 50;

interface Row {
  pid: number;
  parent: number;
  group: number;
}

/** Ends the leader of a process group and its descendants. Agents run their shells in groups of their own. */
export async function endProcessTree(leader: number): Promise<void> {
  if (process.platform === 'win32') {
    await promisify(execFile)('taskkill', wholeTree(leader)).catch(logged("Could not end the agent's processes"));
    return;
  }
  const groups = new Set([leader]);
  const signalAll = async (signal: NodeJS.Signals): Promise<void> => {
    addDescendants(groups, await listProcesses().catch(logged('Could not list processes', [])));
    for (const group of groups) signalGroup(group, signal);
  };
  await signalAll('SIGTERM');
  for (let waited = 0; waited < GRACE_MS && groups.size > 0; waited += POLL_MS) {
    await delay(POLL_MS);
    for (const group of groups) if (!signalGroup(group, 0)) groups.delete(group);
  }
  if (groups.size > 0) await signalAll('SIGKILL');
}

/** For this process's last moment, when nothing can be awaited. */
export function killProcessTree(leader: number): void {
  if (process.platform === 'win32') spawnSync('taskkill', wholeTree(leader), { windowsHide: true });
  else signalGroup(leader, 'SIGKILL');
}

function wholeTree(leader: number): string[] {
  return ['/pid', String(leader), '/t', '/f'];
}

/** Says whether the group still has a member. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch (error) {
    if (errorCode(error) !== 'ESRCH') debug(`Could not signal process group ${group}`, error);
    return false;
  }
}

/** A descendant can join only groups of its own session, and the agent leads a new one, so all of these are its. */
function addDescendants(groups: Set<number>, rows: readonly Row[]): void {
  const groupOf = new Map(rows.map(({ pid, group }) => [pid, group]));
  for (let known = 0; known < groups.size;) {
    known = groups.size;
    for (const { parent, group } of rows) if (group > 1 && groups.has(groupOf.get(parent) ?? 0)) groups.add(group);
  }
}

async function listProcesses(): Promise<Row[]> {
  const lines =
    process.platform === 'linux'
      ? readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? statOf(name) : []))
      : (await promisify(execFile)('ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'pgid='])).stdout.split('\n');
  return lines.map((line) => {
    const [pid = 0, parent = 0, group = 0] = line.trim().split(/\s+/, 3).map(Number);
    return { pid, parent, group };
  });
}

/** As `ps` would print it. A small container may have no `ps`. */
function statOf(pid: string): string[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    return [`${pid} ${stat.slice(stat.lastIndexOf(') ') + ') S '.length)}`];
  } catch {
    // The process has ended since it was listed.
    return [];
  }
}
