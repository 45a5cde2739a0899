// Writes docs/reference/rules.md from the catalogue. A test fails when the page is out of date.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

const INTRODUCTION = `# Rules

This page is written by \`node scripts/write-rules-doc.mjs\`. Each heading gives a rule and its default
[stance](../fewer-questions.md#stances). \`belay check -- COMMAND\` also shows the remedy that the model is given.
`;

function examples(verb, list) {
  if (list.length === 0) return '';
  return `- ${verb} ${list.map((example) => `\`${example.command ?? example}\``).join(', ')}\n`;
}

/** What does not match says little without an example of what does. */
function section({ id, stance, reason, examples: { match, noMatch } }) {
  const lists = match.length > 0 ? `\n${examples('Matches', match)}${examples('Spares', noMatch)}` : '';
  return `## ${id} (\`${stance}\`)\n\n${reason}\n${lists}`;
}

export function renderRules(rules) {
  return [INTRODUCTION, ...rules.map(section)].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const entryPoints = ['src/core/rules/catalogue.ts'];
  const [bundle] = buildSync({ entryPoints, bundle: true, format: 'esm', write: false }).outputFiles;
  const { RULES } = await import(`data:text/javascript,${encodeURIComponent(bundle.text)}`);
  writeFileSync('docs/reference/rules.md', renderRules(RULES));
}
