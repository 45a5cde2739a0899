import { spawn } from 'node:child_process';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Notify } from '../../core/policy/policy';
import { MINUTE } from '../../core/time';
import { logged } from '../../storage/debug-log';
import { errorCode } from '../../storage/files';
import { digest, ensurePrivateFolder, type Home } from '../../storage/home';
import { findProgram } from '../../storage/programs';
import COURIER from './courier.cjs?raw';
import { failureFile, alertsFolder } from './failure';
import type { Alert } from './alerts';

const PERIOD = 5 * MINUTE;
/** For each kind, so that a run of refusals cannot crowd out a loss. */
const PER_PERIOD = 5;
const TIMEOUT_MS = 15_000;
const NTFY_TAGS = { waiting: 'key', refused: 'no_entry', loss: 'warning', freeze: 'lock', probation: 'hourglass' };
const WINDOWS_BALLOON = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing
$icon = New-Object System.Windows.Forms.NotifyIcon -Property @{ Icon = [Drawing.SystemIcons]::Shield; Visible = $true }
$icon.ShowBalloonTip(8000, $env:BELAY_TITLE, $env:BELAY_MESSAGE, 'Warning'); Start-Sleep 8; $icon.Dispose()`;

/** Hands an alert to a process of its own, unless it is a repeat or one too many. Waits for nothing. */
export function deliver(home: Home, notify: Notify, alert: Alert, now: number): void {
  const { command, url, format } = notify;
  const desktop = notify.desktop === false ? undefined : desktopCommand(alert);
  if (!desktop && !command && url === undefined) return;
  const place = claimPlace(alertsFolder(home.folder), alert, now);
  if (place === undefined) return;

  const { kind, title, agent, repository, rule } = alert;
  const message = alert.message + (place === PER_PERIOD ? ' More may follow unannounced: see "belay status".' : '');
  // Chat services show the field named `text`.
  const text = `${title}. ${message}`;
  const at = new Date(now).toISOString();
  const json = JSON.stringify({ version: 1, kind, at, agent, repository, rule, title, message, text });
  const delivery = {
    desktop,
    command: command && { argv: command, input: `${json}\n` },
    post: url === undefined ? undefined : postOf(url, format === 'ntfy' ? { ...alert, message } : json),
    timeout: TIMEOUT_MS,
    failureFile: failureFile(home.folder),
  };
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1', BELAY_DELIVERY: JSON.stringify(delivery) };
  // Not in the workspace, where an agent could have put a program of the command's name.
  const options = { cwd: home.folder, env, detached: true, stdio: 'ignore', windowsHide: true } as const;
  spawn(process.execPath, ['-e', COURIER], options).on('error', logged('A notification could not be sent')).unref();
}

/** Which of this period's alerts of its kind this is. Files are made exclusively, so any number of hooks may count. */
function claimPlace(folder: string, { kind, key }: Alert, now: number): number | undefined {
  const period = Math.floor(now / PERIOD);
  ensurePrivateFolder(folder);
  for (const name of readdirSync(folder))
    if (Math.abs(Number.parseInt(name) - period) > 1) rmSync(join(folder, name), { force: true });
  const claim = (name: string | number): boolean => {
    try {
      writeFileSync(join(folder, `${period}-${kind}-${name}`), '', { flag: 'wx' });
      return true;
    } catch (error) {
      if (errorCode(error) === 'EEXIST') return false;
      throw error;
    }
  };
  return claim(digest(key)) ? Array.from({ length: PER_PERIOD }, (_, at) => at + 1).find(claim) : undefined;
}

/** `content` is JSON for a webhook, or an alert for ntfy. */
function postOf(address: string, content: string | Alert): { url: string; headers: object; body: string } {
  const url = new URL(address);
  const headers: Record<string, string> = {};
  if (url.username !== '' || url.password !== '') {
    headers.authorization = `Basic ${Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64')}`;
    url.username = url.password = '';
  }
  if (typeof content === 'string')
    return { url: url.href, headers: { ...headers, 'content-type': 'application/json' }, body: content };
  const { kind, title, message } = content;
  // In the query, since a header cannot hold every character.
  const priority = kind === 'waiting' || kind === 'loss' ? 'high' : 'default';
  for (const [name, value] of Object.entries({ title, priority, tags: `${NTFY_TAGS[kind]},${kind}` }))
    if (!url.searchParams.has(name)) url.searchParams.set(name, value);
  return { url: url.href, headers, body: message };
}

/** The text goes as arguments or variables, and never into a script. */
function desktopCommand({ title, message }: Alert): { argv: string[]; variables?: object } | undefined {
  if (process.env.BELAY_NO_DESKTOP) return undefined;
  const script = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];
  const withoutMarkup = message.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const [name = '', ...args] =
    process.platform === 'darwin'
      ? ['osascript', ...script.flatMap((line) => ['-e', line]), title, message]
      : process.platform === 'win32'
        ? ['powershell', '-NoProfile', '-NonInteractive', '-Command', WINDOWS_BALLOON]
        : ['notify-send', '--app-name=Belay', '--', title, withoutMarkup];
  const program = findProgram(name);
  return program ? { argv: [program, ...args], variables: { BELAY_TITLE: title, BELAY_MESSAGE: message } } : undefined;
}
