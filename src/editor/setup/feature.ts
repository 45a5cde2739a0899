import type { Feature } from '../feature';
import { protectAgent } from './protect';

export const setupFeature: Feature = { commands: { 'belay.protectAgent': protectAgent } };
