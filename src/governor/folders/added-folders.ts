import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findAgent } from '../../agents/registry';
import { strings, valueAt } from '../../agents/shared/fields';
import type { AgentSession } from '../../core/action';
import { expandHome } from '../../core/analysis/paths';
import type { SessionMemory } from '../../core/arbiter/session';
import { debug } from '../../storage/debug-log';
import type { Home } from '../../storage/home';
import { installedPlaces } from '../../storage/installs';

const TRANSCRIPT_START_BYTES = 128 * 1024;

/** The folders that an agent was given besides its own: in this event, earlier in the session, or in its settings. */
export async function addedFoldersOf(who: AgentSession, memory: SessionMemory, home: Home): Promise<string[]> {
  const origin = memory.origin ?? who.cwd;
  return strings(who.addedFolders, memory.addedFolders, await inOwnFiles(who, origin, home))
    .filter((folder) => folder !== '')
    .map((folder) => resolve(origin, expandHome(folder, home.userHome)));
}

async function inOwnFiles(who: AgentSession, project: string, home: Home): Promise<string[]> {
  const agent = findAgent(who.agent);
  if (!agent?.addedFolders) return [];
  const { userFile, projectFiles, key, inTranscript } = agent.addedFolders;
  // From what was installed, since a host need not have the variable that moved the agent's folder.
  const installed = installedPlaces(home.folder).find((place) => place.agent === agent.name)?.folder;
  const files = [
    join(installed ?? agent.folder(home.userHome, {}), userFile),
    ...projectFiles.map((file) => join(project, file)),
  ];
  const { LENIENT_READER } = await import('../../agents/shared/settings-reader');
  return strings(
    ...files.map((file) => valueAt(LENIENT_READER.json(file), ...key)),
    inTranscript && who.transcript ? listIn(who.transcript, inTranscript) : [],
  );
}

function listIn(transcript: string, pattern: RegExp): unknown {
  let descriptor: number | undefined;
  try {
    if (!statSync(transcript, { throwIfNoEntry: false })?.isFile()) return [];
    descriptor = openSync(transcript, 'r');
    const start = Buffer.allocUnsafe(TRANSCRIPT_START_BYTES);
    return JSON.parse(pattern.exec(start.toString('utf8', 0, readSync(descriptor, start)))?.[1] ?? '[]');
  } catch (error) {
    debug(`Could not read the added folders in ${transcript}`, error);
    return [];
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
