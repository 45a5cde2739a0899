import type { JSX } from 'preact';
import { levelForRisk, MEANING_OF, shortLevel } from '../../core/arbiter/levels';
import type { SubScores } from '../../core/arbiter/score';
import type { Verdict } from '../../core/arbiter/verdict';
import { onOneLine } from '../../core/text';
import { Section } from '../parts/controls';

const PARTS: [keyof SubScores, string, string][] = [
  ['delegatorWeight', 'Who delegated it', 'yellow'],
  ['trustPenalty', 'Lack of trust', 'blue'],
  ['sensitivity', 'Sensitivity', 'purple'],
  ['domainMismatch', 'Outside its scope', 'red'],
  ['anomaly', 'Unusual behaviour', 'green'],
];

const percent = (share: number): string => `${100 * share}%`;

/** The sub-scores, stacked up to the risk, over the bands that turn a risk into a level. */
export function Risk({ verdict }: { verdict: Verdict }): JSX.Element {
  const { risk, subScores, weights, bands, decidedBy } = verdict;
  if (decidedBy === 'frozen') {
    return (
      <Section title="Risk">
        <p class="quiet">A frozen agent's calls are not scored.</p>
      </Section>
    );
  }
  const edges = [0, bands.L3, bands.L2, bands.L1, bands.L0, 1];
  const scored = shortLevel(levelForRisk(risk, bands));
  const parts = PARTS.map(([key, name, colour]) => ({
    key,
    name,
    background: `var(--vscode-charts-${colour})`,
    share: weights[key] * subScores[key],
  }));
  return (
    <Section title="Risk">
      <p>{explainLevel(verdict, scored)}</p>
      <div class="gauge" aria-hidden="true">
        <div class="stack">
          {parts.map(
            ({ key, background, share }) => share > 0 && <i key={key} style={{ background, width: percent(share) }} />,
          )}
        </div>
        {edges.slice(0, -1).map((edge, at) => (
          <span
            key={at}
            class={scored === `L${4 - at}` ? 'band current' : 'band quiet'}
            style={{ left: percent(edge), width: percent((edges[at + 1] ?? 1) - edge) }}
          >
            L{4 - at} {at > 0 && <small>{edge.toFixed(2)}</small>}
          </span>
        ))}
      </div>
      <table class="scores">
        <thead>
          <tr>
            <th>Sub-score</th>
            <th>Value</th>
            <th>Weight</th>
            <th>Adds</th>
          </tr>
        </thead>
        <tbody>
          {parts.map(({ key, name, background, share }) => (
            <tr key={key}>
              <th scope="row" title={key}>
                <i class="swatch" style={{ background }} />
                {name}
              </th>
              <td class="quiet">{subScores[key].toFixed(2)}</td>
              <td class="quiet">× {weights[key].toFixed(2)}</td>
              <td>{share.toFixed(3)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

function explainLevel({ risk, level, decidedBy }: Verdict, scored: string): string {
  const result = `${shortLevel(level)}, where a call ${MEANING_OF[level]}.`;
  const score = `A risk of ${risk.toFixed(2)} is`;
  if (scored === shortLevel(level)) return `${score} ${result}`;
  if (decidedBy === 'floor')
    return `${score} ${scored}. With no recent violation, the balanced profile lifts it to ${result}`;
  return `${score} ${scored} by itself, but ${onOneLine(decidedBy)} holds it at ${result}`;
}
