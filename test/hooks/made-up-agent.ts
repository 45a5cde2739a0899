import { join } from 'node:path';
import type { Agent } from '../../src/agents/agent';
import { decisive } from '../../src/agents/shared/hook-setup';
import { callOf } from '../../src/agents/shared/payload';

/** An agent that shares no name, event or reply with a real one. */
export const wombat: Agent = {
  name: 'wombat',
  label: 'Wombat',
  folder: (userHome, env) => env.WOMBAT_HOME || join(userHome, '.config', 'wombat'),
  guard: { settings: [/\/\.config\/wombat\/burrow\.json$/], credentials: [/^\.config\/wombat\/login$/], folders: [] },
  tools: { bash: ['dig'], write: ['scratch'], read: ['sniff'] },
  dialect: {
    beforeTool: { event: 'WillDig', shellTool: 'dig' },
    advisesAt: 'before-tool',
    read: (sender, payload) =>
      payload.hook_event_name === 'WillDig'
        ? { kind: 'before-tool', call: callOf(sender, payload) }
        : { kind: 'other' },
    write: ({ kind, text }) => ({ halt: kind === 'deny', because: text }),
  },
  hooks: {
    file: 'burrow.json',
    shape: 'flat',
    seed: '{}\n',
    tolerates: [],
    events: ['WillDig'],
    entry: ({ command }) => ({ command }),
    projectSettings: ['wombat.json'],
    offSwitch: ({ projectFiles, read }) =>
      decisive(projectFiles, '"asleep": true', (file) => read.json(file).asleep, true),
  },
};

// @ts-expect-error An agent's guarded paths cannot be left out.
export const unguarded: Agent = { name: 'wombat', label: 'Wombat', folder: wombat.folder, tools: {} };

// @ts-expect-error Nor can they be left empty.
export const guardsNothing: Agent = { ...wombat, guard: { ...wombat.guard, settings: [] } };
