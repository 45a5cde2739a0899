import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Each folder of src/, and the other folders that it may import. Imports point towards core/, never back. */
const MAY_IMPORT = {
  core: [],
  storage: ['core'],
  workspace: ['core', 'storage'],
  ledger: ['core', 'storage'],
  governor: ['core', 'storage', 'workspace', 'ledger'],
  hooks: ['core', 'storage', 'governor'],
  cassette: ['core', 'storage'],
  bridge: ['core', 'storage', 'governor', 'cassette'],
  panel: ['core'],
  demo: ['core', 'storage'],
  cli: ['core', 'storage', 'workspace', 'ledger', 'governor', 'hooks', 'bridge', 'cassette'],
  editor: ['core', 'storage', 'workspace', 'ledger', 'governor', 'hooks', 'bridge', 'cassette', 'demo', 'panel'],
};

function boundary(folder, allowed) {
  const forbidden = Object.keys(MAY_IMPORT).filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    { regex: `^(\\.\\./)+(${forbidden.join('|')})/`, message: `src/${folder} may import: ${allowed.join(', ')}.` },
  ];
  if (folder !== 'editor') patterns.push({ regex: '^vscode$', message: 'Only src/editor imports vscode.' });
  if (folder === 'core') patterns.push({ regex: '^node:(?!path$)', message: 'src/core does no I/O.' });
  return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', '.vscode-test', 'test-results', '**/node_modules'] },
  js.configs.recommended,
  {
    files: ['{test,scripts}/**', '*.mjs'],
    extends: [tseslint.configs.base],
    languageOptions: { globals: globals.node },
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  ...Object.entries(MAY_IMPORT).map(([folder, allowed]) => boundary(folder, allowed)),
  {
    files: ['src/core/**'],
    rules: {
      'no-restricted-globals': ['error', 'process', 'fetch', 'crypto', 'performance', 'setTimeout', 'setInterval'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now' },
        { object: 'Math', property: 'random' },
      ],
      'no-restricted-syntax': [
        'error',
        { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: 'src/core has no clock.' },
      ],
    },
  },
);
