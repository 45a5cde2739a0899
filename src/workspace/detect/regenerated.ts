import { looksIrreplaceable } from '../../core/disposable';

const LOCK_FILE = /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|[^/]+\.lockb?)$/;
const TEST_PRODUCT =
  /\.(?:snap|ambr)$|(?:^|\/)(?:junit[^/]*\.xml|coverage\.(?:xml|json|out)|lcov\.info|test\.(?:db|sqlite3?)(?:-wal)?)$/;
const LEFTOVER = /\.(?:cache|tmp|rej|aux|toc|fls|fdb_latexmk|synctex\.gz)$|(?:^|\/)nohup\.out$/;
/** Unlike `build` or `out`, nobody keeps their own files under these names, whether or not git ignores them. */
const OUTPUT_FOLDER = /^coverage\/|(?:^|\/)(?:venv|playwright-report|storybook-static|cdk\.out|\.serverless)\//;
const GENERATED_MARK = /@generated|do not edit|auto-?generated/i;
const HEADER_LENGTH = 500;

/** Whether tools rewrite or remove such a file in their ordinary work. It is still saved, but its going is no loss. */
export function isRegenerated(name: string, { isTracked }: { isTracked: boolean }): boolean {
  if ([LOCK_FILE, TEST_PRODUCT, LEFTOVER].some((pattern) => pattern.test(name))) return true;
  return !isTracked && OUTPUT_FOLDER.test(name) && !looksIrreplaceable(name);
}

export function saysItIsGenerated(text: string): boolean {
  return GENERATED_MARK.test(text.slice(0, HEADER_LENGTH));
}
