import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { renderRules } from '../../scripts/write-rules-doc.mjs';
import { RULES } from '../../src/core/rules/catalogue.ts';
import { failingExamples } from '../../src/core/rules/check-examples.ts';
import { LOSS_RULES } from '../../src/core/rules/loss-rules.ts';
import { rulesOf } from './fixture.mjs';

test.each(RULES.filter((rule) => !LOSS_RULES.includes(rule)))('the examples of $id hold', ({ id, examples }) => {
  expect(examples.match.filter((example) => !rulesOf(example).includes(id))).toEqual([]);
  expect(examples.noMatch.filter((example) => rulesOf(example).includes(id))).toEqual([]);
});

test('docs/reference/rules.md is current', () => {
  expect(readFileSync('docs/reference/rules.md', 'utf8')).toBe(renderRules(RULES));
});

test("a custom rule's failing examples are named", () => {
  const examples = {
    match: ['sudo sh -c "./deploy --env=prod"', 'deploy staging'],
    noMatch: ['deploy prod --dry-run'],
  };
  expect(failingExamples({ id: 'prod', program: 'deploy', args: ['*prod'], unless: ['--dry-run'], examples })).toEqual([
    'In the rule prod, the example "deploy staging" should match, but does not.',
  ]);
});
