import { spawn } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { AGENT_RUN_VARIABLE } from '../host/protocol';
import { MINUTE } from '../core/time';
import { answeringHosts, startingMarker } from '../host/registry';
import { environmentWithAuthorities } from '../storage/web/authorities';
import { ownBundle } from '../storage/bundles';
import { BACKGROUND_HOST } from '../install/launcher-protocol';
import { debug, logged } from '../storage/debug-log';
import { ensurePrivateFolder, type Home } from '../storage/home';

/** Starts a background host for later calls, unless a host is there or on its way. It does not wait, and never throws. */
export function startBackgroundHost(home: Home): void {
  if (process.env.BELAY_BACKGROUND_HOST === '0' || answeringHosts(home).length > 0) return;
  try {
    // The host removes the marker once it listens, so one that cannot start is tried only once a minute.
    const triedAt = statSync(startingMarker(home), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Math.abs(Date.now() - triedAt) < MINUTE) return;
    ensurePrivateFolder(home.socketFolder);
    writeFileSync(startingMarker(home), '');
    spawn(process.execPath, [ownBundle('cli.js'), BACKGROUND_HOST], {
      // It must hold neither the agent's pipes nor a folder that someone may want to remove.
      cwd: dirname(process.execPath),
      stdio: 'ignore',
      detached: true,
      windowsHide: true,
      env: { ...environmentWithAuthorities(), ELECTRON_RUN_AS_NODE: '1', [AGENT_RUN_VARIABLE]: undefined },
    })
      .on('error', logged('The background host did not start'))
      .unref();
  } catch (error) {
    debug('The background host did not start', error);
  }
}
