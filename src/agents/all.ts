import type { Agent } from './agent';
import { claude } from './claude';
import { codex } from './codex';
import { copilot } from './copilot';
import { cursor } from './cursor';
import { gemini } from './gemini';
import { opencode } from './opencode';
import { pi } from './pi';
import { qwen } from './qwen';

/** In the order that people see them. Where two give a tool's name different meanings, the first is the usual one. */
export const AGENTS: readonly Agent[] = [claude, codex, gemini, copilot, cursor, opencode, qwen, pi];
