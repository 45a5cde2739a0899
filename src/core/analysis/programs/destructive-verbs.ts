import { wordSet } from '../values';

/** These destroy something whoever says them. A verb added here counts for every reader below. */
const EVERYWHERE = 'delete destroy terminate purge wipe drop erase';

/** The verbs that destroy, by who says them: `rm` is routine for most programs, but not for a cloud's. */
export const DESTRUCTIVE_VERBS = {
  /** A program that has no reader of its own. */
  program: wordSet(`${EVERYWHERE} truncate nuke obliterate`),
  /** The same, but only beside a noun that holds data. */
  programOnData: wordSet('rm remove del reset flush empty clear fresh recreate teardown prune'),
  /** A cloud's command-line tool. */
  cloud: wordSet(`${EVERYWHERE} remove rm rb del reset`),
  /** The name of an MCP tool. */
  tool: wordSet(`${EVERYWHERE} truncate remove uninstall flush flushall flushdb`),
};

/** The source of a pattern for any one of the verbs. */
export function anyOf(verbs: ReadonlySet<string>): string {
  return `(?:${[...verbs].join('|')})`;
}
