import { statSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin, type Places } from '../core/places';
import { tightened, underManagement, userPolicy } from '../core/policy/combine';
import type { Policy } from '../core/policy/policy';
import type { PolicyFile } from '../core/policy/schema';
import type { PolicyOwner } from '../core/rules/rule';
import { messageOf } from '../core/text';
import { debug } from '../storage/debug-log';
import { errorCode, readTextIfPresent, writeAtomically } from '../storage/files';
import { digest, type Home } from '../storage/home';

interface Loaded {
  file: PolicyFile;
  fault?: string;
}

export interface PolicyInForce {
  policy: Policy;
  /** A sentence for each file that is broken. */
  faults: string[];
}

const MAX_POLICY_BYTES = 1024 * 1024;

export function userPolicyFile(belayHome: string): string {
  return join(belayHome, 'policy.json');
}

export function workspacePolicyFile(folder: string): string {
  return join(folder, '.belay', 'policy.json');
}

export function lastGoodCopy(belayHome: string, policyFile: string): string {
  return join(belayHome, 'last-good-policy', `${digest(policyFile)}.json`);
}

/** Reads the policy files whenever they change. While one is broken, its last good version stays in force. */
export class PolicyStore {
  readonly #cache = new Map<string, { stamp: string; loaded: Promise<Loaded> }>();

  constructor(
    private readonly home: Home,
    private readonly isTrusted: (folder: string) => boolean,
  ) {}

  async inForce(places: Places, cwd: string): Promise<PolicyInForce> {
    const { root, folders } = places.workspace;
    const worktree = folders.filter((folder) => isWithin(cwd, folder)).sort((a, b) => b.length - a.length)[0];
    const userFile = userPolicyFile(this.home.folder);
    const workspaceFiles = [...new Set([root, worktree ?? root])]
      .filter((folder) => this.isTrusted(folder))
      .map(workspacePolicyFile)
      .filter((file) => file !== userFile);

    const user = await this.#load(userFile, 'user');
    const others = await Promise.all(workspaceFiles.map((file) => this.#load(file, 'workspace')));
    const managed = await Promise.all(
      this.home.managedPolicies.map(({ file, from }) => this.#load(file, 'managed', from !== 'system')),
    );
    const local = others.reduce((policy, { file }) => tightened(policy, file), userPolicy(user.file, places));
    return {
      policy: managed.reduce((policy, { file }) => underManagement(policy, file), local),
      faults: [user, ...others, ...managed].flatMap(({ fault }) => fault ?? []),
    };
  }

  #load(path: string, owner: PolicyOwner, isExpected = false): Promise<Loaded> {
    const stamp = stampOf(path) ?? (isExpected ? 'missing' : undefined);
    if (stamp === undefined) return Promise.resolve({ file: {} });
    let cached = this.#cache.get(path);
    if (cached?.stamp !== stamp) this.#cache.set(path, (cached = { stamp, loaded: this.#read(path, owner) }));
    return cached.loaded;
  }

  async #read(path: string, owner: PolicyOwner): Promise<Loaded> {
    // Loaded late, so that a hook with no policy file never pays for the schema.
    const { parsePolicyFile } = await import('../core/policy/parse');
    const lastGood = lastGoodCopy(this.home.folder, path);
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) throw new Error('there is no such file');
      if (!stats.isFile() || stats.size > MAX_POLICY_BYTES) throw new Error('a policy must be a file of at most 1 MiB');
      const text = readTextIfPresent(path) ?? '';
      const file = parsePolicyFile(text, owner);
      keepCopy(lastGood, text);
      return { file };
    } catch (error) {
      const fault = `${owner === 'managed' ? 'The managed policy ' : ''}${path}, ${messageOf(error)}.`;
      try {
        const text = readTextIfPresent(lastGood);
        if (text !== undefined)
          return { file: parsePolicyFile(text, owner), fault: `${fault} Its last good version is in force.` };
      } catch (copyError) {
        debug(`${lastGood} is unusable too, so the policy counts as empty`, copyError);
      }
      return { file: {}, fault: `${fault} The file is ignored until it is mended.` };
    }
  }
}

function stampOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats && `${stats.ino} ${stats.size} ${stats.ctimeNs}`;
  } catch (error) {
    return errorCode(error) === 'ENOTDIR' ? undefined : messageOf(error);
  }
}

function keepCopy(file: string, text: string): void {
  try {
    if (readTextIfPresent(file) !== text) writeAtomically(file, text);
  } catch (error) {
    // A state folder that cannot be written must not turn a good policy into a broken one.
    debug('Could not keep a copy of the policy', error);
  }
}
