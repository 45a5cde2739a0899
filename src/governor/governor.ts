import type { Action, AgentSession, EntryPoint, TaskNews, ToolCall } from '../core/action';
import type { CallOutcome } from '../core/arbiter/session';
import type { Verdict } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import { recentDamage } from '../storage/damage';
import { debug, logged } from '../storage/debug-log';
import type { Home } from '../storage/home';
import type { Reverted, RevertRequest } from '../workspace/revert/revert';
import { addedFoldersOf } from './folders/added-folders';
import { canonicalFolder, NO_EDITOR, placesFor, type EditorState } from './call-context';
import { EditorEvidence } from './editor-evidence';
import { alertsOf, faultAlert, lossAlert, outsideAlert, type Alert } from './notify/alerts';
import { deliveryFaults } from './notify/failure';
import type { CallEnding, JournalNews, Pipeline, Telling } from './pipeline';
import { PolicyStore } from './policy-store';
import type { Asker, Ruling } from './question';
import { Stores } from './stores';
import { PipelinePool } from './workers/pool';

export type { Ruling } from './question';

export interface Channel {
  via: EntryPoint;
  asker: Asker;
  /** The model would not hear why a call was refused, so an alternative is of no use. */
  skipsSteering?: boolean;
  /** Aborts when the agent can wait no longer. */
  signal: AbortSignal;
}

/** What every entry point talks to. It works out each call's context, and sends the call down the `Pipeline`. */
export class Governor {
  readonly stores: Stores;
  readonly evidence: EditorEvidence;
  readonly #policies: PolicyStore;
  #pool: PipelinePool | undefined;
  #pipeline: Pipeline | undefined;

  constructor(
    readonly home: Home,
    readonly editor: EditorState = NO_EDITOR,
    readonly now: () => number = Date.now,
  ) {
    this.stores = new Stores(home, now);
    this.#policies = new PolicyStore(home, (folder) => editor.isTrusted(folder));
    this.evidence = new EditorEvidence({
      stores: this.stores,
      contextAt: (folder) => this.contextAt(folder),
      scan: (context) => this.#run('scanEditorChanges', context),
    });
  }

  /** For a host: calls then run on worker threads, which watch the workspaces. */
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
    const memory = this.stores.sessionOf(who);
    const context = await this.contextAt(cwd, memory.origin, who, await addedFoldersOf(reported, memory, this.home));
    return Object.assign(context, { made: memory.made });
  }

  /** What is broken, in a sentence each. Belay keeps protecting through all of them. */
  faultsIn({ policyFaults, policy }: CallContext): string[] {
    return [
      ...new Set([
        ...policyFaults,
        ...this.stores.faults,
        ...(this.#pool?.faults ?? []),
        ...recentDamage(this.home.folder, this.now()),
        ...deliveryFaults(this.home.folder, policy.notify),
      ]),
    ];
  }

  /** Judges actions as a new session of the agent would meet them. Changes nothing. */
  previewer(agent: string, context: CallContext): (action: Action) => Promise<Verdict> {
    const anonymous = { ...context, who: undefined };
    const decision = this.stores.decisionContextOf(agent, anonymous);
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

  async endTurn(who: AgentSession, tasks?: TaskNews): Promise<JournalNews> {
    return this.#alertTo(await this.#run('endTurn', await this.contextOf(who), tasks));
  }

  /** When a task or a sub-agent has ended, or the agent wakes itself. It begins no turn. */
  async followTasks(who: AgentSession, tasks: TaskNews, telling: Telling = {}): Promise<JournalNews> {
    return this.#alertTo(await this.#run('followTasks', await this.contextOf(who), tasks, telling));
  }

  async endSession(who: AgentSession): Promise<void> {
    await this.#alertTo(await this.#run('endSession', await this.contextOf(who)));
  }

  /** For what is found in the background, when no event of an agent's may follow. */
  async tellLateLosses(context: CallContext): Promise<void> {
    await this.#alertTo(await this.#run('recordLateLosses', context));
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

  /** After a call has run. */
  async finish(call: ToolCall, outcome: CallOutcome, end: CallEnding = {}): Promise<JournalNews> {
    return this.#alertTo(await this.#run('finish', call, await this.contextOf(call), outcome, end));
  }

  /** Every undo, rewind and restore. `root` is that of the workspace. */
  async revert(root: string, request: RevertRequest): Promise<Reverted> {
    return this.#run('revert', await this.#contextOfRoot(root), request);
  }

  /** Nothing unless this session was told of that loss, and nobody has restored it. */
  async undoOwnLoss(who: AgentSession, id: string): Promise<{ text: string; hasFailed: boolean } | undefined> {
    const root = (await this.stores.workspaces()).lossCausedBy(id, who)?.workspace;
    if (root === undefined) return undefined;
    const result = await this.revert(root, { kind: 'undo', id });
    const { revertedLines } = await import('../workspace/revert/revert-text');
    return { text: revertedLines(result, canonicalFolder(who.cwd)).join('\n'), hasFailed: result.failed.length > 0 };
  }

  close(): void {
    this.#pool?.close().catch(logged('The workers did not close'));
    this.stores.close();
  }

  async #alertTo(found: JournalNews): Promise<JournalNews> {
    for (const loss of found.losses) if (!loss.isOwnWork) await this.notify(lossAlert(loss));
    for (const gone of found.goneOutside) await this.notify(outsideAlert(gone));
    for (const notice of found.notices) if (notice.kind === 'fault') await this.notify(faultAlert(notice.text));
    return found;
  }

  /** The workspace that is recorded under this root, even if its repository has gone or it now lies in another. */
  async #contextOfRoot(root: string): Promise<CallContext> {
    const context = await this.contextAt(root);
    if (context.places.workspace.root === root) return context;
    return { ...context, places: { ...context.places, workspace: { root, folders: [root], isRepository: false } } };
  }

  /** Without workers the pipeline is loaded by the first call, so that a start-up does not pay for it. */
  async #run<Name extends keyof Pipeline>(
    method: Name,
    ...args: Parameters<Pipeline[Name]>
  ): Promise<Awaited<ReturnType<Pipeline[Name]>>> {
    type Result = Awaited<ReturnType<Pipeline[Name]>>;
    await this.evidence.settled();
    if (this.#pool) return (await this.#pool.run(method, args)) as Result;
    const { Pipeline } = await import('./pipeline');
    const pipeline = (this.#pipeline ??= new Pipeline(this.stores));
    return (await (pipeline[method] as (...args: unknown[]) => unknown).apply(pipeline, args)) as Result;
  }
}
