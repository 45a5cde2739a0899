import type { Decision } from '../arbiter/levels';
import { interrupts, type Finding } from './rule';

const MAX_ALTERNATIVES = 8;

/** What the model could do instead. Null unless it would answer every rule that makes the call a question. */
export function alternativeTo(decision: Decision, findings: readonly Finding[]): string | null {
  if (decision === 'pass' || decision === 'deny') return null;
  const offered = new Set(findings.filter(({ stance }) => interrupts(stance)).map(({ alternative }) => alternative));
  if (offered.size === 0 || offered.has(undefined)) return null;
  const more = offered.size - MAX_ALTERNATIVES;
  const rest = more > 0 ? [`${more} more like these are left out.`] : [];
  return [...[...offered].slice(0, MAX_ALTERNATIVES), ...rest].join('\n\n');
}

/** For the record. The lines of a file that follow an alternative's first line are for the model alone. */
export function withoutExcerpts<Judged extends { decision: Decision; findings: Finding[] }>(verdict: Judged): Judged {
  const findings = verdict.findings.map((finding) => ({
    ...finding,
    alternative: finding.alternative?.split('\n', 1)[0],
  }));
  return { ...verdict, findings, alternative: alternativeTo(verdict.decision, findings) };
}
