import type { CallContext } from '../../core/call-context';
import { isOnServer } from '../../core/databases';
import { HOUR } from '../../core/time';
import { mainFileOf } from '../disk/sqlite-file';
import type { FollowedDatabase, PartChange } from '../log/databases';
import type { WorkspaceState } from '../log/workspace-state';
import { readVersions } from '../objects/contents';
import { maxBytesOf } from '../objects/room';
import type { Difference } from '../scan/comparison';
import type { Saver } from '../scan/saver';
import type { Store } from '../store';
import { readInBackground } from './background';
import { isSettingsFile, MAX_FILE_BYTES } from './find/servers';
import { fileTargets, serverTargets, type Target } from './find/targets';
import { Look, type DatabaseRequest } from './look';
import { judgeLate, logLate } from './unread';

/** The part of a scan that looks at databases. Call `read` and `save` under the workspace's lock. */
export class DatabaseScan {
  #looks: Look[] = [];
  #earlier = new Map<string, FollowedDatabase>();
  readonly #root: string;

  constructor(
    private readonly store: Store,
    private readonly context: CallContext,
    private readonly request: DatabaseRequest,
  ) {
    this.#root = context.places.workspace.root;
  }

  get changes(): PartChange[] {
    return this.#looks.flatMap(({ changes, writers }) => (writers ? [] : changes));
  }

  async read(
    state: WorkspaceState,
    differences: readonly Difference[],
    { isWhole, isBetweenCalls, saver }: { isWhole: boolean; isBetweenCalls: boolean; saver: Saver },
  ): Promise<void> {
    const [{ context, request }, began] = [this, performance.now()];
    const earlier = (this.#earlier = this.store.log.databases.of(this.#root));
    const kept = [...earlier].filter(([, { isFromCall, fault }]) => isFromCall && !(fault && request.beginsTurn));
    const fromCalls = [...kept.map(([id]) => id), ...(request.databases ?? [])];
    const known = request.beginsTurn
      ? Array.from(state.files(), ([path, { version }]) => [path, version] as const)
      : [];
    const servers = await serverTargets(context, state, earlier, {
      changed: differences.map(({ path }) => path),
      former: isBetweenCalls ? undefined : await this.#formerSettings(differences),
      isWhole,
      fromCalls,
    });
    const files = fileTargets(context, earlier, [
      ...differences.map(({ path, after }) => [path, after] as const),
      ...known,
    ]);
    const room = maxBytesOf(context.policy.snapshots);
    const look = (target: Target, left: number): Promise<Look> => {
      const own = differences.filter(({ path }) => mainFileOf(path) === target.id);
      const isNew = own.some(({ path, isFirstSight, before }) => path === target.id && !isFirstSight && !before);
      const savingMs = own.reduce((sum, each) => sum + saver.timeSpentOn(each), 0);
      const facts = { ...request, isNew, isBetweenCalls, room: left, savingMs, spentMs: performance.now() - began };
      const followed = { ...earlier.get(target.id), isFromCall: target.isFromCall };
      return new Look(this.store, context, target, followed, facts).run();
    };
    this.#looks = await Promise.all(servers.map((target) => look(target, room - state.savedBytes)));
    // SQLite holds up this thread, and a server would then seem not to answer.
    for (const target of files) this.#looks.push(await look(target, room));
  }

  /** Call in the scan's transaction, once its changes are in the log. */
  save(): void {
    const { log, objects } = this.store;
    for (const { target, followed, parts, copy, changes, writers } of this.#looks) {
      if (writers) logLate(log, this.#root, changes, writers);
      if (copy && !objects.keep(copy)) Object.assign(followed, { copy: undefined, mark: undefined });
      if (parts) followed.since ??= log.changes.latestNumber;
      if (parts ?? JSON.stringify(followed) !== JSON.stringify(this.#earlier.get(target.id)))
        log.databases.put(this.#root, target.id, followed, parts);
    }
    for (const [id, { unread, fault }] of this.#earlier) {
      // The background still has the address of a server that no settings name any more.
      const isBeingRead = isOnServer(id) && unread && !fault && Date.now() - unread.at < HOUR;
      if (!isBeingRead && !this.#looks.some(({ target }) => target.id === id)) log.databases.forget(this.#root, id);
    }
  }

  /** Tells earlier calls what was found only now, and starts what no call waits for. */
  async finish(): Promise<void> {
    const { store, context } = this;
    for (const { target, writers, goesOn } of this.#looks) {
      if (goesOn) readInBackground({ store: store.folder, context, target });
      await judgeLate(store, context, writers);
    }
  }

  async #formerSettings(differences: readonly Difference[]): Promise<Map<string, string>> {
    const changed = differences.flatMap(({ path, before }) => (before && isSettingsFile(path) ? { path, before } : []));
    const contents = await readVersions(
      this.store.objects,
      changed.map(({ before }) => before),
      MAX_FILE_BYTES,
    );
    return new Map(changed.map(({ path, before }) => [path, contents.get(before)?.toString() ?? '']));
  }
}
