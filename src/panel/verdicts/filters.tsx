import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { CATEGORIES } from '../../core/category';
import { titleOfTurn } from '../../core/sessions/timeline';
import { truncate } from '../../core/text';
import { FACETS, MAX_SEARCH, RESULTS, type Filter } from '../endpoints';
import { useAnswer } from '../host';
import { Button, Icon, IconButton, Select } from '../parts/controls';
import { CATEGORY_NAMES, PERIOD_OPTIONS, shortTime } from '../parts/wording';
import { SESSIONS } from '../sessions/endpoints';

const TYPING_PAUSE_MS = 200;
const MAX_PROMPT = 50;

const RESULT_NAMES: Record<(typeof RESULTS)[number], string> = {
  pass: 'Passed',
  confirm: 'Needed a click',
  code: 'Needed a code',
  deny: 'Denied outright',
  prompted: 'Any prompt',
  refused: 'Any refusal',
  redirected: 'Redirected',
  missed: 'Refused while away',
  saved: 'Has a snapshot',
};

interface Props {
  filter: Filter;
  onChange: (filter: Filter) => void;
  workspace?: string;
  onExport: (filter: Filter) => void;
}

export function Filters({ filter, workspace, onChange, onExport }: Props): JSX.Element {
  const { agents = [], rules = [] } = useAnswer(FACETS, null).value ?? {};
  const sessions = useAnswer(SESSIONS, { workspace }).value?.shown ?? [];
  const sessionNames = Object.fromEntries(
    sessions.map((one) => [
      one.session,
      `${one.agent}, ${shortTime(one.started)}: ${truncate(titleOfTurn(one), MAX_PROMPT)}`,
    ]),
  );
  const [typed, setTyped] = useState<string>();
  const withTyped = typed === undefined ? filter : { ...filter, text: typed || undefined };
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      onChange(withTyped);
      setTyped(undefined);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, JSON.stringify(filter)]);

  const select = <Key extends keyof Filter>(key: Key, label: string, options: [Filter[Key], string][]): JSX.Element => (
    <Select
      label={label}
      value={filter[key]}
      options={options}
      onChange={(value) => onChange({ ...filter, [key]: value })}
    />
  );
  return (
    <div class="filters" role="search">
      <div class="filter-line">
        <label class="search">
          <Icon name="search" tone="quiet" />
          <input
            type="text"
            aria-label="Search commands, paths and rules"
            placeholder="Search commands, paths and rules"
            spellcheck={false}
            maxLength={MAX_SEARCH}
            value={typed ?? filter.text ?? ''}
            onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          />
          {Object.values(filter).some(Boolean) && (
            <IconButton icon="clear-all" label="Clear Filters" onClick={() => onChange({})} />
          )}
        </label>
        <Button icon="export" onClick={() => onExport(withTyped)}>
          Export…
        </Button>
      </div>
      <div class="filter-line choices">
        {select('agent', 'Agent', optionsOf('All agents', including(agents, filter.agent)))}
        {select(
          'session',
          'Session',
          optionsOf('All sessions', including(Object.keys(sessionNames), filter.session), sessionNames),
        )}
        {select('result', 'Decision', optionsOf('All decisions', RESULTS, RESULT_NAMES))}
        {select('category', 'Category', optionsOf('All categories', CATEGORIES, CATEGORY_NAMES))}
        {select('rule', 'Rule', optionsOf('All rules', including(rules, filter.rule)))}
        {select('period', 'Period', PERIOD_OPTIONS)}
      </div>
    </div>
  );
}

function optionsOf<Value extends string>(
  all: string,
  values: readonly Value[],
  names?: Record<Value, string>,
): [Value | undefined, string][] {
  return [[undefined, all], ...values.map((value): [Value, string] => [value, names?.[value] ?? value])];
}

/** A filter in force is shown even after its last verdict has been pruned. */
function including(values: string[], chosen: string | undefined): string[] {
  return chosen === undefined || values.includes(chosen) ? values : [...values, chosen];
}
