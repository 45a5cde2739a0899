import * as z from 'zod';
import { COVERAGE } from '../../panel/endpoints';
import { query } from '../panel/handler';
import { WORKSPACE } from '../panel/ledger-access';
import { openWorkspaces } from '../undo/workspaces';

export const SETUP_HANDLERS = [
  query(COVERAGE, z.strictObject({ workspace: WORKSPACE }), async ({ workspace }, { context }) => {
    const root = workspace ?? (await openWorkspaces(context))[0];
    const { coverageAt } = await import('../../install/coverage');
    return root === undefined ? null : { root, lines: await coverageAt(context.governor, root) };
  }),
];
