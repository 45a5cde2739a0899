import { dirname } from 'node:path';
import type { Action, AgentSession, EntryPoint, ToolCall } from '../core/action';
import type { CallOutcome } from '../core/arbiter/session';
import type { Verdict } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import type { Notice } from '../core/loss';
import { recentDamage } from '../storage/damage';
import { debug, logged } from '../storage/debug-log';
import type { Home } from '../storage/home';
import type { Restoration, RestoreOptions } from '../workspace/undo/restore';
import type { RewindRequest, Rewound } from '../workspace/undo/rewind';
import { addedFoldersOf } from './folders/added-folders';
import { canonicalFolder, NO_EDITOR, placesFor, type EditorState } from './call-context';
import { alertsOf, lossAlert, type Alert } from './notify/alerts';
import { deliveryFaults } from './notify/failure';
import type { JournalNews, Pipeline } from './pipeline';
import { PolicyStore } from './policy-store';
import type { Asker, Ruling } from './question';
import { Stores } from './stores';
import { PipelinePool } from './workers/pool';

export type { Ruling } from './question';

/** Long enough that a call which follows at once makes the scan needless. */
const CATCH_UP_AFTER_MS = 50;

export interface Channel {
  via: EntryPoint;
  asker: Asker;
  /** The model would not hear why a call was refused, so an alternative is of no use. */
  skipsSteering?: boolean;
  /** Aborts when the agent can wait no longer. */
  signal: AbortSignal;
}

/** What every entry point talks to. It works out each call's context, and sends the call down the `Pipeline`. */
export class Governor extends Stores {
  readonly #policies: PolicyStore;
  readonly #catchUps = new Map<string, NodeJS.Timeout>();
  #pool: PipelinePool | undefined;

  constructor(
    home: Home,
    readonly editor: EditorState = NO_EDITOR,
    now: () => number = Date.now,
  ) {
    super(home, now);
    this.#policies = new PolicyStore(home, (folder) => editor.isTrusted(folder));
  }

  /** For a host: calls then run on worker threads, and a long scan follows its call's reply. */
  useWorkers(workerFile: string): void {
    this.#pool ??= new PipelinePool(workerFile, this.home);
  }

  /** `origin` is the folder that the session began in. */
  async contextAt(
    folder: string,
    origin?: string,
    who?: AgentSession,
    added: readonly string[] = [],
  ): Promise<CallContext> {
    const { editor } = this;
    const cwd = canonicalFolder(folder);
    const places = placesFor(this.home, cwd, origin && canonicalFolder(origin), editor.openFolders(), added);
    const { policy, faults } = await this.#policies.inForce(places, cwd);
    return {
      cwd,
      places,
      policy,
      policyFaults: faults,
      who,
      get unsaved() {
        return editor.unsavedBuffers();
      },
    };
  }

  async contextOf(reported: AgentSession): Promise<CallContext> {
    const { agent, session, cwd } = reported;
    const who = { agent, session, cwd };
    const memory = this.sessionOf(who);
    const context = await this.contextAt(cwd, memory.origin, who, await addedFoldersOf(reported, memory, this.home));
    return Object.assign(context, { made: memory.made });
  }

  /** What is broken, in a sentence each. Belay keeps protecting through all of them. */
  faultsIn({ policyFaults, policy }: CallContext): string[] {
    return [
      ...new Set([
        ...policyFaults,
        ...this.faults,
        ...(this.#pool?.faults ?? []),
        ...recentDamage(this.home.folder, this.now()),
        ...deliveryFaults(this.home.folder, policy.notify),
      ]),
    ];
  }

  /** Judges actions as a new session of the agent would meet them. Changes nothing. */
  previewer(agent: string, context: CallContext): (action: Action) => Promise<Verdict> {
    const anonymous = { ...context, who: undefined };
    const decision = this.decisionContextOf(agent, anonymous);
    return async (action) => {
      const call = { agent, session: '', cwd: context.cwd, tool: action.kind, action };
      return this.#run('preview', call, anonymous, decision);
    };
  }

  /** At the start of a session, and with its `prompt` at the start of each turn. */
  async beginTurn(who: AgentSession, turn?: { prompt?: string }): Promise<JournalNews & { context: CallContext }> {
    const context = await this.contextOf(who);
    return { ...(await this.#alertTo(await this.#run('beginTurn', who, context, turn))), context };
  }

  async endTurn(who: AgentSession): Promise<JournalNews> {
    return this.#alertTo(await this.#run('endTurn', who, await this.contextOf(who)));
  }

  async endSession(who: AgentSession): Promise<void> {
    await this.#run('endSession', await this.contextOf(who));
  }

  /** What the session has yet to be told. Each notice is given once, so take them only to pass them on. */
  async takeNotices(who: AgentSession): Promise<Notice[]> {
    return this.#run('takeNotices', await this.contextOf(who));
  }

  /** Before a call runs. A person is asked again for as long as more comes to be at stake while they decide. */
  async govern(call: ToolCall, { via, asker, signal, skipsSteering }: Channel): Promise<Ruling> {
    const request = { call, via, skipsSteering, context: await this.contextOf(call) };
    let { ruling, held } = await this.#run('judge', request);
    while (held) {
      const answer = held.earlierAnswer ?? (await asker.ask(held.question, signal));
      ({ ruling, held } = await this.#run('resume', request, { ruling, held }, answer));
    }
    for (const alert of alertsOf(call, request.context.places.workspace.root, ruling)) await this.notify(alert);
    return ruling;
  }

  /** Tells a person who may be elsewhere. It settles once the alert is on its way, and never fails. */
  async notify(alert: Alert, { isForDesktop = !this.editor.isInFront?.() } = {}): Promise<void> {
    try {
      const { notify } = (await this.contextAt(this.home.folder)).policy;
      const { deliver } = await import('./notify/delivery');
      deliver(this.home, isForDesktop ? notify : { ...notify, desktop: false }, alert, this.now());
    } catch (error) {
      debug('A notification could not be sent', error);
    }
  }

  /** Records a call that the bridge saw run without asking. Nothing if it had been judged already. */
  async observe(call: ToolCall): Promise<Verdict | undefined> {
    return this.#run('observe', { call, via: 'bridge', context: await this.contextOf(call) });
  }

  /** After a call has run. `failure` is the error's text, which tells one failure from another. */
  async finish(call: ToolCall, outcome: CallOutcome, failure = ''): Promise<JournalNews> {
    const context = await this.contextOf(call);
    const news = await this.#run('finish', call, context, {
      outcome,
      failure,
      canDefer: this.#pool !== undefined,
    });
    if (news.isBehind) this.#catchUpSoon(context);
    return this.#alertTo(news);
  }

  /** A save in the editor is the person's, also while an agent's call is running. */
  async editorSaved(path: string): Promise<void> {
    if (await this.#run('editorSaved', path)) await this.#run('scanSaves', await this.contextAt(dirname(path)));
  }

  /** Restores a snapshot, or takes back one call. */
  async undo(id: string, options: RestoreOptions = {}): Promise<Restoration> {
    const { workspace } = (await this.workspaces()).getSnapshot(id);
    return this.#run('restore', id, await this.#contextOfRoot(workspace), options);
  }

  /** `folder` is any folder of the workspace. */
  async rewind(folder: string, request: RewindRequest): Promise<Rewound> {
    const { from } = request;
    // A call that only read, or was refused, is in the ledger alone.
    const verdict = typeof from === 'string' ? this.ledger.read((ledger) => ledger.verdict(from)) : undefined;
    const start = verdict
      ? { agent: verdict.agent, session: verdict.session, at: Date.parse(verdict.timestamp) }
      : from;
    const root = (await this.workspaces()).workspaceAt(folder, this.editor.openFolders());
    return this.#run('rewind', await this.#contextOfRoot(root), { ...request, from: start });
  }

  override close(): void {
    for (const timer of this.#catchUps.values()) clearTimeout(timer);
    this.#pool?.close().catch(logged('The workers did not close'));
    super.close();
  }

  async #alertTo(found: JournalNews): Promise<JournalNews> {
    for (const loss of found.losses) if (!loss.isOwnWork) await this.notify(lossAlert(loss));
    return found;
  }

  /** The workspace that is recorded under this root, even if its repository has gone or it now lies in another. */
  async #contextOfRoot(root: string): Promise<CallContext> {
    const context = await this.contextAt(root);
    if (context.places.workspace.root === root) return context;
    return { ...context, places: { ...context.places, workspace: { root, folders: [root], isRepository: false } } };
  }

  #catchUpSoon(context: CallContext): void {
    const { root } = context.places.workspace;
    if (this.#catchUps.has(root)) return;
    const catchUp = (): void => {
      void this.#run('catchUp', context)
        .catch(logged('A scan failed'))
        .finally(() => this.#catchUps.delete(root));
    };
    this.#catchUps.set(root, setTimeout(catchUp, CATCH_UP_AFTER_MS).unref());
  }

  /** Without workers the pipeline is loaded by the first call, so that a start-up does not pay for it. */
  async #run<Name extends keyof Pipeline>(
    method: Name,
    ...args: Parameters<Pipeline[Name]>
  ): Promise<Awaited<ReturnType<Pipeline[Name]>>> {
    type Result = Awaited<ReturnType<Pipeline[Name]>>;
    if (this.#pool) return (await this.#pool.run(method, args)) as Result;
    const pipeline = new (await import('./pipeline')).Pipeline(this);
    return (await (pipeline[method] as (...args: unknown[]) => unknown).apply(pipeline, args)) as Result;
  }
}
