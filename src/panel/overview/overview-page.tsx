import './overview.css';
import type { JSX } from 'preact';
import { onOneLine, plural } from '../../core/text';
import { AGENT_SUMMARIES, OVERVIEW, type AgentSummary, type Filter, type Overview, type Period } from '../endpoints';
import { useAnswer } from '../host';
import { isShown, type PageProps } from '../page';
import { GetStarted, Icon, Pending, Section, Select } from '../parts/controls';
import { LevelMeter } from '../parts/level';
import { VerdictList } from '../parts/verdict-list';
import { folderName, PERIOD_OPTIONS, shortTime } from '../parts/wording';
import { Coverage } from './coverage';
import { NeedsYou } from './needs-you';

type Show = (filter: Filter, selected?: string) => void;

export function OverviewPage({ argument, update, open, workspace }: PageProps<{ period?: Period }>): JSX.Element {
  const { period } = argument ?? { period: 'week' };
  const overview = useAnswer(OVERVIEW, { period, workspace });
  const agents = (useAnswer(AGENT_SUMMARIES, null).value ?? []).filter(
    (agent) => agent.frozen || isShown(agent.workspace, workspace),
  );
  if (overview.value === undefined) return <Pending {...overview} />;
  if (overview.value === null) {
    const text = 'Protect an agent and give it some work. Each call that it makes appears here, with its verdict.';
    return (
      <div class="sheet">
        <GetStarted icon="shield" title="No agent has made a call yet" text={text} />
        <Coverage workspace={workspace} />
      </div>
    );
  }
  const { totals, riskiest, missed, noisiest } = overview.value;
  const show: Show = (filter, selected) => open('verdicts', { filter: { ...filter, period }, selected });
  return (
    <div class="sheet">
      <NeedsYou workspace={workspace} missed={missed} show={show} />
      <Section
        title="Activity"
        aside={
          <Select
            label="Period"
            value={period}
            options={PERIOD_OPTIONS}
            onChange={(next) => update({ period: next })}
          />
        }
      >
        <Totals totals={totals} show={show} />
      </Section>
      <div class="columns">
        <div>
          <Section title="Riskiest recent actions">
            {riskiest.length > 0 ? (
              <VerdictList label="Riskiest actions" rows={riskiest} onPick={(id) => show({}, id)} />
            ) : (
              <p class="quiet">No calls in this period. Choose a longer one, or all repositories, to see other work.</p>
            )}
          </Section>
        </div>
        <div>
          {agents.length > 0 && <Agents agents={agents} open={open} />}
          <NoisiestRules rules={noisiest} show={show} />
        </div>
      </div>
      <Coverage workspace={workspace} />
    </div>
  );
}

function Totals({ totals, show }: { totals: Overview['totals']; show: Show }): JSX.Element {
  const { calls, prompts, refusals, snapshots } = totals;
  const tiles: [string, number, string, Filter['result']][] = [
    ['Calls', calls, 'judged by Belay', undefined],
    ['Prompts per 100 calls', calls && (100 * prompts) / calls, `${plural(prompts, 'prompt')} in all`, 'prompted'],
    ['Refusals', refusals, 'did not run', 'refused'],
    ['Snapshots', snapshots, 'saved before a loss', 'saved'],
  ];
  return (
    <div class="tiles">
      {tiles.map(([label, figure, note, result]) => (
        <button key={label} class="tile" onClick={() => show({ result })}>
          <span>{label}</span>
          <strong>{figure.toLocaleString('en-US', { maximumFractionDigits: figure < 1 ? 2 : 1 })}</strong>
          <span class="quiet">{note}</span>
        </button>
      ))}
    </div>
  );
}

function Agents({ agents, open }: { agents: AgentSummary[]; open: PageProps<never>['open'] }): JSX.Element {
  return (
    <Section title="Agents">
      <div class="rows">
        {agents.map(({ agent, workspace, level, frozen, lastSeen }) => (
          <button key={agent} class="row" onClick={() => open('trust', { agent, workspace })}>
            <Icon name={frozen ? 'lock' : 'hubot'} />
            <span class="clipped">{onOneLine(agent)}</span>
            <LevelMeter level={level} isFrozen={frozen} />
            <span class="facts quiet">
              {lastSeen === null ? 'Has not called in' : `Last call ${shortTime(lastSeen)} · ${folderName(workspace)}`}
            </span>
          </button>
        ))}
      </div>
    </Section>
  );
}

function NoisiestRules({ rules, show }: { rules: Overview['noisiest']; show: Show }): JSX.Element {
  const most = rules[0]?.stops ?? 1;
  return (
    <Section title="Noisiest rules">
      {rules.length === 0 && <p class="quiet">No rule has stopped a call in this period.</p>}
      <div class="rows">
        {rules.map(({ rule, stops }) => (
          <button key={rule} class="row noisy" onClick={() => show({ rule })}>
            <span class="clipped">{onOneLine(rule)}</span>
            <span class="quiet">{plural(stops, 'stop')}</span>
            <span class="share" style={{ width: `${(100 * stops) / most}%` }} />
          </button>
        ))}
      </div>
    </Section>
  );
}
