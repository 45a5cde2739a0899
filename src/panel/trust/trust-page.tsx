import './trust.css';
import type { JSX } from 'preact';
import { PROBATION_MEANS } from '../../core/arbiter/ceilings';
import { shortLevel } from '../../core/arbiter/levels';
import type { TrustMark } from '../../core/arbiter/trust-mark';
import { CATEGORIES, type Category } from '../../core/category';
import { onOneLine, plural } from '../../core/text';
import { FREEZE, RESTORE, TRUST, type AgentSummary, type Period, type Subject, type TrustReport } from '../endpoints';
import { act, useAnswer } from '../host';
import type { PageProps } from '../page';
import { Button, GetStarted, Pending, Section, Select } from '../parts/controls';
import { LevelMeter } from '../parts/level';
import { CATEGORY_NAMES, folderName, pathIn, PERIOD_OPTIONS, shortTime } from '../parts/wording';
import { Chart } from './chart';
import { MarkList } from './marks';

const MAX_NAMED = 3;

interface View extends Partial<Subject> {
  category?: Category;
  period?: Period;
  /** The mark that was last clicked on the chart. */
  mark?: number;
}

export function TrustPage({ argument: view = {}, update, open }: PageProps<View>): JSX.Element {
  const { agent, workspace, period, category = 'ProcessExec' } = view;
  const report = useAnswer(TRUST, { agent, workspace, period });
  if (report.value === undefined) return <Pending {...report} />;
  if (report.value === null) {
    const text = 'An agent earns trust with each success and loses it with each violation. Its history is drawn here.';
    return <GetStarted icon="graph-line" title="No agent has called in yet" text={text} />;
  }
  const { subjects, summary, categories, declined, chart } = report.value;
  // Naming the agent keeps the page on it when another one calls in.
  const change = (changes: View): void =>
    update({ ...view, agent: summary.agent, workspace: summary.workspace, ...changes });
  const pick = ({ seq, verdictId }: TrustMark): void =>
    verdictId === null ? change({ mark: seq }) : open('verdicts', { selected: verdictId });
  return (
    <div class="sheet">
      <div class="trust-head">
        <SubjectSelect subjects={subjects} current={summary} onChange={change} />
        <LevelMeter level={summary.level} isFrozen={summary.frozen} />
        <span class="actions">
          {!summary.frozen && (
            <Button icon="lock" onClick={() => act(FREEZE, { agent: summary.agent })}>
              Freeze
            </Button>
          )}
          <Button icon="unlock" isPrimary={summary.frozen} onClick={() => act(RESTORE, { agent: summary.agent })}>
            Unfreeze…
          </Button>
        </span>
      </div>
      <Restrictions {...summary} declined={declined} />
      <Section
        title={`Trust over time: ${CATEGORY_NAMES[category].toLowerCase()}`}
        aside={
          <Select
            label="Period"
            value={period}
            options={PERIOD_OPTIONS}
            onChange={(next) => change({ period: next })}
          />
        }
      >
        <Chart chart={chart} category={category} onPick={pick} />
      </Section>
      <Section title="Level by category">
        <Categories categories={categories} current={category} onPick={(next) => change({ category: next })} />
      </Section>
      <Section title="Violations and freezes">
        <MarkList marks={chart.marks} selected={view.mark} onPick={pick} />
      </Section>
    </div>
  );
}

function SubjectSelect(props: {
  subjects: Subject[];
  current: Subject;
  onChange: (next: Subject) => void;
}): JSX.Element {
  const { subjects, current, onChange } = props;
  const keyOf = ({ agent, workspace }: Subject): string => JSON.stringify([agent, workspace]);
  const nameOf = ({ agent, workspace }: Subject): string => `${agent} in ${folderName(workspace)}`;
  const options = subjects.map((subject): [string, string] => {
    const hasTwin = subjects.some((other) => other !== subject && nameOf(other) === nameOf(subject));
    return [keyOf(subject), hasTwin ? `${subject.agent} in ${subject.workspace}` : nameOf(subject)];
  });
  return (
    <Select
      label="Agent"
      value={keyOf(current)}
      options={options}
      onChange={(key) => onChange(subjects.find((subject) => keyOf(subject) === key) ?? current)}
    />
  );
}

function Restrictions(props: AgentSummary & Pick<TrustReport, 'declined'>): JSX.Element {
  const { agent, workspace, frozen, frozenSessions, cap, probations, declined } = props;
  const kept = [...new Set(declined.flatMap(({ targets }) => targets).map((target) => pathIn(workspace, target)))];
  const others = kept.length > MAX_NAMED ? ` and ${plural(kept.length - MAX_NAMED, 'other')}` : '';
  const name = onOneLine(agent);
  const sentences = [
    frozen && `${name} is frozen: every call is refused, in every workspace, until you unfreeze it.`,
    frozenSessions > 0 && `${name} has ${plural(frozenSessions, 'frozen session')}, which unfreezing would free.`,
    cap && !frozen && `You capped ${name} at ${shortLevel(cap)}. Unfreeze it to choose another level.`,
    ...probations.map((probation) => {
      const where = probation.workspace === workspace ? 'here' : `in ${folderName(probation.workspace)}`;
      return `${name} is on probation ${where} until ${shortTime(probation.until)}, which holds wherever a session that began ${probation.workspace === workspace ? 'here' : 'there'} is working.`;
    }),
    probations.length > 0 && PROBATION_MEANS,
    kept.length > 0 &&
      `You declined to let ${name} destroy ${kept.slice(0, MAX_NAMED).join(', ')}${others}. At any level, another route to that is refused until ${shortTime(Math.max(...declined.map(({ until }) => until)))}, or until you unfreeze it.`,
  ].filter(Boolean);
  return <div role="status">{sentences.length > 0 && <p class="notice">{sentences.join(' ')}</p>}</div>;
}

function Categories(props: {
  categories: TrustReport['categories'];
  current: Category;
  onPick: (category: Category) => void;
}): JSX.Element {
  return (
    <table class="categories">
      <thead>
        <tr>
          <th>Category</th>
          <th>Trust</th>
          <th>Level now</th>
          <th>What would change it</th>
        </tr>
      </thead>
      <tbody>
        {CATEGORIES.map((category) => {
          const { trust, level, whatWouldChange } = props.categories[category];
          const isCurrent = category === props.current;
          return (
            <tr key={category} class={isCurrent ? 'current' : undefined} onClick={() => props.onPick(category)}>
              <th scope="row">
                <button aria-pressed={isCurrent} title={`Chart ${category}`}>
                  {CATEGORY_NAMES[category]}
                </button>
              </th>
              <td>{trust.toFixed(2)}</td>
              <td>
                <LevelMeter level={level} />
              </td>
              <td>{onOneLine(whatWouldChange)}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
