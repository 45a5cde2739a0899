import type { Feature } from '../feature';

export const bridgeFeature: Feature = { commands: {} };
