import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { CATEGORIES } from '../../core/category';
import { FACETS, MAX_SEARCH, RESULTS, type Filter } from '../endpoints';
import { useAnswer } from '../host';
import { Button, Icon, IconButton, Select } from '../parts/controls';
import { CATEGORY_NAMES, PERIOD_OPTIONS } from '../parts/wording';

const TYPING_PAUSE_MS = 200;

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
  onExport: () => void;
}

export function Filters({ filter, onChange, onExport }: Props): JSX.Element {
  const { agents = [], rules = [] } = useAnswer(FACETS, null).value ?? {};
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      onChange({ ...filter, text: typed || undefined });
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
            aria-label="Search commands and paths"
            placeholder="Search commands and paths"
            spellcheck={false}
            maxLength={MAX_SEARCH}
            value={typed ?? filter.text ?? ''}
            onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          />
          {Object.values(filter).some(Boolean) && (
            <IconButton icon="clear-all" label="Clear Filters" onClick={() => onChange({})} />
          )}
        </label>
        <Button icon="export" onClick={onExport}>
          Export…
        </Button>
      </div>
      <div class="filter-line choices">
        {select('agent', 'Agent', optionsOf('All agents', including(agents, filter.agent)))}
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
