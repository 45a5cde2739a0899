import type { Feature } from '../feature';

export const panelFeature: Feature = { commands: {} };
