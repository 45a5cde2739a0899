import { existsSync } from 'node:fs';
import * as z from 'zod';
import { DEMO_AGENT } from '../../governor/status';
import * as endpoints from '../../panel/sessions/endpoints';
import { action, query } from '../panel/handler';
import { BY_ID, NAME, PATH, SESSION_ID, WORKSPACE } from '../panel/ledger-access';
import { dismiss, restoreLoss, undoCallOfLoss } from '../undo/loss-notices';
import { openWorkspaces } from '../undo/workspaces';
import { sessionsOf } from './reader';
import { decide, filesOf, openReview } from './review';
import { rewindWithPreview } from './rewind';

const MAX_SESSIONS = 200;

const SCOPE = z.strictObject({ workspace: WORKSPACE });
const SESSION = z.strictObject({ agent: NAME, session: SESSION_ID, workspace: PATH });
const STRETCH = SESSION.extend({ turn: NAME.optional() });
const FILE = z.strictObject({ stretch: STRETCH, path: PATH });

export const SESSION_HANDLERS = [
  query(endpoints.WORKSPACES, z.null(), (_, { context }) => openWorkspaces(context)),

  query(endpoints.PROTECTION, SCOPE, async ({ workspace }, { context }) => {
    const { losses, notCovered } = await sessionsOf(context).call('protection', workspace);
    // A demo that was closed early has taken its repository with it.
    return { losses: losses.filter((loss) => loss.agent !== DEMO_AGENT || existsSync(loss.workspace)), notCovered };
  }),

  query(endpoints.SESSIONS, SCOPE, ({ workspace }, { context }) =>
    sessionsOf(context).call('sessions', workspace, MAX_SESSIONS),
  ),
  query(endpoints.SESSION_LIST, SCOPE, ({ workspace }, { context }) =>
    sessionsOf(context).call('sessionList', workspace, MAX_SESSIONS),
  ),
  query(endpoints.TURN_GIT, STRETCH.required(), (stretch, { context }) => sessionsOf(context).call('git', stretch)),
  query(endpoints.TIMELINE, SESSION, (session, { context }) => sessionsOf(context).call('timeline', session)),
  query(endpoints.FILES, STRETCH, (stretch, { context }) => filesOf(context, stretch)),
  query(
    endpoints.TURN_CALLS,
    z.strictObject({ stretch: STRETCH.required(), limit: z.int().min(1).max(endpoints.MAX_CALLS_SHOWN) }),
    ({ stretch, limit }, { context }) => sessionsOf(context).call('turn', stretch, limit),
  ),

  action(endpoints.REVIEW, FILE.partial({ path: true }), ({ stretch, path }, { context }) =>
    openReview(context, stretch, path),
  ),
  action(endpoints.KEEP_FILE, FILE, ({ stretch, path }, { context }) => decide(context, 'keep', stretch, path)),
  action(endpoints.REVERT_FILE, FILE, ({ stretch, path }, { context }) => decide(context, 'revert', stretch, path)),
  action(endpoints.REWIND, z.strictObject({ workspace: PATH, from: NAME }), ({ workspace, from }, { context }) =>
    rewindWithPreview(context, workspace, { from }),
  ),

  action(endpoints.RESTORE_LOSS, BY_ID, ({ id }, { context }) => restoreLoss(context, id)),
  action(endpoints.UNDO_CALL, BY_ID, ({ id }, { context }) => undoCallOfLoss(context, id)),
  action(endpoints.DISMISS_LOSS, BY_ID, ({ id }, { context }) => dismiss(context, id)),
];
