import type { Dialect } from '../dialect';
import { text } from '../tools';
import { claude } from './claude';
import { inSystemShell } from './common';

/** Claude Code's events and replies. One key too many in a refusal, and Codex runs the tool. */
export const codex: Dialect = {
  ...claude,

  read(agent, payload) {
    const event = inSystemShell(claude.read(agent, payload));
    if (!('call' in event)) return event;
    // A patch sent through the shell is hooked as the shell call, and again as a patch.
    return { ...event, call: { ...event.call, parentCallId: text(payload, 'parent_tool_use_id') } };
  },
};
