import { dirname } from 'node:path/posix';
import { describeAction, type ToolCall } from '../../core/action';
import type { Answer } from '../../core/answer';
import { hasGrown } from '../../core/arbiter/growth';
import type { Verdict } from '../../core/arbiter/verdict';
import type { CallContext } from '../../core/call-context';
import { coveringGrants, narrowestScopes } from '../../core/grants/cover';
import type { CallSetting } from '../../core/grants/subjects';
import { summariseLosses } from '../../core/loss-summary';
import { maskSecrets } from '../../core/mask';
import { isWithin } from '../../core/places';
import { interrupts, type Finding } from '../../core/rules/rule';
import { MAX_LIST, type Entry } from '../../ledger/entries';
import { grantsInForce } from '../../ledger/grants';
import type { LoggedVerdict } from '../../ledger/ledger';
import { locateWorkspace } from '../../workspace/disk/locate';
import { branchAt } from '../call-context';
import type { Examination } from '../examine';
import type { AskingFacts } from '../session-transaction';
import type { Stores } from '../stores';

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
  takeAnswer(verdict: Verdict): Answer | undefined {
    const { stores, call, context, examination } = this;
    const { root } = context.places.workspace;
    const grants = stores.ledger.read(({ database }) => grantsInForce(database, stores.now())) ?? [];
    const retry = grants.find(
      (grant) => grant.kind === 'retry' && grant.agent === call.agent && grant.actionDigest === examination.action,
    );
    if (retry?.kind === 'retry' && this.#useRetry(retry.id, retry.verdictId, verdict))
      return { kind: 'remembered', grants: [retry.id] };

    const here = grants.filter(
      ({ workspace, only }) =>
        workspace === root && (!only || (only.agent === call.agent && only.session === call.session)),
    );
    if (here.length === 0 || !this.passesOtherwise) return undefined;
    const used = coveringGrants(this.#findings, here, context.policy, this.#setting);
    if (!used?.length || !this.#staysInRepository()) return undefined;
    return { kind: 'remembered', grants: used.map(({ id }) => id) };
  }

  /** In one transaction, so that of two retries at once only one runs. */
  #useRetry(grantId: string, verdictId: string, verdict: Verdict): boolean {
    const { entries } = this.stores.ledger.write((ledger): { entries: Entry[] } => {
      const at = this.stores.now();
      const shown = ledger?.verdict(verdictId);
      const stands = ledger && grantsInForce(ledger.database, at).some(({ id }) => id === grantId);
      const isCovered = stands && shown && !isMoreAtStake(shown, verdict);
      return { entries: isCovered ? [{ kind: 'grant-end', at, grantId, cause: 'used' }] : [] };
    });
    return entries.length > 0;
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

function isMoreAtStake(shown: LoggedVerdict, now: Verdict): boolean {
  // The same words can come to mean another branch or database. Files are compared as losses.
  const remoteTargets = ({ findings }: Verdict): string[] =>
    findings
      .flatMap(({ destroys = [], within = [] }) => [...destroys, ...within])
      .flatMap(({ kind, name }) => (kind === 'path' ? [] : maskSecrets(name)));
  const approved = new Set(remoteTargets(shown));
  // The ledger keeps only the first losses of a long list, with a summary of them all.
  const wasCut = shown.losses.length === MAX_LIST;
  return (
    hasGrown(shown, { ...now, losses: wasCut ? now.losses.slice(0, MAX_LIST) : now.losses }) ||
    (wasCut && summariseLosses(now.losses) !== shown.lossSummary) ||
    remoteTargets(now).some((name) => !approved.has(name))
  );
}
