import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { chmodSync, existsSync, rm, watch, type FSWatcher } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { messageOf } from '../core/text';
import { exportWorker, type ExportWorker } from '../export/client';
import { canonicalFolder } from '../governor/call-context';
import type { Governor } from '../governor/governor';
import { waitingAlert } from '../governor/notify/alerts';
import { NOBODY, type Asker } from '../governor/question';
import { ensurePrivateFolder } from '../storage/home';
import { locateWorkspace } from '../workspace/disk/locate';
import { ApprovalQueue } from './approval-queue';
import { askHost } from './client';
import { Phone } from './phone/phone';
import { Presence } from './presence';
import {
  ALIVE_ROUTE,
  BEST_HOST_ROUTE,
  folderIn,
  HEARTBEAT_MS,
  HOOK_ROUTE,
  HOST_DEADLINE_MS,
  HOST_ID_PREFIX,
  readPayload,
} from './protocol';
import {
  answeringHosts,
  hostsFor,
  liveHosts,
  publishCard,
  removeDeadHosts,
  removeHost,
  socketPath,
  stuckMarker,
  type HostCard,
} from './registry';

/** Turns an agent's payload into what its hook must print. */
export type HookHandler = (
  agent: string,
  payload: string,
  context: { governor: Governor; asker: Asker; signal: AbortSignal },
) => Promise<string>;

interface HostEvents {
  /** Verdicts, trust, freezes or the policy may have changed, in this process or another. */
  change: [];
  /** Something failed in the background. If it was a call, its hook judges by itself. */
  trouble: [string];
}

const CHANGE_DEBOUNCE_MS = 200;
const UNSTICK_EVERY_MS = 1000;

/** Serves the governor to hooks, on a socket that only this user can open. */
export class Host extends EventEmitter<HostEvents> {
  readonly approvals: ApprovalQueue;
  /** The desk, unless there is nowhere to show it. */
  readonly asker: Asker;
  readonly phone: Phone;
  readonly presence: Presence;
  readonly #server = createServer({ requestTimeout: 0 }, (request, response) => this.#take(request, response));
  readonly #watchers: FSWatcher[] = [];
  #card: HostCard;
  #exports: ExportWorker | undefined;
  #changeTimer: NodeJS.Timeout | undefined;
  #unstickTimer: NodeJS.Timeout | undefined;
  readonly #calls = new Set<Promise<void>>();
  #lastCallAt = Date.now();

  constructor(
    readonly governor: Governor,
    asksIn: HostCard['asksIn'],
    private readonly handleHook: HookHandler,
  ) {
    super();
    this.phone = new Phone(governor);
    this.presence = new Presence(governor.home.folder);
    this.approvals = new ApprovalQueue(asksIn === 'editor' ? 'editor' : 'terminal', this.presence);
    this.approvals.on('asked', (request) => void governor.notify(waitingAlert(request)));
    this.asker = asksIn === 'none' ? NOBODY : this.approvals;
    this.#card = {
      version: 1,
      id: HOST_ID_PREFIX + randomBytes(4).toString('hex').slice(1),
      pid: process.pid,
      asksIn,
      folders: [],
      startedAt: Date.now(),
    };
  }

  get card(): HostCard {
    return this.#card;
  }

  /** How long it has been without a call. */
  get idleMs(): number {
    return this.#calls.size > 0 ? 0 : Date.now() - this.#lastCallAt;
  }

  async listen(folders: readonly string[], more: Pick<HostCard, 'isBackground'> = {}): Promise<void> {
    this.#card = { ...this.#card, ...more };
    await this.#openSocket();
    this.setFolders(folders);
    // Entries may have been written while no host ran.
    this.#changed();
    const marker = stuckMarker(this.governor.home, this.#card.id);
    this.#unstickTimer ??= setInterval(() => rm(marker, () => undefined), UNSTICK_EVERY_MS).unref();
  }

  /** Hooks prefer the host whose folders, or their repositories' worktrees, hold the agent. */
  setFolders(folders: readonly string[]): void {
    const served = folders.flatMap((folder) => [canonicalFolder(folder), ...locateWorkspace(folder).folders]);
    this.#publish({ folders: [...new Set(served)] });
  }

  /** For a window that nobody can see. Once another host can ask, the waiting calls are cut off, and their hooks turn to it. */
  stepAside(): void {
    if (this.#card.asksIn !== 'none') this.#publish({ asksIn: 'none' });
    if (answeringHosts(this.governor.home).some(({ asksIn }) => asksIn !== 'none')) this.#server.closeAllConnections();
  }

  stepBackIn(): void {
    if (this.#card.asksIn === 'none' && this.#server.listening) this.#publish({ asksIn: 'editor' });
  }

  /** Takes no more calls, and closes once it has answered those that it has. */
  async retire(): Promise<void> {
    removeHost(this.governor.home, this.#card.id);
    await new Promise((resolve) => this.#server.close(resolve));
    await Promise.all(this.#calls);
    await this.close();
  }

  /** Waiting calls are cut off, so that their hooks turn to another host or refuse. */
  async close(): Promise<void> {
    removeHost(this.governor.home, this.#card.id);
    clearTimeout(this.#changeTimer);
    clearInterval(this.#unstickTimer);
    this.#stopWatching();
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    for (const request of this.approvals.waiting) this.approvals.withdraw(request);
    await Promise.all([closed, this.#exports?.close(), this.phone.close()]);
  }

  #publish(changes: Partial<HostCard>): void {
    this.#card = { ...this.#card, ...changes };
    publishCard(this.governor.home, this.#card);
  }

  async #openSocket(): Promise<void> {
    const { home, freezes: holds } = this.governor.stores;
    const watched = [home.folder, home.socketFolder, holds.folder];
    for (const folder of watched) ensurePrivateFolder(folder);
    removeDeadHosts(home);
    this.#stopWatching();
    if (this.#server.listening) this.#server.close();
    const path = socketPath(home, this.#card.id);
    await once(this.#server.listen(path), 'listening');
    if (process.platform !== 'win32') chmodSync(path, 0o600);
    for (const folder of watched) this.#watch(folder);
  }

  /** Resetting BELAY_HOME or cleaning /tmp takes the socket away, and hooks would find nobody to ask. */
  async #reopenIfRemoved(): Promise<void> {
    const { home } = this.governor;
    if (this.#card.isBackground || process.platform === 'win32' || existsSync(socketPath(home, this.#card.id))) return;
    await this.#openSocket();
    publishCard(home, this.#card);
  }

  #take(request: IncomingMessage, response: ServerResponse): void {
    if (request.method === 'GET' && request.url === ALIVE_ROUTE) return void response.writeHead(204).end();
    const call = this.#serve(request, response).finally(() => {
      this.#calls.delete(call);
      this.#lastCallAt = Date.now();
    });
    this.#calls.add(call);
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url = '' } = request;
    const route = [HOOK_ROUTE, BEST_HOST_ROUTE].find((prefix) => url.startsWith(prefix));
    if (method !== 'POST' || route === undefined) {
      response.writeHead(404).end(`The only calls are POST ${HOOK_ROUTE}AGENT and POST ${BEST_HOST_ROUTE}AGENT.\n`);
      return;
    }
    const agent = url.slice(route.length);
    const heartbeat = setInterval(() => response.write(' '), HEARTBEAT_MS);
    const gone = new AbortController();
    const deadline = setTimeout(() => gone.abort(), HOST_DEADLINE_MS);
    response.once('close', () => gone.abort());
    try {
      const payload = await readPayload(request);
      const passedOn = route === BEST_HOST_ROUTE ? await this.#passOn(agent, payload, gone.signal) : undefined;
      if (response.destroyed) return;
      const context = { governor: this.governor, asker: this.phone.alongside(this.asker), signal: gone.signal };
      response.end(passedOn ?? (await this.handleHook(agent, payload, context)));
    } catch (error) {
      // An empty answer would mean "no objection", so a failure must never look complete.
      response.destroy();
      this.emit('trouble', messageOf(error));
    } finally {
      clearInterval(heartbeat);
      clearTimeout(deadline);
      this.#changed();
    }
  }

  /** The reply of a host that is better placed for this call, if there is one and it answers. */
  async #passOn(agent: string, payload: string, signal: AbortSignal): Promise<string | undefined> {
    const { home } = this.governor;
    if (liveHosts(home).every(({ id }) => id === this.#card.id)) return undefined;
    for (const host of hostsFor(home, canonicalFolder(folderIn(payload)))) {
      if (host.id === this.#card.id || signal.aborted) break;
      const reply = await askHost(home, host, agent, payload, signal);
      if (reply !== undefined) return reply;
    }
    return undefined;
  }

  #watch(folder: string): void {
    const report = (error: unknown): void => void this.emit('trouble', `Cannot watch ${folder}: ${messageOf(error)}`);
    try {
      this.#watchers.push(watch(folder, { persistent: false }, () => this.#changed()).on('error', report));
    } catch (error) {
      report(error);
    }
  }

  #stopWatching(): void {
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }

  #changed(): void {
    if (!this.#server.listening) return;
    this.#changeTimer ??= setTimeout(() => {
      this.#changeTimer = undefined;
      this.#catchUp()
        .catch((error: unknown) => this.emit('trouble', messageOf(error)))
        .finally(() => this.emit('change'));
    }, CHANGE_DEBOUNCE_MS);
  }

  async #catchUp(): Promise<void> {
    await this.#reopenIfRemoved();
    for (const request of this.approvals.waiting) {
      if (this.governor.stores.freezes.on(request.call.agent, request.call.session).frozen)
        this.approvals.withdraw(request, { isFrozen: true });
    }
    await this.phone.listen();
    await this.#exportNewEntries();
  }

  async #exportNewEntries(): Promise<void> {
    const { folder } = this.governor.home;
    const { collectors } = (await this.governor.contextAt(folder)).policy;
    if (!this.#server.listening) return;
    if (collectors.length > 0) this.#exports ??= exportWorker(folder);
    await this.#exports?.call('follow', collectors);
  }
}
