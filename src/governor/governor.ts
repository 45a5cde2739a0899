import type { Action, AgentSession, EntryPoint, ToolCall } from '../core/action';
import type { CallOutcome } from '../core/arbiter/session';
import type { Verdict } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import { recentDamage } from '../storage/damage';
import type { Home } from '../storage/home';
import { canonicalFolder, NO_EDITOR, placesFor, type EditorState } from './call-context';
import type { Pipeline } from './pipeline';
import { PolicyStore } from './policy-store';
import type { Asker, Ruling } from './question';
import { Stores } from './stores';

export type { Ruling } from './question';

export interface Channel {
  via: EntryPoint;
  asker: Asker;
  /** The model would not hear why a call was refused, so an alternative is of no use. */
  isDeaf?: boolean;
  /** Aborts when the agent can wait no longer. */
  signal: AbortSignal;
}

/** What every entry point talks to. It works out each call's context, and sends the call down the `Pipeline`. */
export class Governor extends Stores {
  readonly #policies: PolicyStore;

  constructor(
    home: Home,
    readonly editor: EditorState = NO_EDITOR,
    now: () => number = Date.now,
  ) {
    super(home, now);
    this.#policies = new PolicyStore(home, (folder) => editor.isTrusted(folder));
  }

  /** `origin` is the folder that the session began in. */
  async contextAt(folder: string, origin?: string, who?: AgentSession): Promise<CallContext> {
    const { editor } = this;
    const cwd = canonicalFolder(folder);
    const places = placesFor(this.home, cwd, origin && canonicalFolder(origin), editor.openFolders());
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

  contextOf({ agent, session, cwd }: AgentSession): Promise<CallContext> {
    const who = { agent, session, cwd };
    return this.contextAt(cwd, this.sessionOf(who).origin, who);
  }

  /** What is broken, in a sentence each. Belay keeps protecting through all of them. */
  faultsIn({ policyFaults }: CallContext): string[] {
    return [...policyFaults, ...this.faults, ...recentDamage(this.home.folder, this.now())];
  }

  /** Judges actions as a new session of the agent would meet them. Changes nothing. */
  previewer(agent: string, context: CallContext): (action: Action) => Promise<Verdict> {
    const anonymous = { ...context, who: undefined };
    const decision = this.decisionContextOf(agent, anonymous);
    return async (action) => {
      const call = { agent, session: '', cwd: context.cwd, tool: action.kind, action };
      return (await this.#pipeline()).preview(call, anonymous, decision);
    };
  }

  /** At the start of a session and at each prompt. */
  async beginTurn(who: AgentSession): Promise<CallContext> {
    const context = await this.contextOf(who);
    await (await this.#pipeline()).beginTurn(who, context);
    return context;
  }

  /** Before a call runs. A person is asked again for as long as more comes to be at stake while they decide. */
  async govern(call: ToolCall, { via, asker, signal, isDeaf }: Channel): Promise<Ruling> {
    const pipeline = await this.#pipeline();
    const request = { call, via, isDeaf, context: await this.contextOf(call) };
    let { ruling, held } = await pipeline.judge(request);
    while (held) {
      const answer = held.standingAnswer ?? (await asker.ask(held.question, signal));
      ({ ruling, held } = await pipeline.resume(request, { ruling, held }, answer));
    }
    return ruling;
  }

  /** Records a call that the bridge saw run without asking. Nothing if it had been judged already. */
  async observe(call: ToolCall): Promise<Verdict | undefined> {
    return (await this.#pipeline()).observe({ call, via: 'bridge', context: await this.contextOf(call) });
  }

  /** After a call has run. `failure` is the error's text, which tells one failure from another. */
  async finish(call: ToolCall, outcome: CallOutcome, failure = ''): Promise<void> {
    await (await this.#pipeline()).finish(call, await this.contextOf(call), outcome, failure);
  }

  /** Loaded by the first call, so that a window's start-up does not pay for the code that judges. */
  async #pipeline(): Promise<Pipeline> {
    const { Pipeline } = await import('./pipeline');
    return new Pipeline(this);
  }
}
