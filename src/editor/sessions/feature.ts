import * as vscode from 'vscode';
import { logged } from '../../storage/debug-log';
import type { Feature } from '../feature';
import { REVIEW_TITLE } from './review-title';

// Whatever changes a file shows the person a preview first, and waits for their click.
export const sessionsFeature: Feature = {
  commands: {
    'belay.rewind': async (context) => (await import('./pick-turn')).pickAndRewind(context),
    'belay.reviewChanges': async (context) => (await import('./pick-turn')).pickAndReview(context),
    'belay.keepFile': async (context, uri) => (await import('./review')).decideInReview(context, 'keep', uri),
    'belay.revertFile': async (context, uri) => (await import('./review')).decideInReview(context, 'revert', uri),
  },

  start(context) {
    if (vscode.window.tabGroups.all.some(({ tabs }) => tabs.some(({ label }) => label.startsWith(REVIEW_TITLE))))
      import('./review')
        .then(({ reviveReview }) => reviveReview(context))
        .catch(logged('A review could not be reopened'));
  },
};
