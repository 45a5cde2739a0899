import { REPLAY_HANDLERS } from '../cassette/handlers';
import { SESSION_HANDLERS } from '../sessions/handlers';
import { SETUP_HANDLERS } from '../setup/handlers';
import { GRANT_HANDLERS } from './grant-handlers';
import type { Handler } from './handler';
import { SNAPSHOT_HANDLERS } from './snapshot-handlers';
import { TRUST_HANDLERS } from './trust-handlers';
import { VERDICT_HANDLERS } from './verdict-handlers';

/** All that a webview can ask for. None of it may approve a request, or reveal a code. */
export const HANDLERS: readonly Handler[] = [
  ...VERDICT_HANDLERS,
  ...SNAPSHOT_HANDLERS,
  ...SESSION_HANDLERS,
  ...SETUP_HANDLERS,
  ...TRUST_HANDLERS,
  ...GRANT_HANDLERS,
  ...REPLAY_HANDLERS,
];
