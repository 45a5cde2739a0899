import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const HOST_SIDE = 'core agents storage workspace ledger governor host install hooks backtest cassette bridge'.split(
  ' ',
);

/** Each folder of src/, and the other folders that it may import. Imports point towards core/, never back. */
const MAY_IMPORT = {
  core: [],
  agents: ['core', 'storage'],
  storage: ['core'],
  workspace: ['core', 'storage'],
  ledger: ['core', 'storage'],
  export: ['core', 'storage', 'ledger'],
  governor: ['core', 'agents', 'storage', 'workspace', 'ledger'],
  host: ['core', 'storage', 'workspace', 'ledger', 'export', 'governor'],
  install: ['core', 'agents', 'storage', 'governor', 'host'],
  hooks: ['core', 'agents', 'storage', 'governor', 'host', 'install'],
  backtest: ['core', 'agents', 'storage', 'governor', 'host'],
  cassette: ['core', 'agents', 'storage'],
  bridge: ['core', 'agents', 'storage', 'governor', 'host', 'install', 'cassette'],
  panel: ['core'],
  demo: ['core'],
  cli: [...HOST_SIDE, 'export'],
  editor: [...HOST_SIDE, 'demo', 'panel'],
};

function boundary(folder, allowed, { within = folder, also = [] } = {}) {
  const forbidden = Object.keys(MAY_IMPORT).filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    { regex: `^(\\.\\./)+(${forbidden.join('|')})/`, message: `src/${folder} may import: ${allowed.join(', ')}.` },
    ...also,
  ];
  if (folder !== 'editor') patterns.push({ regex: '^vscode$', message: 'Only src/editor imports vscode.' });
  if (folder === 'core') patterns.push({ regex: '^node:(?!path$)', message: 'src/core does no I/O.' });
  return { files: [`src/${within}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', '.vscode-test', 'test-results', '**/node_modules'] },
  js.configs.recommended,
  {
    files: ['{test,scripts}/**', '*.mjs', 'src/**/*.cjs', 'src/agents/plugins/*.js'],
    extends: [tseslint.configs.base],
    languageOptions: { globals: globals.node },
  },
  // Install puts call-hook.js in front of each plugin, and the two then share these names.
  {
    files: ['src/agents/plugins/*.js'],
    languageOptions: { globals: { refusalOf: 'readonly', report: 'readonly', paragraphs: 'readonly' } },
    rules: {
      'no-redeclare': ['error', { builtinGlobals: false }],
      'no-unused-vars': ['error', { varsIgnorePattern: '^(?:refusalOf|report|paragraphs)$' }],
    },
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
  boundary('bridge', MAY_IMPORT.bridge, {
    within: 'bridge/transport',
    also: [{ regex: '/acp/', message: 'The transport knows nothing of ACP. Pass in what it needs.' }],
  }),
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
