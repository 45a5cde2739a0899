import type { Feature } from '../feature';

/** Past the window's own start-up. */
const FIRST_LOOK_AFTER_MS = 500;

let firstLook: NodeJS.Timeout | undefined;

// Each part is loaded when it is first needed, to keep activation short.
export const setupFeature: Feature = {
  commands: {
    'belay.protectAgent': async (context) => (await import('./protect')).protectAgent(context),
    'belay.unprotectAgent': async (context) => (await import('./protect')).unprotectAgent(context),
    'belay.checkSetup': async (context) => (await import('./check-setup')).checkSetup(context),
    'belay.installCommand': async (context) => (await import('./install-command')).installCommand(context),
    'belay.backtest': async (context) => (await import('./backtest')).showBacktest(context),
  },
  start(context) {
    const watch = async (): Promise<void> => (await import('./watch')).watchSetup(context);
    firstLook = setTimeout(() => void watch(), FIRST_LOOK_AFTER_MS);
  },
  stop() {
    clearTimeout(firstLook);
    return Promise.resolve();
  },
};
