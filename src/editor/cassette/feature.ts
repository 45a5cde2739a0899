import type { Feature } from '../feature';

export const cassetteFeature: Feature = { commands: {} };
