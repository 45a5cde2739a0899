import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { CodeScreen } from '../core/analysis/context';
import { debug } from './debug-log';
import { errorCode } from './files';
import { isAlive } from './is-alive';
import { readNote, writeNote } from './notes';

const TMUX_FIELDS = ['pane_id', 'window_id', 'window_index', 'window_name', 'session_id', 'session_name'];

function folderOf(belayHome: string): string {
  return join(belayHome, 'screens');
}

/** Notes that this process shows codes, so that an agent that reads or drives its screen is stopped. */
export function markCodeScreen(belayHome: string, place: 'editor' | 'terminal'): () => void {
  const file = join(folderOf(belayHome), `${process.pid}.json`);
  try {
    writeNote(file, place === 'editor' ? {} : thisTerminal());
  } catch (error) {
    // A home that cannot be written is reported by the ledger, and must not keep a question from being asked.
    debug('Could not note where codes are shown', error);
    return () => undefined;
  }
  return () => rmSync(file, { force: true });
}

/** Also clears what killed processes left behind. */
export function codeScreens(belayHome: string): CodeScreen[] {
  try {
    return readdirSync(folderOf(belayHome)).flatMap((name) => {
      const file = join(folderOf(belayHome), name);
      if (isAlive(Number.parseInt(name))) return readNote<CodeScreen>(file) ?? [];
      rmSync(file, { force: true });
      return [];
    });
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') debug('Could not read where codes are shown', error);
    return [];
  }
}

function thisTerminal(): CodeScreen {
  const { TMUX, TMUX_PANE = '', STY, ZELLIJ_SESSION_NAME, KITTY_WINDOW_ID, WEZTERM_PANE } = process.env;
  const format = TMUX_FIELDS.map((field) => `#{${field}}`).join('|:|');
  const [pane = '', windowId, windowIndex, windowName, sessionId, sessionName] = TMUX
    ? outputOf('tmux', 'display-message', '-p', '-t', TMUX_PANE, format).split('|:|')
    : [];
  const [socket = ''] = TMUX?.split(',') ?? [];
  return {
    tty: outputOf('ps', '-o', 'tty=', '-p', String(process.pid)) || undefined,
    tmux: TMUX
      ? { socket, pane: pane || TMUX_PANE, windowId, windowIndex, windowName, sessionId, sessionName }
      : undefined,
    screen: STY,
    zellij: ZELLIJ_SESSION_NAME,
    kitty: KITTY_WINDOW_ID,
    wezterm: WEZTERM_PANE,
  };
}

function outputOf(program: string, ...args: string[]): string {
  if (process.platform === 'win32') return '';
  try {
    return execFileSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'], timeout: 5000 }).trim();
  } catch (error) {
    debug(`${program} did not say which terminal this is`, error);
    return '';
  }
}
