import { dirname } from 'node:path/posix';
import { describeAction, type ToolCall } from '../../core/action';
import type { Answer } from '../../core/answer';
import type { Verdict } from '../../core/arbiter/verdict';
import type { CallContext } from '../../core/call-context';
import { coveringGrants, narrowestScopes } from '../../core/grants/cover';
import type { Grant } from '../../core/grants/grant';
import type { CallSetting } from '../../core/grants/subjects';
import { isWithin } from '../../core/places';
import { interrupts, type Finding } from '../../core/rules/rule';
import { grantsInForce, grantsMadeAfter, lastDecline, type CallKey } from '../../ledger/grants';
import { locateWorkspace } from '../../workspace/disk/locate';
import { branchAt } from '../call-context';
import type { Examination } from '../examine';
import type { AskingFacts } from '../session-transaction';
import type { Stores } from '../stores';
import { takeRetry } from './retry';

/** What the person's grants have to say about one call that would otherwise ask. */
export class GrantCheck {
  readonly #findings: Finding[];
  readonly #setting: CallSetting;

  /** `passesOtherwise` is whether only its rules hold the call. No grant lifts a cap, probation or a low score. */
  constructor(
    private readonly stores: Stores,
    private readonly call: ToolCall,
    private readonly context: CallContext,
    private readonly examination: Examination,
    private readonly passesOtherwise: boolean,
  ) {
    this.#findings = examination.findings.filter(({ stance }) => interrupts(stance));
    this.#setting = { text: describeAction(call.action), cwd: context.cwd, places: context.places };
  }

  /** What a later answer needs. A target is stored as it is, so no grant is offered that holds one of `secrets`. */
  askingFacts(secrets: readonly string[]): AskingFacts {
    const scopes = this.passesOtherwise ? narrowestScopes(this.#findings, this.context.policy, this.#setting) : [];
    const holdsSecret = scopes.some(({ target }) => secrets.some((secret) => target?.includes(secret)));
    const grantable = !holdsSecret && this.#staysInRepository() ? scopes : [];
    return { actionDigest: this.examination.action, grantable, branch: branchAt(this.context.cwd) };
  }

  /** The yes that the person has given already, if they have. A grant for one retry is used up. */
  takeAnswer(verdict: Verdict, isClickEnough: boolean): Answer | undefined {
    const { stores, call, context, examination } = this;
    const key = { agent: call.agent, actionDigest: examination.action };
    const retried = takeRetry(stores, key, verdict);
    if (retried) return retried;

    const here = this.#grantsHere(key);
    const click = here.find((grant) => grant.kind === 'click' && grant.actionDigest === key.actionDigest);
    if (click && isClickEnough) return { kind: 'remembered', grants: [click.id] };
    if (here.length === 0 || !this.passesOtherwise) return undefined;
    const used = coveringGrants(this.#findings, here, context.policy, this.#setting);
    if (!used?.length || !this.#staysInRepository()) return undefined;
    return { kind: 'remembered', grants: used.map(({ id }) => id) };
  }

  /** Those of this repository and session. Once the person has declined the call, only later ones speak for them. */
  #grantsHere(key: CallKey): Grant[] {
    const { stores, call, context } = this;
    const isHere = ({ workspace, only }: Grant): boolean =>
      workspace === context.places.workspace.root &&
      (!only || (only.agent === call.agent && only.session === call.session));
    const grants = stores.ledger.read(({ database }) => {
      const here = grantsInForce(database, stores.now()).filter(isHere);
      const declined = here.length > 0 ? lastDecline(database, key) : undefined;
      const later = declined === undefined ? undefined : grantsMadeAfter(database, declined);
      return here.filter(({ id }) => later?.includes(id) ?? true);
    });
    return grants ?? [];
  }

  /** A call counts against its session's workspace even when it reaches into another, as `git -C` does. */
  #staysInRepository(): boolean {
    const { cwd, places } = this.context;
    const { root, folders: own } = places.workspace;
    const folders = [
      cwd,
      ...this.#findings.flatMap(({ folder }) => folder ?? []),
      ...this.examination.effects.flatMap((effect) => ('folder' in effect ? effect.folder : [])),
      ...this.examination.destroys
        .filter(({ kind, name }) => kind === 'path' && !own.some((folder) => isWithin(name, folder)))
        .map(({ name }) => dirname(name)),
    ];
    return [...new Set(folders)].every((folder) => {
      if (folder !== cwd && /[$…\uFDD0-\uFDD5]/.test(folder)) return false;
      const found = locateWorkspace(folder);
      return !found.isRepository || found.root === root || own.includes(found.root);
    });
  }
}
