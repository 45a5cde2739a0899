import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Notify } from '../../core/policy/policy';
import { environmentWithAuthorities } from '../../storage/web/authorities';
import { COURIER, ownBundle } from '../../storage/bundles';
import { logged } from '../../storage/debug-log';
import type { Home } from '../../storage/home';
import { findProgram } from '../../storage/programs';
import type { WebRequest } from '../../storage/web/request';
import type { Alert } from './alerts';
import { eventOf, postOf } from './formats';
import { claimInDay, claimInPeriod, withLimitNote } from './limits';
import { lookOfKind, type PhoneMessage } from './ntfy';
import { pairingFile } from './pairing';

export interface Program {
  argv: readonly string[];
  input?: string;
  variables?: Record<string, string>;
}

/** All that the courier is to do for one alert. */
export interface Delivery {
  belayHome: string;
  desktop?: Program;
  command?: Program;
  post?: WebRequest;
  phone?: PhoneMessage;
}

export const DELIVERY_VARIABLE = 'BELAY_DELIVERY';
const WINDOWS_BALLOON = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing
$icon = New-Object System.Windows.Forms.NotifyIcon -Property @{ Icon = [Drawing.SystemIcons]::Shield; Visible = $true }
$icon.ShowBalloonTip(8000, $env:BELAY_TITLE, $env:BELAY_MESSAGE, 'Warning'); Start-Sleep 8; $icon.Dispose()`;

/** Hands an alert to a process of its own, unless it is a repeat or one too many. Waits for nothing. */
export function deliver({ folder }: Home, notify: Notify, alert: Alert, now: number): void {
  const { command, url, format } = notify;
  const { kind, title } = alert;
  const desktop = notify.desktop === false ? undefined : desktopCommand(alert);
  // A phone gets a request from the host that asks, with the means to answer it.
  const isForPhone = kind !== 'waiting' && kind !== 'refused' && existsSync(pairingFile(folder));
  if (!desktop && !command && url === undefined && !isForPhone) return;
  const inPeriod = claimInPeriod(folder, alert, now);
  if (inPeriod === 'none') return;

  const noted = { ...alert, message: withLimitNote(alert.message, inPeriod) };
  const forNtfy = (): Alert | undefined => {
    const inDay = claimInDay(folder, kind, now);
    return inDay === 'none' ? undefined : { ...alert, message: withLimitNote(alert.message, inPeriod, inDay) };
  };
  const forPhone = isForPhone ? forNtfy() : undefined;
  const posted = format === 'ntfy' ? forNtfy() : noted;
  const delivery: Delivery = {
    belayHome: folder,
    desktop,
    command: command && { argv: command, input: `${JSON.stringify(eventOf(noted, now))}\n` },
    post: url === undefined ? undefined : posted && postOf(url, format, posted, now),
    phone: forPhone && { title, message: forPhone.message, ...lookOfKind(kind) },
  };
  const env = {
    ...environmentWithAuthorities(),
    ELECTRON_RUN_AS_NODE: '1',
    [DELIVERY_VARIABLE]: JSON.stringify(delivery),
  };
  // Not in the workspace, where an agent could have put a program of the command's name.
  const options = { cwd: folder, env, detached: true, stdio: 'ignore', windowsHide: true } as const;
  spawn(process.execPath, [ownBundle('cli.js'), COURIER], options)
    .on('error', logged('A notification could not be sent'))
    .unref();
}

/** The text goes as arguments or variables, and never into a script. */
function desktopCommand({ title, message }: Alert): Program | undefined {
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
