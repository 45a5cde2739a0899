import './parts.css';
import type { ComponentChildren, JSX } from 'preact';
import { onOneLine } from '../../core/text';
import { RUN } from '../endpoints';
import { act, type Answered } from '../host';

export type Tone = 'quiet' | 'good' | 'info' | 'warning' | 'error';

export function Icon({ name, tone }: { name: string; tone?: Tone }): JSX.Element {
  return <span class={`codicon codicon-${name} ${tone ? `tone-${tone}` : ''}`} aria-hidden="true" />;
}

interface ButtonProps {
  onClick: () => void;
  icon?: string;
  isPrimary?: boolean;
  disabled?: boolean;
  children: ComponentChildren;
}

export function Button({ icon, isPrimary, children, ...rest }: ButtonProps): JSX.Element {
  return (
    <button class={isPrimary ? 'button primary' : 'button'} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton(props: { icon: string; label: string; onClick: () => void }): JSX.Element {
  return (
    <button class="icon-button" aria-label={props.label} title={props.label} onClick={props.onClick}>
      <Icon name={props.icon} />
    </button>
  );
}

export function Link(props: { onClick: () => void; children: ComponentChildren }): JSX.Element {
  return <button class="link" {...props} />;
}

interface SelectProps<Value> {
  label: string;
  value: Value | undefined;
  /** Each value with its name. An `undefined` value stands for no choice. */
  options: readonly (readonly [Value | undefined, string])[];
  onChange: (value: Value | undefined) => void;
}

export function Select<Value extends string>({ label, value, options, onChange }: SelectProps<Value>): JSX.Element {
  return (
    <span class="select">
      <select
        aria-label={label}
        value={value ?? ''}
        onChange={({ currentTarget }) => onChange(options[currentTarget.selectedIndex]?.[0])}
      >
        {options.map(([option = '', name]) => (
          <option key={option} value={option}>
            {onOneLine(name)}
          </option>
        ))}
      </select>
      <Icon name="chevron-down" />
    </span>
  );
}

export function Section(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }): JSX.Element {
  return (
    <section aria-label={props.title}>
      <div class="section-head">
        <h2>{props.title}</h2>
        {props.aside}
      </div>
      {props.children}
    </section>
  );
}

export function Empty(props: { icon: string; title: string; text: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      <p>{props.text}</p>
      <div class="actions">{props.children}</div>
    </div>
  );
}

/** An empty state for when no agent has called in. */
export function GetStarted({
  widen,
  ...props
}: {
  icon: string;
  title: string;
  text: string;
  widen?: () => void;
}): JSX.Element {
  return (
    <Empty {...props}>
      <Button isPrimary onClick={() => act(RUN, { command: 'belay.protectAgent' })}>
        Protect an Agent
      </Button>
      <Button onClick={() => act(RUN, { command: 'belay.tryDemo' })}>Try the Demo</Button>
      {widen && <Button onClick={widen}>Show All Repositories</Button>}
    </Empty>
  );
}

/** What stands in for an answer that has not come, or has failed. */
export function Pending({ error }: Answered<unknown>): JSX.Element {
  if (error !== undefined) return <Empty icon="error" title="This could not be loaded" text={onOneLine(error)} />;
  return <div class="progress" role="progressbar" aria-label="Loading" />;
}
