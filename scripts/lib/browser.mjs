import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { findProgram } from './project.mjs';

const MAC_CHROME = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

export function findChromium() {
  const found = process.env.CHROMIUM || findProgram('chromium', 'chromium-browser', 'google-chrome');
  return found ?? (existsSync(MAC_CHROME) ? MAC_CHROME : undefined);
}

export const hasDisplay = () =>
  process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

/** A courtesy only: the caller prints the address too. */
export function openInBrowser(url) {
  const opener = hasDisplay() && findProgram(process.platform === 'darwin' ? 'open' : 'xdg-open');
  if (opener) spawn(opener, [url], { stdio: 'ignore', detached: true }).unref();
}
