import { existsSync } from 'node:fs';
import { findProgram } from './project.mjs';

const MAC_CHROME = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

export function findChromium() {
  const found = process.env.CHROMIUM || findProgram('chromium', 'chromium-browser', 'google-chrome');
  return found ?? (existsSync(MAC_CHROME) ? MAC_CHROME : undefined);
}

export const hasDisplay = () =>
  process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
