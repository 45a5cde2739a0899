import type { Feature } from '../feature';

// Whatever changes a file shows the person a preview first, and waits for their click.
export const sessionsFeature: Feature = {
  commands: {
    'belay.rewind': async (context) => (await import('./pick-turn')).pickAndRewind(context),
    'belay.reviewChanges': async (context) => (await import('./pick-turn')).pickAndReview(context),
    'belay.keepFile': async (context, uri) => (await import('./review')).decideInReview(context, 'keep', uri),
    'belay.revertFile': async (context, uri) => (await import('./review')).decideInReview(context, 'revert', uri),
  },
};
