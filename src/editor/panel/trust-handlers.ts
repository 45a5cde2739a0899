import * as z from 'zod';
import { REMEMBERED_FOR, unexpired } from '../../core/arbiter/declines';
import { effectiveTrust, STARTING_TRUST } from '../../core/arbiter/trust';
import { decideOrdinary, type DecisionContext } from '../../core/arbiter/verdict';
import { CATEGORIES, type Category } from '../../core/category';
import { checkAgentName } from '../../governor/freeze-store';
import { contactsOf, DEMO_AGENT, freeze, probationsOf, unfreeze } from '../../governor/status';
import {
  AGENT_SUMMARIES,
  FREEZE,
  RESTORE,
  TRUST,
  type AgentSummary,
  type Subject,
  type TrustChart,
  type TrustReport,
} from '../../panel/endpoints';
import { pickCap } from '../commands/agents';
import type { Context } from '../context';
import { action, query } from './handler';
import { NAME, PATH, PERIOD, readerOf, startOf } from './ledger-access';
import { categoryTrustOf } from './category-trust';

type Known = Subject & { at: number | null };

const BY_AGENT = z.strictObject({ agent: NAME });
/** The share of the chart that shows where trust began. */
const LEAD_IN = 0.05;
const SHORTEST_CHART_MS = 10_000;

export const TRUST_HANDLERS = [
  query(AGENT_SUMMARIES, z.null(), async (_, { context }) => {
    const subjects = await subjectsOf(context);
    const firsts = subjects.filter((subject) => subjects.find(({ agent }) => agent === subject.agent) === subject);
    return Promise.all(
      firsts.map(async (subject) => summaryOf(context, subject, await decisionContextOf(context, subject))),
    );
  }),

  query(
    TRUST,
    z.strictObject({ agent: NAME.optional(), workspace: PATH.optional(), period: PERIOD }),
    async (wanted, { context }) => {
      const subjects = await subjectsOf(context);
      const ofAgent = subjects.filter(({ agent }) => agent === wanted.agent);
      const subject = ofAgent.find(({ workspace }) => workspace === wanted.workspace) ?? ofAgent[0] ?? subjects[0];
      if (!subject) return null;
      const decisionContext = await decisionContextOf(context, subject);
      const categories = byCategory((category) => categoryTrustOf(category, decisionContext));
      return {
        subjects: subjects.map(({ agent, workspace }) => ({ agent, workspace })),
        summary: summaryOf(context, subject, decisionContext),
        categories,
        declined: declinedIn(decisionContext),
        chart: await chartOf(context, subject, startOf(wanted.period), decisionContext, categories),
      };
    },
  ),

  action(FREEZE, BY_AGENT, async ({ agent }, { context: { governor } }) => {
    // The second click of a double click comes before the page has taken the button away.
    if (governor.stores.freezes.on(agent).frozen === undefined) await freeze(governor, agent);
  }),

  // Raising an agent's level is left to the editor's own picker, which no page can operate.
  action(RESTORE, BY_AGENT, async ({ agent }, { context }) => {
    const cap = await pickCap(checkAgentName(agent));
    if (cap) await unfreeze(context.governor, agent, cap);
  }),
];

/** Each agent in each workspace that it has called from: this window's first, and then the latest. */
async function subjectsOf({ governor, folder }: Context): Promise<Known[]> {
  const here = (await governor.contextAt(folder)).places.workspace.root;
  const seen = contactsOf(governor);
  // Each run of the demo has a throwaway workspace of its own, so only the latest is worth showing.
  const latestDemo = seen.find(({ agent }) => agent === DEMO_AGENT);
  const contacts = seen.filter((contact) => contact.agent !== DEMO_AGENT || contact === latestDemo);
  const unseen = governor.stores.freezes.agents().filter((name) => !contacts.some(({ agent }) => agent === name));
  return [
    ...contacts.sort((a, b) => Number(b.workspace === here) - Number(a.workspace === here)),
    ...unseen.map((agent) => ({ agent, workspace: here, at: null })),
  ];
}

async function decisionContextOf({ governor }: Context, { agent, workspace }: Subject): Promise<DecisionContext> {
  return governor.stores.decisionContextOf(agent, await governor.contextAt(workspace));
}

function summaryOf(
  { governor }: Context,
  { agent, workspace, at }: Known,
  decisionContext: DecisionContext,
): AgentSummary {
  return {
    agent,
    workspace,
    level: decideOrdinary('ProcessExec', decisionContext).level,
    frozen: decisionContext.freeze.frozen !== undefined,
    frozenSessions: governor.stores.freezes.frozenSessions(agent),
    cap: decisionContext.freeze.cap ?? null,
    probations: probationsOf(governor, agent),
    lastSeen: at,
  };
}

/** No level lifts these, so the levels alone would mislead. */
function declinedIn({ trustState, now }: DecisionContext): TrustReport['declined'] {
  return unexpired(trustState.declines, now)
    .filter(({ targets }) => targets.length > 0)
    .map(({ targets, at }) => ({ targets: targets.map(({ name }) => name), until: at + REMEMBERED_FOR }));
}

/** The recorded changes, led in by the starting trust and closed by today's, which may have drifted. */
async function chartOf(
  context: Context,
  { agent, workspace }: Subject,
  since: number | undefined,
  { policy, now }: DecisionContext,
  categories: TrustReport['categories'],
): Promise<TrustChart> {
  const history = await readerOf(context).call('trustHistory', { agent, workspace, since, until: now });
  const marks = history?.marks ?? [];
  const earliest = Math.min(
    now - SHORTEST_CHART_MS,
    marks.at(-1)?.at ?? now,
    ...CATEGORIES.map((name) => history?.lines[name][0]?.at ?? now),
  );
  const from = since ?? Math.floor(earliest - (now - earliest) * LEAD_IN);
  const lines = byCategory((category) => {
    const points = (history?.lines[category] ?? []).map(({ at, trust }) => ({ at: Math.max(from, at), trust }));
    const isStartKnown = !history?.isPruned && points[0]?.at !== from;
    const start = isStartKnown ? [{ at: from, trust: effectiveTrust(STARTING_TRUST[policy.profile]) }] : [];
    return [...start, ...points, { at: now, trust: categories[category].trust }];
  });
  return { from, until: now, lines, marks };
}

function byCategory<Value>(make: (category: Category) => Value): Record<Category, Value> {
  return Object.fromEntries(CATEGORIES.map((category) => [category, make(category)])) as Record<Category, Value>;
}
