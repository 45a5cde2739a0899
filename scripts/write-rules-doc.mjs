// Writes docs/reference/rules.md from the catalogue. A test fails when the page is out of date.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

const INTRODUCTION = `# Rules

This page is written by \`node scripts/write-rules-doc.mjs\`. [The policy](policy.md) can change any rule's stance, and
[How commands are read](../internals/analysis.md) explains what the rules are tried on.
`;

function examples(title, list) {
  if (list.length === 0) return [];
  const lines = list.map((example) => example.command ?? example);
  return [`${title}:\n\n\`\`\`text\n${lines.join('\n')}\n\`\`\`\n`];
}

export function renderRules(rules) {
  const sections = rules.flatMap(({ id, stance, reason, remedy, examples: { match, noMatch } }) => [
    `## ${id}\n\nStance: \`${stance}\`. ${reason} ${remedy}\n`,
    ...examples('Matches', match),
    ...examples('Does not match', noMatch),
  ]);
  return [INTRODUCTION, ...sections].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const entryPoints = ['src/core/rules/catalogue.ts'];
  const [bundle] = buildSync({ entryPoints, bundle: true, format: 'esm', write: false }).outputFiles;
  const { RULES } = await import(`data:text/javascript,${encodeURIComponent(bundle.text)}`);
  writeFileSync('docs/reference/rules.md', renderRules(RULES));
}
