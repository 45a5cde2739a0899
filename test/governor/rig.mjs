import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Governor } from '../../src/governor/governor';
import { PendingGrant } from '../../src/governor/grants/pending-grant';
import { statusAt } from '../../src/governor/status';
import { findHome } from '../../src/storage/home';
import { makeSandbox } from '../support/sandbox.mjs';

export const shell = (command) => ({ kind: 'shell', command, shell: 'bash' });
export const APPROVE = { kind: 'approved', by: 'editor' };
export const DECLINE = { kind: 'declined', by: 'editor' };

/** A repository in which the person has uncommitted work in notes.md. Removed when the test ends. */
export function dirtySandbox() {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  sandbox.commit({ 'notes.md': 'one\n', 'src/app.js': 'app\n' });
  sandbox.write({ 'notes.md': 'one\ntwo\n' });
  return sandbox;
}

/** Makes grants as the person would, by typing their code. */
export function grant(rig, ...terms) {
  const pending = new PendingGrant(
    rig.governor.stores,
    terms.map((each) => ({ kind: 'rule', target: null, workspace: rig.sandbox.workspace, lasts: null, ...each })),
  );
  pending.typeCode(pending.code);
}

/** A real governor and ledger on a clock that the test moves. Commands are judged and never run. */
export function makeRig(policy) {
  const sandbox = dirtySandbox();
  const setPolicy = (value) => sandbox.write({ [join(sandbox.belayHome, 'policy.json')]: JSON.stringify(value) });
  if (policy) setPolicy(policy);
  let offset = 0;
  const open = () => new Governor(findHome(sandbox.env), undefined, () => Date.now() + offset);

  const rig = {
    sandbox,
    setPolicy,
    governor: open(),
    questions: [],
    advance: (ms) => (offset += ms),
    restart() {
      rig.governor.close();
      rig.governor = open();
    },

    /** `answer` is the person's, or a function that gives it. With an `outcome` of null, the call goes on running. */
    async attempt(action, { answer = { kind: 'nobody' }, outcome = 'success', failure, via = 'hook', ...who } = {}) {
      const taken = typeof action === 'string' ? shell(action) : action;
      const call = {
        agent: 'claude',
        session: 'one',
        cwd: sandbox.workspace,
        tool: taken.kind,
        action: taken,
        callId: randomUUID(),
        ...who,
      };
      const ask = async (question) => {
        rig.questions.push(question);
        return typeof answer === 'function' ? answer(question) : answer;
      };
      const ruling = await rig.governor.govern(call, {
        via,
        asker: { ask },
        signal: new AbortController().signal,
      });
      if (ruling.proceeds && outcome) await rig.governor.finish(call, outcome, { failure });
      return { ...ruling, decision: ruling.verdict.decision, decidedBy: ruling.verdict.decidedBy };
    },

    /** Spaced out, so that the throttle has no part in it. */
    async repeat(times, action, options) {
      for (let done = 0; done < times; done++) {
        rig.advance(2100);
        await rig.attempt(action, options);
      }
    },

    async status(agent = 'claude', folder = sandbox.workspace) {
      return (await statusAt(rig.governor, folder)).agents.find((status) => status.agent === agent);
    },
    trust: async (category, ...where) => (await rig.status(...where)).categories[category].trust,
    log: () => rig.governor.stores.ledger.read((ledger) => [...ledger.latest(1000)]),
  };
  onTestFinished(() => rig.governor.close());
  return rig;
}
