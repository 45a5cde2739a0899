import { GrantsPage } from './grants/grants-page';
import { OverviewPage } from './overview/overview-page';
import { page, type Page } from './page';
import { ReplaysPage } from './replays/replays-page';
import { SessionsPage } from './sessions/sessions-page';
import { TrustPage } from './trust/trust-page';
import { RequestPage } from './verdicts/request-page';
import { VerdictsPage } from './verdicts/verdicts-page';

/** In the order of their tabs. The panel opens at the first. */
export const PAGES: readonly [Page, ...Page[]] = [
  page('overview', 'Overview', OverviewPage),
  page('sessions', 'Sessions', SessionsPage),
  page('verdicts', 'Verdicts', VerdictsPage),
  page('trust', 'Trust', TrustPage),
  page('grants', 'Grants', GrantsPage),
  page('replays', 'Replays', ReplaysPage),
  page('request', undefined, RequestPage),
];
