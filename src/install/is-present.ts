import { existsSync } from 'node:fs';
import type { Home } from '../storage/home';
import { findProgram } from '../storage/programs';
import { agentFolder } from './hook-command';

/** Whether the agent has a folder of settings, or is on PATH. Kept out of inspect.ts, which every hook call loads. */
export function isPresent(agent: string, home: Home): boolean {
  return existsSync(agentFolder(agent, home)) || findProgram(agent) !== undefined;
}
