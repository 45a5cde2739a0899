import type { JSX } from 'preact';
import { COVERAGE_TOPICS, COVERED_WORDS, type CoverageLine } from '../../core/sessions/coverage';
import { onOneLine } from '../../core/text';
import { COVERAGE } from '../endpoints';
import { useAnswer } from '../host';
import { Icon, Section, type Tone } from '../parts/controls';
import { folderName } from '../parts/wording';

const LOOKS: Record<CoverageLine['covered'], { name: string; tone: Tone }> = {
  yes: { name: 'pass', tone: 'good' },
  partly: { name: 'info', tone: 'info' },
  no: { name: 'warning', tone: 'warning' },
};

/** For the chosen repository, or else the window's own. */
export function Coverage({ workspace }: { workspace?: string }): JSX.Element | null {
  const { value, error } = useAnswer(COVERAGE, { workspace });
  if (error !== undefined) {
    return (
      <Section title="What is covered could not be read">
        <p>{onOneLine(error)}</p>
      </Section>
    );
  }
  if (!value?.lines.length) return null;
  const { root, lines } = value;
  return (
    <Section title={`What is covered in ${folderName(root)}`}>
      <div class="coverage">
        {lines.map(({ topic, covered, text }, at) => (
          <>
            <strong>{lines[at - 1]?.topic !== topic && COVERAGE_TOPICS[topic]}</strong>
            <span>
              <Icon {...LOOKS[covered]} /> {COVERED_WORDS[covered]}
            </span>
            <span>{onOneLine(text)}</span>
          </>
        ))}
      </div>
    </Section>
  );
}
